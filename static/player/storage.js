// State that persists across reloads: the token, the outbox, the current trial's position, and a
// pending withdrawal.

import { stopPlayer, stopSignal } from "./screens.js";

export const generateToken = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(8)), (word) =>
    word.toString(16).padStart(8, "0"),
  ).join("");

// Blocking cookies also blocks localStorage. `history.state` still persists across reloads.
const historyStorage = {
  getItem: (key) => history.state?.[key] ?? null,
  setItem: (key, value) => history.replaceState({ ...history.state, [key]: value }, ""),
};

function createMemoryStorage() {
  const items = new Map();
  return { getItem: (key) => items.get(key) ?? null, setItem: items.set.bind(items) };
}

function getPersistentStorage() {
  try {
    localStorage.setItem("tachisto", "1");
    return localStorage;
  } catch {
    return historyStorage;
  }
}

/** The state when nothing awaits upload. These field names are stored in browsers. */
export const EMPTY_PENDING_STATE = {
  outbox: [],
  shown: null,
  shownAtMs: null,
  pendingChoice: null,
};

export class SessionStore {
  #storage;
  #key;
  #tabId = generateToken();

  /** Registers this tab as the active one, which stops any older tab. */
  constructor({ key, preview }) {
    this.#storage = preview ? createMemoryStorage() : getPersistentStorage();
    this.#key = `tachisto:1:${key}`;
    this.#storage.setItem(`${this.#key}:tab`, this.#tabId);
    addEventListener("storage", () => this.#stopIfSuperseded());
    this.browserId = this.#storage.getItem("tachisto:browser") ?? generateToken();
    this.#storage.setItem("tachisto:browser", this.browserId);
    this.state = { token: preview || generateToken(), withdrawalCount: 0, ...EMPTY_PENDING_STATE };
    this.updateState(JSON.parse(this.#storage.getItem(this.#key)));
  }

  #stopIfSuperseded() {
    const activeTabId = this.#storage.getItem(`${this.#key}:tab`);
    if (activeTabId && activeTabId !== this.#tabId) stopPlayer("elsewhere");
  }

  updateState(changes) {
    this.#stopIfSuperseded();
    stopSignal.throwIfAborted();
    Object.assign(this.state, changes);
    try {
      this.#storage.setItem(this.#key, JSON.stringify(this.state));
    } catch {
      // The storage quota is exceeded. The outbox is still in memory, and is uploaded from there.
    }
  }
}
