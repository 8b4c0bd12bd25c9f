// Updates the progress bars of pages/jobs.html, and reloads the page when a job ends.
const POLL_INTERVAL_MS = 1500;

let hasUnsavedInput = false;
document.addEventListener("input", () => (hasUnsavedInput = true));

async function pollJobs() {
  const rows = [...document.querySelectorAll("[data-job]")];
  if (!rows.length) return;
  setTimeout(pollJobs, POLL_INTERVAL_MS);
  const query = new URLSearchParams(rows.map((row) => ["id", row.dataset.job]));
  const url = `${document.querySelector("[data-jobs]").dataset.jobs}?${query}`;
  const response = await fetch(url).catch(() => null);
  if (!response?.ok || response.redirected) {
    const reason = response?.redirected ? "you are logged out" : "the server cannot be reached";
    for (const row of rows) row.querySelector("[data-note]").textContent = `Progress unknown: ${reason}`;
    return;
  }
  const jobs = await response.json();
  for (const row of rows) {
    const job = jobs[row.dataset.job];
    if (job) {
      row.querySelector("progress").value = job.progress;
      row.querySelector("[data-note]").textContent = job.status;
    }
    if (!job?.active) {
      delete row.dataset.job;
      // A reload would discard unsaved form input.
      if (!hasUnsavedInput) location.reload();
    }
  }
}

pollJobs();
