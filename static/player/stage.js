// The area in which trials are presented: canvas scaling, refresh rate tracking and trial flags.

import { computeCssPixelsPerDegree } from "./calibration.js";
import { runWithNetworkPaused } from "./network-gate.js";
import { getElement, showScreen, stopSignal } from "./screens.js";
import { drawFrame, measureRefreshInterval, playTimeline } from "./timeline.js";

export class Stage {
  #canvas = getElement("canvas");
  #scale = 1;
  #config;
  #calibration;
  #intervalMs;

  constructor(config, refreshHz, calibration) {
    this.#config = config;
    this.#calibration = calibration;
    this.#intervalMs = 1000 / refreshHz;
    new ResizeObserver(() => this.#resizeCanvas()).observe(getElement("field"));
    addEventListener("keydown", (event) => {
      const isBrowserShortcut = event.ctrlKey || event.metaKey || /^(F\d+|Escape)$/.test(event.key);
      if (document.body.classList.contains("watching") && !isBrowserShortcut) {
        event.preventDefault();
      }
    });
  }

  #resizeCanvas() {
    const { width, height } = getElement("field").getBoundingClientRect();
    if (!width) return;
    const calibratedScale = this.#calibration
      ? computeCssPixelsPerDegree(this.#calibration) / this.#config.pixels_per_degree
      : Infinity;
    this.#scale = Math.min(
      width / this.#canvas.width,
      height / this.#canvas.height,
      calibratedScale,
    );
    this.#canvas.style.width = `${this.#canvas.width * this.#scale}px`;
  }

  /**
   * Shows the blank before `trial`, and measures the refresh rate again. The previous response
   * uploads meanwhile.
   */
  async runInterTrialInterval(trial) {
    // The response form must not cover an image that stays until the response.
    showScreen("stage").classList.toggle("lasting", trial.frames.at(-1).ms === null);
    document.body.classList.add("watching");
    drawFrame(this.#canvas, undefined, { background: this.#config.background });
    this.#resizeCanvas();
    // The window may have moved to another display. Ignore unstable or low rates, which indicate a
    // busy or throttled page.
    const { intervalMs, stableFraction } = await measureRefreshInterval(this.#config.gap_ms);
    const hasChanged = Math.abs(intervalMs / this.#intervalMs - 1) > 0.05;
    if (hasChanged && stableFraction > 0.9 && 1000 / intervalMs >= this.#config.least_refresh_hz) {
      this.#intervalMs = intervalMs;
    }
  }

  /** Plays `trial`. Resolves to `onsetTime`, and its record's `timing`, `display` and `flag`. */
  async presentTrial(trial, bitmaps) {
    let wasHidden = document.hidden;
    const onVisibilityChange = () => (wasHidden = true);
    document.addEventListener("visibilitychange", onVisibilityChange);
    let [display, imageCount] = [null, 0];
    const onFrame = (frame) => {
      if (frame?.url) display ??= this.#getDisplayProperties();
      if (!this.#config.photodiode) return;
      // Consecutive images alternate levels, so that the photodiode detects each onset.
      getElement("patch").dataset.level = frame?.url
        ? ["white", "grey"][imageCount++ % 2]
        : "black";
    };
    const timeline = { ...trial, background: this.#config.background };
    const options = { intervalMs: this.#intervalMs, onFrame, signal: stopSignal };
    try {
      const { timing, hasTimingError, onsetTime } = await runWithNetworkPaused(() =>
        playTimeline(this.#canvas, timeline, bitmaps, options),
      );
      const flag = !this.#config.timed ? "" : wasHidden ? "hidden" : hasTimingError ? "timing" : "";
      return { onsetTime, timing, display, flag };
    } finally {
      document.removeEventListener("visibilitychange", onVisibilityChange);
      document.body.classList.remove("watching");
    }
  }

  #getDisplayProperties() {
    const pixelsPerDegree =
      this.#calibration && computeCssPixelsPerDegree(this.#calibration) / this.#scale;
    return {
      refresh_hz: 1000 / this.#intervalMs,
      scale: this.#scale,
      pixel_ratio: devicePixelRatio,
      fullscreen: Boolean(document.fullscreenElement),
      pixels_per_degree: pixelsPerDegree,
    };
  }
}
