// A part of a page that is about the timeline's range, such as a table.
import { newestOnly, pause } from "../lib/api.js";
import { queryKey } from "../lib/router.js";
import { load } from "../lib/states.js";

/** The least time between two answers that only a recording's progress asks for. */
const REST_MS = 2000;

/**
 * Fills part again when the range moves. A recording's progress counts only while it is in sight.
 * @param {HTMLElement} part
 * @param {string[]} names in the address, on which it also depends
 * @param {import("./timeline.js").Timeline} timeline
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<import("../lib/dom.js").Child>} build
 * @returns {() => void} to call when the address changes
 */
export function followRange(part, names, timeline, signal, build) {
  const nextSignal = newestOnly(signal);
  const shown = { asked: "", range: "" };
  let [inSight, resting] = [false, 0];
  const update = async () => {
    const [asked, range] = [queryKey("from", "to", ...names), JSON.stringify(timeline.range)];
    const moved = range !== shown.range && inSight && resting === 0;
    if (signal.aborted || (asked === shown.asked && !moved)) return;
    Object.assign(shown, { asked, range });
    const ending = nextSignal();
    resting++;
    await load(part, ending, () => build(ending));
    await pause(REST_MS);
    resting--;
    update();
  };
  const sight = new IntersectionObserver((entries) => {
    inSight = entries.at(-1)?.isIntersecting ?? false;
    if (shown.asked) update();
  });

  sight.observe(part.closest("section") ?? part);
  signal.addEventListener("abort", () => sight.disconnect());
  timeline.addEventListener("range", update, { signal });
  return update;
}
