// The trial loop, with practice, feedback and breaks.

import { offerFullscreen } from "./device.js";
import { FramePreloader } from "./preloader.js";
import { createChoiceCollector } from "./responses/choice.js";
import { collectTypedResponse } from "./responses/typed.js";
import { getElement, promptScreen, setVisible, showCase, showScreen } from "./screens.js";
import { waitForWithdrawalDecision } from "./withdrawal.js";

const SPINNER_DELAY_MS = 500;
const FEEDBACK_TIMEOUT_MS = 5000;
const TIMING_WARNING_THRESHOLD = 3;

/** Waits for `promise`, and shows `screenId` if it takes over `SPINNER_DELAY_MS`. */
export async function waitWithSpinner(promise, screenId = "waiting") {
  const delay = new Promise((resolve) => setTimeout(resolve, SPINNER_DELAY_MS, true));
  if (await Promise.race([promise.then(() => false), delay])) showScreen(screenId);
  return promise;
}

async function showFeedback(pendingSave) {
  const timeout = new Promise((resolve) => setTimeout(resolve, FEEDBACK_TIMEOUT_MS));
  const feedback = (await waitWithSpinner(Promise.race([pendingSave, timeout])))?.feedback;
  if (!feedback) return;
  showCase(getElement("feedback"), feedback.correct ? "right" : "wrong");
  await promptScreen("feedback", { category: feedback.category });
}

export class TrialRunner {
  #config;
  #session;
  #outbox;
  #preloader;
  #nextBitmaps;

  /** Starts preloading immediately, while the participant reads the instructions. */
  constructor(config, session, outbox) {
    this.#config = config;
    this.#session = session;
    this.#outbox = outbox;
    this.remainingPositions = [...session.trials.keys()].filter(
      (position) => !outbox.completedPositions.has(position),
    );
    this.#preloader = new FramePreloader(
      this.remainingPositions.map((position) => session.trials[position]),
    );
    this.#preloadTrial(0);
  }

  #preloadTrial(index) {
    this.#nextBitmaps =
      index < this.remainingPositions.length ? this.#preloader.loadBitmaps(index) : null;
  }

  /** The screen that precedes the first remaining trial. */
  get initialScreenId() {
    const nextPosition = this.remainingPositions[0];
    const practiceCount = this.#session.practice_trials;
    if (nextPosition > practiceCount) return "resume";
    return nextPosition === practiceCount && practiceCount > 0 ? "ready" : "instructions";
  }

  async #showBreakIfDue(position) {
    const { practice_trials: practiceCount, trials } = this.#session;
    const [completedCount, totalCount] = [position - practiceCount, trials.length - practiceCount];
    const breakInterval = this.#config.break_every;
    if (completedCount === 0 && practiceCount) await promptScreen("ready");
    // No break just before the end.
    else if (
      completedCount > 0 &&
      completedCount % breakInterval === 0 &&
      totalCount - completedCount > breakInterval / 4
    ) {
      await promptScreen("break", { done: completedCount, total: totalCount });
    }
  }

  async runTrials(stage) {
    const { choices, trials, practice_trials: practiceCount } = this.#session;
    const collectResponse = choices.length ? createChoiceCollector(choices) : collectTypedResponse;
    let consecutiveTimingErrors = 0;
    for (const [index, position] of this.remainingPositions.entries()) {
      if (index > 0) await this.#showBreakIfDue(position);
      const bitmaps = await waitWithSpinner(this.#nextBitmaps, "loading");
      await offerFullscreen(this.#config);
      await waitWithSpinner(this.#outbox.waitForCapacity(), "syncing");
      await waitForWithdrawalDecision();
      await stage.runInterTrialInterval(trials[position]);
      // The previous trial's save may have reported a takeover during the inter-trial interval.
      await this.#outbox.waitForCapacity();
      this.#outbox.markShown(position);
      const { onsetTime, ...presentation } = await stage.presentTrial(trials[position], bitmaps);
      bitmaps.forEach((bitmap) => bitmap.close());
      this.#preloadTrial(index + 1);

      consecutiveTimingErrors = presentation.flag === "timing" ? consecutiveTimingErrors + 1 : 0;
      setVisible("struggling", consecutiveTimingErrors >= TIMING_WARNING_THRESHOLD);
      setVisible("practising", position < practiceCount);
      Object.assign(getElement("progress"), { max: trials.length, value: position });
      const { text, firstKeyTime, submitTime } = await collectResponse();
      setVisible("refused", false);
      const getMsSinceOnset = (time) =>
        time && Math.max(0, Math.round((time - onsetTime) * 10) / 10);
      const responseTimes = {
        first_key_ms: getMsSinceOnset(firstKeyTime),
        submit_ms: getMsSinceOnset(submitTime),
      };
      const pendingSave = this.#outbox.addRecord(position, {
        text,
        ...responseTimes,
        ...presentation,
      });
      if (position < practiceCount) await showFeedback(pendingSave);
    }
  }
}
