// Preloads frames between stimuli, and decodes one trial at a time.

import { isNetworkPaused, runWithTimeout, waitForBackoff } from "./network-gate.js";
import { stopSignal } from "./screens.js";
import { decodeImage } from "./timeline.js";

const MAX_PRELOAD_TRIALS = 16;
const MAX_PRELOAD_BYTES = 24e6;
const DOWNLOAD_TIMEOUT_MS = 15_000;

const getFrameUrls = (trial) => trial.frames.map((frame) => frame.url).filter(Boolean);

/** A download that resumes with range requests, since each stimulus aborts it. */
class ResumableDownload {
  chunks = [];
  byteCount = 0;
  isComplete = false;

  constructor(url) {
    this.url = url;
  }

  discardChunks() {
    [this.chunks, this.byteCount, this.isComplete] = [[], 0, false];
  }

  async fetchRemainingBytes(signal) {
    const headers = this.byteCount ? { Range: `bytes=${this.byteCount}-` } : {};
    const response = await fetch(this.url, { signal, headers, cache: "no-store" });
    if (!response.ok) {
      if (response.status === 416) this.discardChunks();
      throw new Error(`Status ${response.status} from ${this.url}`);
    }
    if (response.status !== 206) this.discardChunks();
    const reader = response.body.getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      this.chunks.push(chunk.value);
      this.byteCount += chunk.value.length;
    }
    this.isComplete = true;
  }
}

export class FramePreloader {
  #trials;
  #downloads = new Map();
  #currentDownloads = [];
  #isDownloading = false;
  #onDownloadComplete = () => {};

  /** `trials` are the remaining trials, in presentation order. */
  constructor(trials) {
    this.#trials = trials;
  }

  /** Resolves to the bitmaps of trial `index`, by URL. Releases earlier trials' downloads. */
  async loadBitmaps(index) {
    const urls = this.#trials.slice(index, index + MAX_PRELOAD_TRIALS).flatMap(getFrameUrls);
    this.#downloads = new Map(
      urls.map((url) => [url, this.#downloads.get(url) ?? new ResumableDownload(url)]),
    );
    this.#currentDownloads = [...new Set(getFrameUrls(this.#trials[index]))].map((url) =>
      this.#downloads.get(url),
    );
    const bitmaps = new Map();
    for (const download of this.#currentDownloads) {
      bitmaps.set(download.url, await this.#decodeDownload(download));
    }
    return bitmaps;
  }

  async #decodeDownload(download) {
    for (let failureCount = 0; ; failureCount++) {
      this.#runDownloadLoop();
      while (!download.isComplete) {
        await new Promise((resolve) => (this.#onDownloadComplete = resolve));
      }
      try {
        return await decodeImage(new Blob(download.chunks));
      } catch {
        await waitForBackoff(failureCount);
        download.discardChunks();
      }
    }
  }

  #findNextDownload() {
    let byteCount = 0;
    for (const download of this.#downloads.values()) {
      if (byteCount > MAX_PRELOAD_BYTES && !this.#currentDownloads.includes(download)) break;
      if (!download.isComplete) return download;
      byteCount += download.byteCount;
    }
    return null;
  }

  // Downloads are sequential, so that the next trial gets the whole bandwidth.
  async #runDownloadLoop() {
    if (this.#isDownloading) return;
    this.#isDownloading = true;
    for (
      let failureCount = 0, download;
      (download = this.#findNextDownload()) && !stopSignal.aborted;
    ) {
      try {
        await runWithTimeout(
          (signal) => download.fetchRemainingBytes(signal),
          DOWNLOAD_TIMEOUT_MS,
          { abortOnPause: true },
        );
        failureCount = 0;
        this.#onDownloadComplete();
      } catch {
        if (!isNetworkPaused()) await waitForBackoff(failureCount++);
      }
    }
    this.#isDownloading = false;
  }
}
