// The methods paragraph reads every trial's timing, so it loads after the rest of the page.
const paragraph = document.querySelector("[data-methods]");
const response = await fetch(paragraph.dataset.methods).catch(() => null);
paragraph.textContent = response?.ok ? await response.text() : "It could not be loaded. Reload the page.";
