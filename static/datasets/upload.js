// Rejects an oversized file before it is sent, and shows that an upload is in progress.
const form = document.querySelector("#upload");
const button = form.querySelector("button");
const label = button.textContent;

for (const input of form.querySelectorAll("[data-most-bytes]")) {
  input.addEventListener("change", () => {
    const isTooLarge = input.files[0]?.size > Number(input.dataset.mostBytes);
    input.setCustomValidity(isTooLarge ? input.dataset.refusal : "");
    input.reportValidity();
  });
}
form.addEventListener("submit", () => {
  Object.assign(button, { disabled: true, textContent: "Uploading…" });
});
addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
