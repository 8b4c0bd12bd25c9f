// Plays one timeline on a canvas, in whole refreshes of the screen.
//
// A timeline is {box: [x, y, width, height] | null, frames: [{role, url, ms}]}, with a CSS colour as
// `background` if that is not mid grey. The canvas's own width and height are the design's. CSS
// alone scales it, so the box stays aligned with the target.

const DEFAULT_BACKGROUND = "rgb(128 128 128)";
const CUE_LINE_WIDTH_PX = 3;
const CROSS_ARM_PX = 14;
// 25 ms is exactly 1.5 refreshes at 60 Hz. Without a bias, noise would round it to 1 or 2.
const ROUNDING_BIAS = 0.05;
// A longer delay between callbacks during an image is a stall, even if the image ends on time.
const STALL_THRESHOLD_MS = 38;

export const waitForAnimationFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));

/** Resolves to the refresh interval in ms, and the fraction of intervals within 50% of it. */
export async function measureRefreshInterval(durationMs) {
  const intervals = [];
  const startTime = await waitForAnimationFrame();
  for (
    let previousTime = startTime;
    previousTime - startTime < durationMs || intervals.length < 5;
  ) {
    const now = await waitForAnimationFrame();
    if (now > previousTime) intervals.push(now - previousTime);
    previousTime = now;
  }
  // Skipped refreshes only lengthen intervals, so the 20th percentile is a robust reference.
  const referenceInterval = intervals.sort((a, b) => a - b)[Math.floor(intervals.length / 5)];
  const singleRefreshIntervals = intervals.filter(
    (interval) => interval > 0.5 * referenceInterval && interval < 1.5 * referenceInterval,
  );
  const intervalMs =
    singleRefreshIntervals.reduce((sum, interval) => sum + interval) /
    singleRefreshIntervals.length;
  return { intervalMs, stableFraction: singleRefreshIntervals.length / intervals.length };
}

/** The nearest whole number of refreshes, at least one. */
export const countRefreshes = (ms, intervalMs) =>
  Math.max(1, Math.round(ms / intervalMs + ROUNDING_BIAS));

/** Decodes a file to exactly the pixels that the models see. */
export const decodeImage = (blob) => createImageBitmap(blob, { colorSpaceConversion: "none" });

function drawCross(context, x, y, armPx) {
  context.fillRect(Math.round(x - armPx), Math.round(y - 1), 2 * armPx, 2);
  context.fillRect(Math.round(x - 1), Math.round(y - armPx), 2, 2 * armPx);
}

/** Draws `frame`, or the background if it is undefined. `bitmaps` maps URLs to bitmaps. */
export function drawFrame(canvas, frame, { box, background = DEFAULT_BACKGROUND } = {}, bitmaps) {
  const context = canvas.getContext("2d", { alpha: false });
  if (frame?.url) {
    context.drawImage(bitmaps.get(frame.url), 0, 0);
    return;
  }
  context.fillStyle = background;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.fillStyle = context.strokeStyle = "black";
  if (frame?.role === "cue" && box) {
    const [x, y, width, height] = box;
    context.lineWidth = CUE_LINE_WIDTH_PX;
    context.strokeRect(
      x - CUE_LINE_WIDTH_PX / 2,
      y - CUE_LINE_WIDTH_PX / 2,
      width + CUE_LINE_WIDTH_PX,
      height + CUE_LINE_WIDTH_PX,
    );
    const armPx = Math.min(CROSS_ARM_PX, Math.ceil(Math.min(width, height) / 3));
    drawCross(context, x + width / 2, y + height / 2, armPx);
  } else if (frame) {
    drawCross(context, canvas.width / 2, canvas.height / 2, CROSS_ARM_PX);
  }
}

/** Whether rendering stalled between an image's onset and the refresh after its offset. */
function hasStalled(ticks, startIndex, endIndex, intervalMs) {
  for (let index = startIndex; index <= endIndex; index++) {
    const [tick, nextTick] = [ticks[index], ticks[index + 1]];
    if (
      index < endIndex &&
      nextTick.callbackTime - tick.callbackTime > Math.max(STALL_THRESHOLD_MS, 1.5 * intervalMs)
    ) {
      return true;
    }
    // At onset or offset, a late draw or a missed refresh delays the change on the display.
    const isLate =
      tick.drawEndTime - tick.time > intervalMs || nextTick.time - tick.time > 1.5 * intervalMs;
    if ((index === startIndex || index === endIndex) && isLate) return true;
  }
  return false;
}

function summariseTiming(frames, onsetIndices, ticks, intervalMs) {
  let hasTimingError = false;
  const timing = frames.map(({ url, ms }, index) => {
    if (ms === null) return { requested_ms: null, planned_ms: null, measured_ms: null };
    const [startIndex, endIndex] = onsetIndices.slice(index);
    const plannedMs = countRefreshes(ms, intervalMs) * intervalMs;
    const measuredMs = ticks[endIndex].time - ticks[startIndex].time;
    if (url) {
      hasTimingError ||= Math.abs(measuredMs - plannedMs) > intervalMs / 2;
      hasTimingError ||= hasStalled(ticks, startIndex, endIndex, intervalMs);
    }
    const roundToTenth = (value) => Math.round(value * 10) / 10;
    return {
      requested_ms: ms,
      planned_ms: roundToTenth(plannedMs),
      measured_ms: roundToTenth(measuredMs),
    };
  });
  const firstImageIndex = Math.max(
    0,
    frames.findIndex((frame) => frame.url),
  );
  return { timing, hasTimingError, onsetTime: ticks[onsetIndices[firstImageIndex]].time };
}

/**
 * Shows each frame in turn, then the background. A frame whose `ms` is null stays instead.
 * Resolves to {timing, hasTimingError, onsetTime}, where `onsetTime` is the first image's.
 * `onFrame(frame)` runs in the refresh that draws it, with no frame for the final background.
 */
export function playTimeline(canvas, timeline, bitmaps, { intervalMs, onFrame, signal }) {
  const { frames } = timeline;
  return new Promise((resolve, reject) => {
    const ticks = [];
    const onsetIndices = [];
    let nextOnsetTime = -Infinity;
    function onRefresh(time) {
      if (signal?.aborted) {
        drawFrame(canvas, undefined, timeline);
        return reject(signal.reason);
      }
      const tick = { time, callbackTime: performance.now() };
      // By timestamp, not by counting callbacks: a stall must not lengthen a frame further.
      if (time >= nextOnsetTime) {
        const frame = frames[onsetIndices.length];
        drawFrame(canvas, frame, timeline, bitmaps);
        onFrame?.(frame);
        onsetIndices.push(ticks.length);
        nextOnsetTime = frame?.ms
          ? time + (countRefreshes(frame.ms, intervalMs) - 0.5) * intervalMs
          : Infinity;
      }
      tick.drawEndTime = performance.now();
      ticks.push(tick);
      // Two more refreshes, so that whatever the page does next cannot delay the last change.
      if (nextOnsetTime === Infinity && ticks.length > onsetIndices.at(-1) + 2) {
        return resolve(summariseTiming(frames, onsetIndices, ticks, intervalMs));
      }
      requestAnimationFrame(onRefresh);
    }
    requestAnimationFrame(onRefresh);
  });
}

/** Fetches, decodes and plays a timeline once, for researchers' pages. It sizes the canvas. */
export async function loadAndPlayTimeline(canvas, timeline, { signal } = {}) {
  const urls = new Set(timeline.frames.map((frame) => frame.url).filter(Boolean));
  const loadBitmap = async (url) => [
    url,
    await decodeImage(await (await fetch(url, { signal })).blob()),
  ];
  const bitmaps = new Map(await Promise.all([...urls].map(loadBitmap)));
  try {
    const [{ width, height }] = bitmaps.values();
    Object.assign(canvas, { width, height });
    drawFrame(canvas, undefined, timeline);
    const { intervalMs } = await measureRefreshInterval(200);
    return await playTimeline(canvas, timeline, bitmaps, { intervalMs, signal });
  } finally {
    bitmaps.forEach((bitmap) => bitmap.close());
  }
}
