// Plays a stimulus over its static preview, as a participant sees it.
import { loadAndPlayTimeline } from "../player/timeline.js";

const button = document.querySelector("[data-play]");
const canvas = document.querySelector(".d-stage canvas");
const timeline = JSON.parse(document.getElementById("timeline").textContent);
const FINAL_BLANK_MS = 700;

button.addEventListener("click", async () => {
  button.disabled = true;
  canvas.hidden = false;
  try {
    await loadAndPlayTimeline(canvas, timeline);
    await new Promise((resolve) => setTimeout(resolve, FINAL_BLANK_MS));
  } finally {
    canvas.hidden = true;
    button.disabled = false;
  }
});
