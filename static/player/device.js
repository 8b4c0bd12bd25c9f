// The device check, and full screen.

import { getElement, promptScreen, showCase } from "./screens.js";
import { measureRefreshInterval } from "./timeline.js";

const MEASUREMENT_DURATION_MS = 500;

const matchesMedia = (query) => matchMedia(query).matches;
const shouldUseFullscreen = (config) => config.fullscreen && document.fullscreenEnabled;

function getRejectionReason(config, refreshHz) {
  const isTouchOnly = matchesMedia("(any-pointer: coarse)") && !matchesMedia("(any-pointer: fine)");
  if (isTouchOnly && !config.touch_screens) return "touch";
  const size = shouldUseFullscreen(config)
    ? [screen.width, screen.height]
    : [innerWidth, innerHeight];
  if (size.some((side, index) => side < config.least_screen[index])) return "small";
  // A tolerance of 0.5 Hz, so that a 59.94 Hz display counts as 60 Hz.
  return config.timed && refreshHz + 0.5 < config.least_refresh_hz ? "slow" : null;
}

export const measureDisplayRefresh = () => measureRefreshInterval(MEASUREMENT_DURATION_MS);

/** Resolves to the display's properties once the device meets the study's requirements. */
export async function checkDevice(config, pendingMeasurement) {
  for (let measurement = await pendingMeasurement; ; measurement = await measureDisplayRefresh()) {
    const refreshHz = 1000 / measurement.intervalMs;
    const reason = getRejectionReason(config, refreshHz);
    if (!reason) {
      return {
        refresh_hz: refreshHz,
        screen_width: screen.width,
        screen_height: screen.height,
        pixel_ratio: devicePixelRatio,
        colour_depth: screen.colorDepth,
        user_agent: navigator.userAgent.slice(0, 300),
      };
    }
    showCase(getElement("unfit"), reason);
    await promptScreen("unfit", { hz: Math.round(refreshHz) });
  }
}

let isFullscreenDeclined = false;

/** Prompts for full screen, unless it is active, or was declined or failed earlier. */
export async function offerFullscreen(config) {
  if (isFullscreenDeclined || !shouldUseFullscreen(config) || document.fullscreenElement) return;
  isFullscreenDeclined = (await promptScreen("fullscreen")) === "no";
  if (isFullscreenDeclined) return;
  await document.documentElement.requestFullscreen().catch(() => (isFullscreenDeclined = true));
}
