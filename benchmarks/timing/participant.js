// A simulated participant that runs in the page, so that no browser driver competes for the CPU.
// `window.finished` resolves to each trial's times, on the clock of Date.now().
(answerMs) => {
  window.finished = new Promise((resolve) => {
    const trials = (window.trials = []);
    let phase = null;
    new MutationObserver(() => {
      const form = document.querySelector("#answer.open");
      const isPresenting = document.body?.classList.contains("watching");
      const currentPhase = isPresenting ? "watching" : form ? "answering" : document.body?.dataset.screen;
      if (currentPhase === phase) return;
      phase = currentPhase;
      if (isPresenting) trials.push({ start: Date.now() });
      else if (form) {
        setTimeout(() => {
          form.elements.typed.value = "thing";
          trials.at(-1).answered = Date.now();
          form.requestSubmit();
        }, answerMs);
      } else if (phase === "done" || phase === "unfit" || phase?.startsWith("ended")) resolve(trials);
      else if (phase !== "stage") document.querySelector(`#${phase} button`)?.click();
    }).observe(document, { subtree: true, attributeFilter: ["class", "data-screen"] });
  });
}
