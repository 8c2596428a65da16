// A part of a page that is about the timeline's range, such as a table.
import { newestOnly } from "../lib/api.js";
import { queryKey } from "../lib/router.js";
import { load } from "../lib/states.js";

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
  let inSight = false;
  const update = () => {
    const [asked, range] = [queryKey("from", "to", ...names), JSON.stringify(timeline.range)];
    if (asked === shown.asked && (range === shown.range || !inSight)) return;
    Object.assign(shown, { asked, range });
    const ending = nextSignal();
    load(part, ending, () => timeline.track(build(ending)));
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
