// Shows one screen at a time. All screens are in the page's HTML, already translated.

export const getElement = (id) => document.getElementById(id);

const stopController = new AbortController();
/** Aborted when the player stops permanently. */
export const stopSignal = stopController.signal;

function activateScreen(screen) {
  for (const other of document.querySelectorAll(".screen")) other.hidden = other !== screen;
  document.body.dataset.screen = screen.id;
  scrollTo(0, 0);
  screen.querySelector("[data-focus], h1")?.focus({ preventScroll: true });
  screen.querySelector("[data-focus]")?.focus();
}

/** Shows a screen. Each of `texts` fills the element with that `data-text`. */
export function showScreen(screenId, texts = {}) {
  stopSignal.throwIfAborted();
  const screen = getElement(screenId);
  for (const [name, text] of Object.entries(texts)) {
    screen.querySelector(`[data-text=${name}]`).textContent = text;
  }
  activateScreen(screen);
  return screen;
}

/** Shows a screen, and resolves to the value of the button that is pressed. */
export function promptScreen(screenId, texts) {
  const form = showScreen(screenId, texts).querySelector("form");
  return new Promise((resolve) => {
    form.onsubmit = (event) => resolve(event.submitter?.value);
  });
}

/** Hides every `[data-case]` element in `root`, except those whose case is `name`. */
export function showCase(root, name) {
  for (const element of root.querySelectorAll("[data-case]")) {
    element.hidden = element.dataset.case !== name;
  }
}

export function setVisible(id, isVisible = true) {
  getElement(id).hidden = !isVisible;
}

export function exitFullscreen() {
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {});
}

/** Stops the player permanently, and shows the screen for `reason`. */
export function stopPlayer(reason) {
  if (stopSignal.aborted) return;
  stopController.abort();
  getElement("withdraw-dialog").close();
  for (const id of ["offline", "withdraw"]) setVisible(id, false);
  document.body.classList.remove("watching");
  exitFullscreen();
  activateScreen(getElement(`ended-${reason}`) ?? getElement("ended-malformed"));
}

addEventListener("submit", (event) => event.preventDefault());
// Trials are answered by keyboard, so a stray click must not take the focus away.
addEventListener("mousedown", (event) => {
  const isInTrials = document.querySelector(":is(#stage, #sweep, .between):not([hidden])");
  if (isInTrials && !event.target.closest("a, button, input, dialog")) event.preventDefault();
});
// Auto-repeat of Enter must not submit the next screen.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
