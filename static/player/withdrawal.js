// The withdrawal dialog. The participant's last choice persists across outages and reloads.

import { PARTICIPANT_URL } from "./api.js";
import { getElement, setVisible, showCase, stopSignal } from "./screens.js";

/** Resolves once the dialog is closed. A trial must not start behind it. */
export async function waitForWithdrawalDecision() {
  const dialog = getElement("withdraw-dialog");
  while (dialog.open) {
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  }
}

export class WithdrawalController {
  #dialog = getElement("withdraw-dialog");
  #store;
  #sendRequest;
  #onFatalError;
  #requestController = new AbortController();

  /** Resends any pending choice from `store`. `onFatalError(error)` stops the player. */
  constructor(store, sendRequest, onFatalError) {
    this.#store = store;
    this.#sendRequest = sendRequest;
    this.#onFatalError = onFatalError;
    getElement("withdraw").onclick = () => this.#dialog.showModal();
    getElement("delete").onclick = () => this.#requestWithdrawal();
    getElement("stay").onclick = () => this.#cancelWithdrawal();
    this.#dialog.onclose = () => {
      // Escape chooses nothing, so it must not hide a pending withdrawal.
      if (this.#pendingChoice === "withdraw" && !stopSignal.aborted) this.#dialog.showModal();
      else document.querySelector("#answer.open :is(#typed, #choices)")?.focus();
    };
    if (this.#pendingChoice === "stay") this.#sendCancellation();
    if (this.#pendingChoice === "withdraw") {
      this.#dialog.showModal();
      this.#sendWithdrawal();
    }
  }

  showButton() {
    setVisible("withdraw");
  }

  /** "withdraw" or "stay" until the server has confirmed it, and otherwise null. */
  get #pendingChoice() {
    return this.#store.state.pendingChoice;
  }

  #requestWithdrawal() {
    if (this.#pendingChoice === "withdraw") return;
    const withdrawalCount = this.#store.state.withdrawalCount + 1;
    this.#store.updateState({ pendingChoice: "withdraw", withdrawalCount });
    this.#sendWithdrawal();
  }

  #cancelWithdrawal() {
    if (this.#pendingChoice === "withdraw") {
      this.#store.updateState({ pendingChoice: "stay" });
      this.#sendCancellation();
    }
    this.#showStatus(null);
    this.#dialog.close();
  }

  #showStatus(status) {
    showCase(getElement("withdraw-status"), status);
    getElement("delete").ariaDisabled = String(status === "pending");
  }

  /** Aborts the previous request and sends this one. Resolves to its error, or null. */
  async #replaceRequest(method, url, body) {
    this.#requestController.abort();
    this.#requestController = new AbortController();
    return this.#sendRequest(method, url, body, this.#requestController.signal).then(
      () => null,
      (error) => error,
    );
  }

  async #sendWithdrawal() {
    this.#showStatus("pending");
    const url = `${PARTICIPANT_URL}?number=${this.#store.state.withdrawalCount}`;
    const error = await this.#replaceRequest("DELETE", url);
    if (error?.name === "AbortError") return;
    if (!error) return this.#onFatalError({ code: "withdrawn" });
    // The token is unknown: an earlier attempt may have succeeded and lost its reply.
    if (error.code === "elsewhere") return this.#onFatalError(error);
    this.#store.updateState({ pendingChoice: null });
    this.#showStatus(error.code === "other-browser" ? error.code : "failed");
  }

  /** An aborted request can still reach the server, so the server is told to ignore it. */
  async #sendCancellation() {
    const body = { cancelled_withdrawal: this.#store.state.withdrawalCount };
    const error = await this.#replaceRequest("PATCH", PARTICIPANT_URL, body);
    if (!error) this.#store.updateState({ pendingChoice: null });
    else if (error.name !== "AbortError") this.#onFatalError(error);
  }
}
