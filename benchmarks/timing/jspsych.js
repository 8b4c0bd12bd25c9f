// The same trials in jsPsych, with its own plugins and defaults. Resolves to each trial's times.
async ({ pictures, gapMs, fixationMs }) => {
  const { initJsPsych, jsPsychPreload, jsPsychHtmlKeyboardResponse, jsPsychImageKeyboardResponse } =
    window;
  const trials = [];
  const createTextTrial = (stimulus, ms, overrides) => ({
    type: jsPsychHtmlKeyboardResponse,
    stimulus,
    choices: "NO_KEYS",
    trial_duration: ms,
    ...overrides,
  });
  const timeline = pictures.flatMap(({ file, ms }) => [
    createTextTrial("", gapMs),
    createTextTrial("+", fixationMs, { on_start: () => trials.push({ start: Date.now() }) }),
    {
      type: jsPsychImageKeyboardResponse,
      stimulus: `/${file}`,
      choices: "NO_KEYS",
      stimulus_duration: ms,
      trial_duration: ms + 50,
    },
  ]);
  document.body.style.cssText = "background: #808080; overflow: hidden";
  await initJsPsych().run([{ type: jsPsychPreload, auto_preload: true }, ...timeline]);
  return trials;
}
