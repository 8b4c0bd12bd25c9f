// The player's entry point: runs one session, from the link to the completion code.

import { RejectedRequestError, createApiClient } from "./api.js";
import { checkDevice, measureDisplayRefresh, offerFullscreen } from "./device.js";
import { collectCalibration, collectQuestionnaire, joinStudy } from "./entry.js";
import { Outbox } from "./outbox.js";
import {
  exitFullscreen,
  getElement,
  promptScreen,
  setVisible,
  showScreen,
  stopPlayer,
  stopSignal,
} from "./screens.js";
import { Stage } from "./stage.js";
import { EMPTY_PENDING_STATE, SessionStore } from "./storage.js";
import { TrialRunner, waitWithSpinner } from "./trials.js";
import { WithdrawalController, waitForWithdrawalDecision } from "./withdrawal.js";

const config = JSON.parse(getElement("config").textContent);
const store = new SessionStore(config);
const sendRequest = createApiClient(store.state.token);
const identity = { browser: store.browserId, parameters: config.parameters };

const requestSession = (takeOver) =>
  sendRequest("POST", config.arrivals, { ...identity, take_over: takeOver });

/** Stops the player, and shows the screen for `error.code`. */
async function stopWithError(error) {
  let { code } = error;
  // The token is no longer valid. A new request reveals whether a withdrawal invalidated it.
  if (code === "elsewhere") {
    const result = await requestSession(false).catch((requestError) => requestError);
    if (result.code === "withdrawn") code = result.code;
  }
  if (stopSignal.aborted) return;
  if (code === "withdrawn") store.updateState(EMPTY_PENDING_STATE);
  else if (error.code === "elsewhere") store.updateState({ pendingChoice: null });
  stopPlayer(code);
}

async function runSession() {
  document.body.style.setProperty("--field", config.background);
  const outbox = new Outbox(store, sendRequest, stopWithError, config);
  const withdrawal = new WithdrawalController(store, sendRequest, stopWithError);
  addEventListener("beforeunload", (event) => {
    const { outbox: unsentItems, pendingChoice } = store.state;
    if ((unsentItems.length || pendingChoice === "withdraw") && !stopSignal.aborted) {
      event.preventDefault();
    }
  });
  const pendingMeasurement = measureDisplayRefresh();
  await waitForWithdrawalDecision();
  const { status, session: activeSession } = await requestSession(false);
  let [session, device] = [activeSession, null];
  if (status === "new" || status === "resumable") store.updateState(EMPTY_PENDING_STATE);
  else withdrawal.showButton();
  if (status === "superseded") await outbox.finishSupersededSession();
  if (!session) {
    // Check the device first, so that a rejected one claims no list and supersedes no browser.
    device = await checkDevice(config, pendingMeasurement);
    if (status !== "new") {
      showScreen("waiting");
      ({ session } = await requestSession(true));
    }
    session ??= await joinStudy(config, sendRequest, identity, device);
    withdrawal.showButton();
  }
  outbox.resume(session);

  const trialRunner = new TrialRunner(config, session, outbox);
  if (trialRunner.remainingPositions.length) {
    device ??= await checkDevice(config, pendingMeasurement);
    if (!session.replied) await collectQuestionnaire(sendRequest);
    await offerFullscreen(config);
    const calibration = config.calibration
      ? (session.calibration ?? (await collectCalibration(sendRequest)))
      : null;
    await promptScreen(trialRunner.initialScreenId);
    await trialRunner.runTrials(new Stage(config, device.refresh_hz, calibration));
  }
  setVisible("struggling", false);
  const pendingCompletion = outbox
    .waitUntilEmpty()
    .then(() => sendRequest("POST", "/api/play/completion"));
  showCompletion(await waitWithSpinner(pendingCompletion, "saving"));
}

function showCompletion({ code, exit_url: url }) {
  exitFullscreen();
  setVisible("exit", Boolean(url));
  if (url) getElement("exit").href = url;
  showScreen("done", { code });
}

// A page restored from the back/forward cache may have stale state.
addEventListener("pageshow", (event) => event.persisted && location.reload());

runSession().catch(async (error) => {
  if (stopSignal.aborted) return;
  await stopWithError(error);
  if (!(error instanceof RejectedRequestError)) throw error;
});
