// The review queue: one key decides the current word and moves on to the next.
const rows = [...document.querySelectorAll(".queue li")];
const errorNotice = document.querySelector("[data-problem]");
const undoUrls = new Map(); // of decided rows, in the order of their decisions
let currentRow = rows[0];
// Actions are serialised, so that rapid key presses never decide one word twice.
let actionQueue = Promise.resolve();

function selectRow(row) {
  if (!row) return;
  currentRow.classList.remove("current");
  currentRow = row;
  row.classList.add("current");
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

async function postRowForm(row, url, verdict) {
  const body = new FormData(row.querySelector("form"));
  if (verdict) body.set("verdict", verdict);
  const result = await fetch(url, { method: "POST", body, headers: { Accept: "application/json" } })
    .then((response) => response.json())
    .catch(() => ({ error: "That was not saved. Check the connection, or reload and log in again." }));
  errorNotice.hidden = !result.error;
  if (!result.error) return result;
  errorNotice.textContent = result.error;
  errorNotice.scrollIntoView({ block: "center" });
  return null;
}

function showVerdict(row, verdict) {
  const outcome = row.querySelector("[data-outcome]");
  outcome.textContent = verdict ? `${verdict}ed` : "";
  outcome.className = `t-badge ${verdict === "accept" ? "t-good" : "t-bad"}`;
  outcome.hidden = row.querySelector("[data-undo]").hidden = !verdict;
  for (const button of row.querySelectorAll("[name=verdict]")) button.hidden = Boolean(verdict);
  // Decided words have left the queue, so this page's links would skip as many.
  document.querySelector("[data-paging]").hidden = undoUrls.size > 0;
  document.querySelector("[data-more]").hidden = undoUrls.size === 0;
}

async function submitVerdict(row, verdict) {
  if (undoUrls.has(row) || !row.querySelector("[name=verdict]")) return;
  const result = await postRowForm(row, row.querySelector("form").action, verdict);
  if (!result) return;
  undoUrls.set(row, result.undo);
  showVerdict(row, verdict);
  selectRow(rows.slice(rows.indexOf(row)).find((next) => !undoUrls.has(next)));
}

async function undoVerdict(row) {
  if (!undoUrls.has(row) || !(await postRowForm(row, undoUrls.get(row)))) return;
  undoUrls.delete(row);
  showVerdict(row, null);
  selectRow(row);
}

const KEY_ACTIONS = {
  a: () => submitVerdict(currentRow, "accept"),
  r: () => submitVerdict(currentRow, "reject"),
  u: () => undoVerdict([...undoUrls.keys()].at(-1)),
  arrowdown: () => selectRow(rows[rows.indexOf(currentRow) + 1]),
  arrowup: () => selectRow(rows[rows.indexOf(currentRow) - 1]),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const focusedField = event.target.closest("input, textarea, select");
  if (!KEY_ACTIONS[key] || focusedField || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) actionQueue = actionQueue.then(KEY_ACTIONS[key]);
});

// A decision moves the rows and swaps the buttons, so a double click's second click would hit another.
document.querySelector(".queue").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

for (const row of rows) {
  row.addEventListener("click", (event) => event.target.closest("button") || selectRow(row));
  row.addEventListener("submit", (event) => {
    event.preventDefault();
    actionQueue = actionQueue.then(() => submitVerdict(row, event.submitter.value));
  });
  row.querySelector("[data-undo]")?.addEventListener("click", () => {
    actionQueue = actionQueue.then(() => undoVerdict(row));
  });
}
currentRow.classList.add("current");
