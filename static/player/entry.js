// Consent, questions and calibration, before the first trial.

import { PARTICIPANT_URL } from "./api.js";
import { runCalibration } from "./calibration.js";
import { getElement, promptScreen, showScreen } from "./screens.js";

/** Resolves to the session after consent. The server stores nothing before it. */
export async function joinStudy(config, sendRequest, identity, device) {
  while ((await promptScreen("consent")) === "no") await promptScreen("declined");
  showScreen("waiting");
  return sendRequest("POST", config.participants, { ...identity, consent: config.consent, device });
}

/** Shows the questionnaire until the server accepts every reply. */
export async function collectQuestionnaire(sendRequest) {
  const form = getElement("questions")?.querySelector("form");
  if (!form) return;
  for (let invalidNames = []; ;) {
    const submission = promptScreen("questions");
    for (const message of form.querySelectorAll("[data-error]")) {
      message.hidden = !invalidNames.includes(message.dataset.error);
      message.previousElementSibling.ariaInvalid = String(!message.hidden);
    }
    form.querySelector("[aria-invalid=true]")?.focus();
    await submission;
    const replies = Object.fromEntries(new FormData(form));
    showScreen("waiting");
    try {
      return await sendRequest("PATCH", PARTICIPANT_URL, { replies });
    } catch (error) {
      if (error.code !== "invalid-reply") throw error;
      invalidNames = error.questions;
    }
  }
}

export async function collectCalibration(sendRequest) {
  const calibration = await runCalibration();
  if (calibration) await sendRequest("PATCH", PARTICIPANT_URL, { calibration });
  return calibration;
}
