// The browser's part of tachisto/form_guard, loaded on every page of the admin.
{
  const SUBMIT_BUTTON = "button:not([type=button]), input[type=submit]";

  // The second click of a double click can land on the next page, where the opposite button
  // (Restore for Drop) is at the same position. The server cannot tell that from a new decision.
  const ignoreSecondClick = (event) => {
    if (event.detail > 1 && event.target.closest(SUBMIT_BUTTON)?.form?.method === "post") {
      event.preventDefault();
      event.stopPropagation();
    }
  };

  // A form that the Back button brings back is a new submission, even with the same values.
  const renewForms = () => {
    for (const snapshot of document.querySelectorAll("[name=form_snapshot]")) {
      const marker = Object.assign(document.createElement("input"), { type: "hidden", name: "form_restored" });
      marker.value = Date.now();
      snapshot.after(marker);
    }
  };

  const restoreEdits = (notice) => {
    const edits = new Map(Object.entries(JSON.parse(notice.querySelector("script").textContent)));
    for (const control of notice.closest("form").querySelectorAll("input, select, textarea")) {
      const values = edits.get(control.name);
      if (!values || control.type === "hidden") continue;
      if (control.type === "checkbox" || control.type === "radio") {
        control.checked = values.includes(control.value);
      } else if (control.options) {
        for (const option of control.options) option.selected = values.includes(option.value);
      } else {
        control.value = values.shift() ?? control.value;
      }
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    // Forms without an action post to the page's URL, which is now the URL that was posted to.
    const { pageUrl } = notice.dataset;
    if (location.pathname + location.search !== pageUrl) history.replaceState(null, "", pageUrl);
    notice.focus();
  };

  addEventListener("click", ignoreSecondClick, { capture: true });
  addEventListener("pageshow", (event) => event.persisted && renewForms());
  addEventListener("DOMContentLoaded", () => document.querySelectorAll("[data-conflict]").forEach(restoreEdits));
}
