// Following a capture while it records, and finding the one that takes over from it.
import { ApiError, apiUrl, get, listen, newestOnly, pause } from "../lib/api.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

const REDRAW_MS = 500;
const RETRY_MS = 2000;

/**
 * Keeps capture up to date in place. The stream says when there is news; the charts then fetch
 * it through `query`, which gives the same steps as for a finished capture.
 * @param {Capture} capture
 * @param {AbortSignal} signal
 * @param {() => boolean} isBusy whether the charts are still fetching
 * @param {() => void} changed
 */
export async function followLive(capture, signal, isBusy, changed) {
  const news = { ticks: false, details: false };
  let readAt = capture.duration;
  const readDetails = async () => {
    readAt = capture.duration;
    try {
      Object.assign(capture, await get(["captures", capture.id], {}, signal));
    } catch (error) {
      capture.state = error instanceof ApiError && error.status === 404 ? "removed" : "unreachable";
    }
  };
  const isLive = () => ["recording", "unreachable"].includes(capture.state) && !signal.aborted;
  /** @type {(event: string, data: any) => void} */
  const receive = (event, data) => {
    news.ticks = true;
    if (event === "tick") capture.duration = Math.max(capture.duration, data.t);
    // With --keep, a tick may move the start too. Tasks appear only with their first step.
    news.details ||= event !== "tick" || capture.keep_ns !== null || capture.duration > 2 * readAt;
  };
  const stream = async () => {
    const url = apiUrl(["captures", capture.id, "live"], { counter: capture.series[0]?.counter });
    // A browser has six connections to a host, so a hidden tab must not keep one.
    const nextSignal = newestOnly(signal);
    document.addEventListener("visibilitychange", nextSignal, { signal });
    while (isLive()) {
      if (!document.hidden) {
        // With no stream to be had, as at the service's limit, this loop polls instead.
        await listen(url, nextSignal(), receive).catch(() => {});
        news.details = true;
      }
      await pause(RETRY_MS);
    }
  };

  stream();
  while (isLive()) {
    await pause(REDRAW_MS);
    if (!(news.ticks || news.details) || document.hidden || isBusy()) continue;
    const { details } = news;
    news.ticks = news.details = false;
    if (details) await readDetails();
    if (!signal.aborted) changed();
  }
}

/**
 * Waits for a later capture of the same name to be recording, as after a restart of the service.
 * @param {Capture} capture
 * @param {AbortSignal} signal
 * @returns {Promise<Capture | undefined>} undefined if signal ends first
 */
export async function successor({ id, name }, signal) {
  for (; !signal.aborted; await pause(RETRY_MS)) {
    if (document.hidden) continue;
    const found = await get(["captures"], { name, state: "recording", limit: 1 }, signal).catch(
      () => null,
    );
    if (found?.captures[0]?.id > id) return found.captures[0];
  }
  return undefined;
}
