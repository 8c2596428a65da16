// The buttons that move a timeline, and where it stands.
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";

/**
 * @param {import("./timeline.js").Timeline} timeline
 * @param {...import("../lib/dom.js").Child} more buttons
 */
export function timelineControls(timeline, ...more) {
  const place = h("output", { class: "place", "aria-live": "off" });
  const show = () => {
    const {
      range: { from, to },
      pointed,
    } = timeline;
    const resolution = (to - from) / 100;
    place.textContent =
      pointed === null
        ? `${moment(from, resolution)} to ${moment(to, resolution)}`
        : `at ${moment(pointed, Math.min(resolution, timeline.interval / 100, 0.001))}`;
  };
  /** @type {(text: string, label: string, click: () => void) => HTMLElement} */
  const button = (text, label, click) =>
    h("button", { "aria-label": label, title: label, click }, text);

  timeline.addEventListener("range", show);
  timeline.addEventListener("cursor", show);
  return h(
    "div",
    { class: "row timeline" },
    place,
    h(
      "div",
      { class: "joined" },
      button("←", "Earlier", () => timeline.pan(-0.5)),
      button("+", "Zoom in", () => timeline.zoomBy(0.5)),
      button("−", "Zoom out", () => timeline.zoomBy(2)),
      button("→", "Later", () => timeline.pan(0.5)),
      button("All", "Show all", () => timeline.zoomTo(null)),
      ...more,
    ),
  );
}
