// Plays a stimulus of the gallery with the participants' own player.
import { loadAndPlayTimeline } from "../player/timeline.js";

const stage = document.querySelector(".g-stage");
const status = stage.querySelector("[role=status]");
let timeline;
let playbackController;

function formatTiming(timing) {
  const durations = timeline.frames.flatMap(({ role, url }, index) => {
    const { measured_ms: ms } = timing[index];
    return url ? [`${role} ${ms === null ? "until the answer" : `${ms} ms`}`] : [];
  });
  return `Browser-measured: ${durations.join(", ")}`;
}

async function playStimulus() {
  playbackController?.abort();
  const { signal } = (playbackController = new AbortController());
  status.textContent = "";
  try {
    const { timing } = await loadAndPlayTimeline(stage.querySelector("canvas"), timeline, { signal });
    status.textContent = formatTiming(timing);
  } catch {
    if (!signal.aborted) status.textContent = "A frame did not load. Play it again.";
  }
}

for (const tile of document.querySelectorAll("[data-timeline]")) {
  tile.addEventListener("click", () => {
    timeline = JSON.parse(tile.dataset.timeline);
    stage.querySelector("#stage-title").textContent = tile.dataset.title;
    for (const link of stage.querySelectorAll("[data-link]")) {
      link.href = tile.dataset[link.dataset.link] ?? "";
      link.hidden = !tile.dataset[link.dataset.link];
    }
    stage.showModal();
    playStimulus();
  });
}
stage.querySelector("[name=again]").addEventListener("click", playStimulus);
stage.addEventListener("close", () => playbackController?.abort());
