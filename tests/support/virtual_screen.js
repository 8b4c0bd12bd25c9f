// A simulated display at `refreshHz`, whose clock advances as fast as the page can draw.
// It replaces only the browser's clock, so tests of frame counts hold on a busy machine.
(refreshHz) => {
  const intervalMs = 1000 / refreshHz;
  const channel = new MessageChannel();
  const pendingCallbacks = [];
  let [now, refreshIndex, isTickScheduled] = [1000, 0, false];
  const screen = (window.virtualScreen = {
    /** Called after each refresh, with the same arguments as the entries of `seen`. */
    afterRefresh: null,
    /** What the canvas held at each refresh of each trial: "grey", "marks" or "picture N". */
    seen: [],
    paused: false,
    stall: (ms) => (now += ms),
    resume() {
      screen.paused = false;
      channel.port2.postMessage(null);
    },
  });

  let [content, imageCount] = ["grey", 0];
  const context = CanvasRenderingContext2D.prototype;
  const { drawImage, fillRect } = context;
  context.drawImage = function (...args) {
    content = `picture ${++imageCount}`;
    drawImage.apply(this, args);
  };
  context.fillRect = function (x, y, width, height) {
    content = width === this.canvas.width ? "grey" : "marks";
    fillRect.call(this, x, y, width, height);
  };

  channel.port1.onmessage = () => {
    if (screen.paused) return;
    isTickScheduled = false;
    // After a stall the browser runs late, with the timestamp of the latest refresh.
    refreshIndex = Math.max(refreshIndex + 1, Math.floor((now - 1000) / intervalMs));
    const time = 1000 + refreshIndex * intervalMs;
    now = Math.max(now, time);
    pendingCallbacks.splice(0).forEach((callback) => callback(time));
    if (!document.body.classList.contains("watching")) return;
    if (screen.seen.at(-1)?.content === content) screen.seen.at(-1).refreshes++;
    else screen.seen.push({ content, refreshes: 1 });
    screen.afterRefresh?.(screen.seen.at(-1));
  };
  window.requestAnimationFrame = (callback) => {
    pendingCallbacks.push(callback);
    if (!isTickScheduled) channel.port2.postMessage(null);
    isTickScheduled = true;
  };
  performance.now = () => now;
  Object.defineProperty(Event.prototype, "timeStamp", { get: () => (now += 100) });
}
