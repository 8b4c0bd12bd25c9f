// Copy buttons, the recruiter's fields, and the Live tab's own refreshing.
const REFRESH_MS = 4000;
const REQUEST_TIMEOUT_MS = 10_000;

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    // Without HTTPS there is no clipboard, and the text is left selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  });
}

// Shows the chosen recruiter's settings only. Each recruiter keeps its own values until the save.
function showRecruiterFields(select) {
  const inputs = [...document.querySelectorAll("[data-recruiters]")];
  const valuesByRecruiter = new Map();
  let shownRecruiter = select.value;
  const updateVisibility = () => {
    shownRecruiter = select.value;
    for (const input of inputs) {
      input.parentElement.hidden = !input.dataset.recruiters.split(" ").includes(select.value);
    }
  };
  select.addEventListener("change", () => {
    valuesByRecruiter.set(shownRecruiter, inputs.map((input) => input.value));
    inputs.forEach((input, index) => (input.value = valuesByRecruiter.get(select.value)?.[index] ?? ""));
    updateVisibility();
  });
  // By `pageshow`, the browser and pages/forms.js have restored any unsaved choice.
  addEventListener("pageshow", updateVisibility);
  updateVisibility();
}

async function fetchParticipants() {
  const options = { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
  try {
    const response = await fetch(location.href, options);
    if (response.redirected) return { error: "You are logged out. Reload the page to log in." };
    if (response.status === 404) return { error: "The study was deleted, or is no longer shared with you." };
    if (!response.ok) return { error: `The server answered with error ${response.status}.` };
    return { html: await response.text() };
  } catch {
    return { error: "The server cannot be reached." };
  }
}

function pollParticipants(region) {
  const notice = document.querySelector("[data-live-error]");
  let updatedAt = new Date();
  const refreshRegion = async () => {
    if (document.hidden) {
      document.addEventListener("visibilitychange", refreshRegion, { once: true });
      return;
    }
    const { html, error } = await fetchParticipants();
    notice.hidden = !error;
    if (error) {
      notice.textContent = `Not up to date: these figures are from ${updatedAt.toLocaleString()}. ${error}`;
    } else {
      const focusedUrl = region.querySelector("a:focus")?.href;
      region.innerHTML = html;
      [...region.querySelectorAll("a")].find((link) => link.href === focusedUrl)?.focus({ preventScroll: true });
      updatedAt = new Date();
    }
    setTimeout(refreshRegion, REFRESH_MS);
  };
  setTimeout(refreshRegion, REFRESH_MS);
}

const recruiterSelect = document.querySelector("select[name=recruiter]");
if (recruiterSelect) showRecruiterFields(recruiterSelect);
const region = document.querySelector("[data-live]");
if (region) pollParticipants(region);
