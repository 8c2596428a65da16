// Following a capture while it records.
import { ApiError, apiUrl, get, listen, newestOnly } from "../lib/api.js";

const REDRAW_MS = 500;
const RECONNECT_MS = 2000;

/**
 * Keeps capture up to date in place. The stream says when there is news; the charts then fetch
 * it through `query`, which gives the same buckets as for a finished capture.
 * @param {import("../lib/types.js").Capture} capture
 * @param {AbortSignal} signal
 * @param {() => boolean} isBusy whether the charts are still fetching
 * @param {() => void} changed
 */
export async function followLive(capture, signal, isBusy, changed) {
  let news = false;
  const timer = setInterval(() => {
    if (!news || document.hidden || isBusy()) return;
    news = false;
    changed();
  }, REDRAW_MS);

  /** @type {(event: string, data: any) => void} */
  const receive = (event, data) => {
    news = true;
    if (event === "tick") capture.duration = Math.max(capture.duration, data.t);
    if (event === "mark" && !capture.marks.some((m) => m.t === data.t && m.text === data.text)) {
      capture.marks.push(data);
    }
  };
  const url = apiUrl(["captures", capture.id, "live"], { counter: capture.series[0]?.counter });
  // A browser has six connections to a host, so a hidden tab must not keep one.
  const nextSignal = newestOnly(signal);
  document.addEventListener("visibilitychange", nextSignal, { signal });
  while (capture.state === "recording" && !signal.aborted) {
    try {
      if (!document.hidden) {
        // With no stream to be had, as at the service's limit, this loop polls instead.
        await listen(url, nextSignal(), receive).catch(() => {});
        Object.assign(capture, await get(["captures", capture.id], {}, signal));
        news = true;
      }
    } catch (error) {
      if (error instanceof ApiError && error.status >= 400 && error.status < 500) break;
    }
    if (capture.state === "recording") await new Promise((go) => setTimeout(go, RECONNECT_MS));
  }
  clearInterval(timer);
  if (!signal.aborted) changed();
}
