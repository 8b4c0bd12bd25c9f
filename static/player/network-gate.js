// Pauses network requests and storage writes during stimulus presentation, to protect its timing.

let pausePromise = null;
const abortOnPauseControllers = new Set();

/** Runs `callback`, aborting downloads and deferring other requests until it settles. */
export async function runWithNetworkPaused(callback) {
  let resumeNetwork;
  pausePromise = new Promise((resolve) => (resumeNetwork = resolve));
  abortOnPauseControllers.forEach((controller) => controller.abort());
  try {
    return await callback();
  } finally {
    pausePromise = null;
    resumeNetwork();
  }
}

export const isNetworkPaused = () => pausePromise !== null;

export async function waitForNetworkResume() {
  while (pausePromise) await pausePromise;
}

/** Dispatched on the window to abort stalled requests and end every back-off. */
export const RETRY_EVENT = "tachisto:retry";

/**
 * Runs `callback(signal)` once the network is not paused. `signal` aborts after `timeoutMs`, or on
 * the next pause if `abortOnPause` is set.
 */
export async function runWithTimeout(
  callback,
  timeoutMs,
  { abortOnPause = false, cancelSignal } = {},
) {
  await waitForNetworkResume();
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  const abortRequest = () => controller.abort();
  addEventListener(RETRY_EVENT, abortRequest);
  cancelSignal?.addEventListener("abort", abortRequest);
  if (abortOnPause) abortOnPauseControllers.add(controller);
  try {
    return await callback(controller.signal);
  } finally {
    clearTimeout(timer);
    removeEventListener(RETRY_EVENT, abortRequest);
    cancelSignal?.removeEventListener("abort", abortRequest);
    abortOnPauseControllers.delete(controller);
  }
}

/** Exponential backoff with jitter. It ends early on an `online` event or `RETRY_EVENT`. */
export function waitForBackoff(failureCount) {
  return new Promise((resolve) => {
    const endWait = () => {
      for (const type of ["online", RETRY_EVENT]) removeEventListener(type, endWait);
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(
      endWait,
      Math.min(250 * 2 ** failureCount, 5000) * (0.5 + Math.random()),
    );
    for (const type of ["online", RETRY_EVENT]) addEventListener(type, endWait);
  });
}
