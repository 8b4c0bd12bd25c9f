// The upload queue. Trial records stay in browser storage until the server acknowledges them.

import { PARTICIPANT_URL, RejectedRequestError } from "./api.js";
import { setVisible, showScreen, stopPlayer } from "./screens.js";
import { waitForWithdrawalDecision } from "./withdrawal.js";

/** Returns a catch handler that calls `fallback` if the request was rejected as malformed. */
const catchMalformed = (fallback) => (error) => {
  if (error.code !== "malformed") throw error;
  return fallback();
};

export class Outbox {
  #store;
  #sendRequest;
  #onFatalError;
  #config;
  #clockOffsetMs;
  #visit = Infinity;
  #isSuperseded = false;
  #lastUpload = Promise.resolve();
  #onUpload = () => {};

  /** `onFatalError(error)` stops the player. */
  constructor(store, sendRequest, onFatalError, config) {
    this.#store = store;
    this.#sendRequest = sendRequest;
    this.#onFatalError = onFatalError;
    this.#config = config;
    this.#clockOffsetMs = config.server_time_ms - Date.now();
  }

  /** Resumes `session`, and uploads the records stored by an earlier page load. */
  resume(session) {
    this.#visit = session.visit;
    const unsentPositions = this.#enqueueStoredItems();
    this.completedPositions = new Set([...session.saved, ...unsentPositions]);
  }

  /** Uploads the stored records, and tells the server that no other trial was shown. */
  async finishSupersededSession() {
    this.#enqueueStoredItems();
    await this.#lastUpload;
    await this.#sendRequest("PATCH", PARTICIPANT_URL, { all_reported: true });
  }

  #enqueueStoredItems() {
    this.#store.state.outbox.forEach((item) => this.#enqueueItem(item));
    this.#markInterrupted();
    return this.#store.state.outbox.map((item) => item.position);
  }

  #markInterrupted() {
    const { shown: shownPosition } = this.#store.state;
    // An untimed stimulus can be shown again without invalidating the trial.
    if (this.#config.timed && shownPosition !== null) {
      this.addRecord(shownPosition, { text: "", flag: "interrupted" });
    }
  }

  /** Whether a trial may start. The server relies on this bound when another browser takes over. */
  get hasCapacity() {
    const isFull = this.#store.state.outbox.length >= this.#config.max_unsent_trials;
    return !this.#isSuperseded && !(isFull && this.#config.timed);
  }

  async waitForCapacity() {
    while (!this.hasCapacity) await new Promise((resolve) => (this.#onUpload = resolve));
  }

  /** Stores `position`, so that a reload flags this trial as interrupted. */
  markShown(position) {
    this.#store.updateState({ shown: position, shownAtMs: Date.now() + this.#clockOffsetMs });
  }

  /** Stores `record` synchronously. Resolves to the server's response once it is uploaded. */
  addRecord(position, record) {
    const { outbox, shownAtMs } = this.#store.state;
    const item = { position, record: { ...record, shown_at_ms: shownAtMs } };
    this.#store.updateState({ shown: null, shownAtMs: null, outbox: [...outbox, item] });
    return this.#enqueueItem(item);
  }

  waitUntilEmpty() {
    return this.#lastUpload;
  }

  #enqueueItem(item) {
    this.#lastUpload = this.#lastUpload
      .then(() => this.#uploadItem(item))
      .catch(this.#onFatalError);
    return this.#lastUpload;
  }

  /** Handles a takeover by another browser: blocks new trials, drains the queue, then stops. */
  async #handleTakeover() {
    this.#isSuperseded = true;
    showScreen("syncing");
    this.#markInterrupted();
    await this.#lastUpload;
    await this.#sendRequest("PATCH", PARTICIPANT_URL, { all_reported: true });
    // A pending withdrawal takes precedence, and stops the player itself.
    await waitForWithdrawalDecision();
    stopPlayer("elsewhere");
  }

  async #putRecord(position, record) {
    const sendRecord = () => this.#sendRequest("PUT", `/api/play/answers/${position}`, record);
    // A proxy may reject all requests. Retry once after an empty request succeeds, to confirm that
    // the record is the cause.
    return sendRecord().catch(
      catchMalformed(() => this.#sendRequest("PATCH", PARTICIPANT_URL, {}).then(sendRecord)),
    );
  }

  /**
   * Replaces a rejected record with a placeholder, so that the session can complete. It keeps the
   * text if possible.
   */
  #putPlaceholder({ position, record }) {
    setVisible("refused");
    const putWithText = (text) =>
      this.#putRecord(position, { text, flag: "refused", shown_at_ms: record.shown_at_ms });
    return putWithText(record.text).catch(catchMalformed(() => putWithText("")));
  }

  async #uploadItem(item) {
    const pendingSave = this.#putRecord(item.position, item.record);
    const saveResponse = await pendingSave.catch(catchMalformed(() => this.#putPlaceholder(item)));
    if (!Number.isInteger(saveResponse?.visit)) throw new RejectedRequestError("malformed");
    this.#store.updateState({ outbox: this.#store.state.outbox.filter((other) => other !== item) });
    if (saveResponse.visit > this.#visit && !this.#isSuperseded) {
      this.#handleTakeover().catch(this.#onFatalError);
    }
    this.#onUpload();
    return saveResponse;
  }
}
