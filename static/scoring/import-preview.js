// Previews an import of trials without leaving the page, so the chosen files stay chosen.
const form = document.querySelector("[data-import-form]");
const panel = form.querySelector("[data-import-preview]");
const fileInput = form.elements.files;
let controller = new AbortController();
let isChecked = false;

/** Render the preview, and return whether the import would succeed. */
async function updatePreview() {
  controller.abort();
  controller = new AbortController();
  const { signal } = controller;
  const body = new FormData(form);
  body.set("preview", "1");
  panel.hidden = false;
  panel.ariaBusy = "true";
  try {
    const headers = { Accept: "application/json" };
    const response = await fetch(form.action, { method: "POST", body, headers, signal });
    const preview = await response.json();
    const focusedId = panel.contains(document.activeElement) && document.activeElement.id;
    panel.innerHTML = preview.html;
    if (focusedId) document.getElementById(focusedId)?.focus();
    return preview.can_import;
  } catch {
    if (!signal.aborted) showFailure();
    return false;
  } finally {
    if (!signal.aborted) panel.ariaBusy = "false";
  }
}

function showFailure() {
  const notice = document.createElement("p");
  notice.className = "t-notice t-bad";
  notice.textContent =
    "The files could not be sent. Check the connection and your login, " +
    "and choose them again if they have changed.";
  panel.querySelector(".t-bad")?.remove();
  panel.prepend(notice);
}

form.addEventListener("change", (event) => {
  // Other files have other columns.
  if (event.target === fileInput) panel.replaceChildren();
  if (fileInput.files.length) updatePreview();
});

// An error from an ordinary POST would render the form anew, without its files.
form.addEventListener("submit", async (event) => {
  if (isChecked) return;
  event.preventDefault();
  if (await updatePreview()) {
    isChecked = true;
    form.requestSubmit();
    isChecked = false;
  } else {
    panel.scrollIntoView({ block: "nearest" });
  }
});
