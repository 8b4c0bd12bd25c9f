// The typed response mode: free text, submitted with Enter.

import { getElement } from "../screens.js";
import { collectResponse } from "./form.js";

// Safari sends the Enter that ends a composition after the composition, with this key code.
const IME_KEY_CODE = 229;

export function collectTypedResponse() {
  const field = getElement("typed");
  return collectResponse(field, (addListener, acceptResponse) => {
    let [isComposing, isCompositionKey] = [false, false];
    addListener("compositionstart", () => (isComposing = true));
    addListener("compositionend", () => (isComposing = false));
    addListener("keydown", (event) => (isCompositionKey = event.keyCode === IME_KEY_CODE));
    addListener("pointerdown", () => (isCompositionKey = false));
    addListener("submit", (event) => {
      if (isComposing || isCompositionKey) return;
      if (!field.value.trim()) return field.focus();
      // A lone surrogate cannot be encoded as UTF-8.
      acceptResponse(field.value.replace(/\p{Surrogate}/gu, "\uFFFD"), event);
    });
  });
}
