// The buttons that move along a timeline and its page, and where it stands.
import { h } from "../lib/dom.js";
import { clockTime, moment } from "../lib/format.js";
import { setQuery } from "../lib/router.js";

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
    /** @type {(time: number, finest: number) => string} */
    const label = (time, finest) =>
      timeline.wall ? clockTime(time, finest, true) : moment(time, finest);
    place.textContent =
      pointed === null
        ? `${label(from, resolution)} to ${label(to, resolution)}`
        : `at ${label(pointed, Math.min(resolution, timeline.interval / 100, 0.001))}`;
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

/** @param {import("./timeline.js").Timeline} timeline */
export function markButtons(timeline) {
  const { marks } = timeline;
  /** @param {number} t */
  const zoom = (t) => {
    const next = marks.find((mark) => mark.t > t)?.t;
    if (t >= timeline.extent.to) timeline.zoomNear({ from: t, to: t });
    else setQuery({ from: t, to: next });
  };
  return [
    marks.length > 0 && "Marks",
    ...marks.map(({ t, text }) =>
      h("button", { title: "Zoom from this mark to the next", click: () => zoom(t) }, text),
    ),
  ];
}

/**
 * Buttons that scroll to the parts of a long page.
 * @param {{name: string, element: HTMLElement}[]} parts
 */
export function jumps(parts) {
  return (
    parts.length > 1 &&
    h(
      "div",
      { class: "joined jumps" },
      parts.map(({ name, element }) =>
        h("button", { click: () => element.scrollIntoView() }, name),
      ),
    )
  );
}
