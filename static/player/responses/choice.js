// The forced-choice response mode: one button per category, selected by pointer or keyboard.

import { getElement, setVisible } from "../screens.js";
import { collectResponse, isCharacterKey } from "./form.js";

const MAX_PREFIX_LENGTH = 200;

const normaliseText = (text) => text.normalize().toLowerCase();
const getLabel = (button) => normaliseText(button.textContent);

/** Creates a button for each of `choices`. Returns a function that collects one response. */
export function createChoiceCollector(choices) {
  const group = getElement("choices");
  const buttons = choices.map(({ category, label }) =>
    Object.assign(document.createElement("button"), { value: category, textContent: label }),
  );
  group.replaceChildren(...buttons);

  function findButtonByArrowKey(key) {
    const columnCount = buttons.filter(
      (button) => button.offsetTop === buttons[0].offsetTop,
    ).length;
    const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[
      key
    ];
    const currentIndex = buttons.indexOf(document.activeElement);
    return offset && buttons[currentIndex < 0 ? 0 : currentIndex + offset];
  }

  /** Shows the typed `prefix`, and focuses the button that it matches, if any. */
  function selectByPrefix(prefix) {
    const matches = buttons.filter((button) => getLabel(button).startsWith(normaliseText(prefix)));
    const match =
      matches.find((button) => getLabel(button) === normaliseText(prefix)) ?? matches[0];
    getElement("choice-prefix").textContent = prefix;
    setVisible("choice-hint", !prefix);
    setVisible("choice-search", Boolean(prefix));
    setVisible("no-match", !match);
    (prefix && match ? match : group).focus();
  }

  // No button has the focus at first: a default would bias the answers.
  return () =>
    collectResponse(group, (addListener, acceptResponse) => {
      let prefix = "";
      selectByPrefix(prefix);
      addListener("keydown", (event) => {
        if (event.defaultPrevented) return;
        const nextButton = findButtonByArrowKey(event.key);
        if (nextButton) prefix = "";
        else if (event.key === "Backspace") prefix = prefix.slice(0, -1);
        else if (isCharacterKey(event) && (prefix || event.key !== " ")) prefix += event.key;
        else return;
        event.preventDefault();
        prefix = prefix.slice(0, MAX_PREFIX_LENGTH);
        selectByPrefix(prefix);
        nextButton?.focus();
      });
      addListener("submit", (event) => acceptResponse(event.submitter.value, event));
    });
}
