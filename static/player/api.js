// The participant API's client. Every request is idempotent, and is retried until the server
// responds.

import {
  RETRY_EVENT,
  runWithTimeout,
  waitForBackoff,
  waitForNetworkResume,
} from "./network-gate.js";
import { getElement, setVisible, showScreen, stopSignal } from "./screens.js";

export const PARTICIPANT_URL = "/api/play/me";
const FIRST_TIMEOUT_MS = 10_000;
const RETRY_TIMEOUT_MS = 30_000;
// Statuses with which a web application firewall blocks a request body such as `<b>x</b>`.
const FIREWALL_STATUSES = [400, 403, 406, 413];

export class RejectedRequestError extends Error {
  constructor(code, questions = []) {
    super(`The server rejected the request: ${code}`);
    Object.assign(this, { code, questions });
  }
}

async function fetchJson(url, options) {
  const response = await fetch(url, options);
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const isBlocked =
    options.method === "PUT"
      ? FIREWALL_STATUSES.includes(response.status)
      : options.method === "DELETE" &&
        !isJson &&
        [...FIREWALL_STATUSES, 405, 501].includes(response.status);
  if (isBlocked) throw new RejectedRequestError("malformed");
  // A proxy's error page or a captive portal is not JSON, so it throws here and is retried.
  const body = await response.json();
  if (response.ok) return body;
  if (response.status < 500 && body.code) throw new RejectedRequestError(body.code, body.questions);
  throw new Error(`Status ${response.status} from ${url}`);
}

/** Reports failing requests: on a separate screen if they block the page, or else in a banner. */
function reportOutage() {
  const { screen = "checking" } = document.body.dataset;
  if (["checking", "waiting"].includes(screen)) showScreen("unreachable");
  else if (screen !== "unreachable") setVisible("offline");
}

/** Returns `sendRequest`, whose `cancelSignal` aborts the request and its retries. */
export function createApiClient(token) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  getElement("retry").onclick = () => dispatchEvent(new Event(RETRY_EVENT));
  return async function sendRequest(method, url, body, cancelSignal) {
    const options = { method, headers, body: JSON.stringify(body), credentials: "omit" };
    const throwIfStopped = () =>
      [stopSignal, cancelSignal].forEach((signal) => signal?.throwIfAborted());
    for (let failureCount = 0; ; failureCount++) {
      const result = await runWithTimeout(
        (signal) => {
          throwIfStopped();
          return fetchJson(url, { ...options, signal });
        },
        failureCount ? RETRY_TIMEOUT_MS : FIRST_TIMEOUT_MS,
        { cancelSignal },
      ).catch((error) => error);
      await waitForNetworkResume();
      throwIfStopped();
      if (!(result instanceof Error) || result instanceof RejectedRequestError) {
        setVisible("offline", false);
        if (result instanceof RejectedRequestError) throw result;
        return result;
      }
      if (failureCount > 0 || result.name === "AbortError") reportOutage();
      await waitForBackoff(failureCount);
    }
  };
}
