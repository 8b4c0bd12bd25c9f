// Visual angle calibration. A bank card gives the display's pixels per millimetre, and the
// blind spot gives the viewing distance.

import { getElement, promptScreen, setVisible, showScreen } from "./screens.js";
import { waitForAnimationFrame } from "./timeline.js";

const CARD_WIDTH_MM = 85.6;
const BLIND_SPOT_DEGREES = 13.5;
const SWEEP_COUNT = 5;
const DOT_MM_PER_S = 25;
const DOT_START_MM = 20;
const VALID_DISTANCE_RANGE_MM = [250, 1200];

const computeTangent = (degrees) => Math.tan((degrees * Math.PI) / 180);

export const computeViewingDistanceMm = (blindSpotMm) =>
  blindSpotMm / computeTangent(BLIND_SPOT_DEGREES);

/** CSS pixels in one degree at the centre of gaze. Zooming changes the size of a CSS pixel. */
export const computeCssPixelsPerDegree = ({ pixels_per_mm, pixel_ratio, distance_mm }) =>
  (2 * distance_mm * computeTangent(0.5) * pixels_per_mm * pixel_ratio) / devicePixelRatio;

async function measurePixelsPerMm() {
  const slider = getElement("card-size");
  slider.oninput = () => (getElement("card-outline").style.width = `${slider.value}px`);
  slider.oninput();
  return (await promptScreen("card")) === "no" ? null : slider.valueAsNumber / CARD_WIDTH_MM;
}

/** Moves the dot away from the cross. Resolves to its offset in mm at the button press. */
async function runSweep(sweepNumber, pixelsPerMm) {
  let isPressed = false;
  promptScreen("sweep", { number: sweepNumber }).then(() => (isPressed = true));
  const startTime = await waitForAnimationFrame();
  for (let offsetMm = DOT_START_MM; ;) {
    getElement("sweep-dot").style.translate = `${-offsetMm * pixelsPerMm}px`;
    const now = await waitForAnimationFrame();
    if (isPressed) return offsetMm;
    const trackMm = getElement("sweep-track").clientWidth / pixelsPerMm - DOT_START_MM;
    offsetMm = DOT_START_MM + ((((now - startTime) / 1000) * DOT_MM_PER_S) % trackMm);
  }
}

/** Resolves to the calibration, or to null if the participant skips it. */
export async function runCalibration() {
  const pixelsPerMm = await measurePixelsPerMm();
  const pixelRatio = devicePixelRatio;
  // A button natively fires on keyup of the space bar, by when the dot has moved further.
  getElement("sweep").onkeydown = getElement("sweep").onkeyup = (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    if (event.type === "keydown" && !event.repeat) event.target.click();
  };
  while (pixelsPerMm && (await promptScreen("blind-spot")) !== "no") {
    const offsetsMm = [];
    while (offsetsMm.length < SWEEP_COUNT) {
      offsetsMm.push(await runSweep(offsetsMm.length + 1, pixelsPerMm));
    }
    const distanceMm = computeViewingDistanceMm(
      offsetsMm.sort((a, b) => a - b)[Math.floor(SWEEP_COUNT / 2)],
    );
    if (distanceMm >= VALID_DISTANCE_RANGE_MM[0] && distanceMm <= VALID_DISTANCE_RANGE_MM[1]) {
      showScreen("waiting");
      return { pixels_per_mm: pixelsPerMm, pixel_ratio: pixelRatio, distance_mm: distanceMm };
    }
    setVisible("implausible");
  }
  return null;
}
