// The response form, which all response modes share.

import { getElement } from "../screens.js";

export const isCharacterKey = (event) => event.key.length === 1 && !event.ctrlKey && !event.metaKey;

/**
 * Shows the form until a listener from `addListeners(addListener, acceptResponse)` accepts a
 * response. Resolves to {text, firstKeyTime, submitTime}, on the `performance.now()` clock.
 */
export function collectResponse(focusTarget, addListeners) {
  const form = getElement("answer");
  const listenerController = new AbortController();
  const addListener = (type, handler) =>
    form.addEventListener(type, handler, { signal: listenerController.signal });
  return new Promise((resolve) => {
    let firstKeyTime = null;
    addListener("keydown", (event) => {
      // Auto-repeat of a key held since the stimulus does not start a response.
      if (event.repeat && firstKeyTime === null) event.preventDefault();
      else if (isCharacterKey(event) || event.key.startsWith("Arrow")) {
        firstKeyTime ??= event.timeStamp;
      }
    });
    addListener("input", (event) => (firstKeyTime ??= event.timeStamp));
    addListeners(addListener, (text, event) => {
      listenerController.abort();
      form.classList.remove("open");
      resolve({ text, firstKeyTime, submitTime: event.timeStamp });
    });
    form.reset();
    form.classList.add("open");
    focusTarget.focus();
  });
}
