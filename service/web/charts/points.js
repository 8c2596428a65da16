// A value and its spread for each of a row of labels. Each point is a link, so Tab reaches it.
import { h, svg } from "../lib/dom.js";
import { axisQuantity } from "../lib/format.js";

/**
 * @typedef {object} Point
 * @property {string} label
 * @property {number | null} value
 * @property {number | null} spread
 * @property {boolean} flagged
 * @property {string} text that describes it
 * @property {string} href
 */

const [TOP, BOTTOM, HEIGHT] = [10, 190, 212];
const GRID_LINES = 4;
const LABEL_PIXELS = 110;
const LABEL_LETTERS = 12;

/** @param {Point[]} points @returns {number[]} round values from 0 to beyond them all */
function gridValues(points) {
  const ends = points.flatMap(({ value, spread }) =>
    [-1, 1].map((side) => (value ?? 0) + side * (spread ?? 0)),
  );
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends) || 1];
  const least = (high - low) / GRID_LINES;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * @param {Point[]} points
 * @param {string | null} unit
 * @param {number} pixels that it will be wide, roughly
 */
export function pointChart(points, unit, pixels) {
  const grid = gridValues(points);
  const every = Math.ceil((points.length * LABEL_PIXELS) / pixels);
  const reading = h(
    "p",
    { class: "reading muted" },
    "A point opens its comparison with the one before.",
  );
  /** @param {number} index */
  const x = (index) => `${(100 * (index + 0.5)) / points.length}%`;
  /** @param {number} value */
  const y = (value) =>
    BOTTOM - ((BOTTOM - TOP) * (value - grid[0])) / (grid[grid.length - 1] - grid[0]);
  /** @type {(point: Point, index: number) => SVGElement[]} */
  const draw = ({ label, value, spread, flagged, text, href }, i) => {
    const before = points[i - 1]?.value;
    const parts =
      i % every === 0
        ? [
            svg(
              "text",
              { x: x(i), y: HEIGHT - 4, "text-anchor": "middle" },
              label.slice(0, LABEL_LETTERS),
            ),
          ]
        : [];
    if (value === null) return parts;
    if (before != null)
      parts.push(
        svg("line", { class: "path", x1: x(i - 1), y1: y(before), x2: x(i), y2: y(value) }),
      );
    const point = svg(
      "a",
      { href, class: flagged ? "flagged" : "", "aria-label": text },
      svg("line", {
        x1: x(i),
        x2: x(i),
        y1: y(value - (spread ?? 0)),
        y2: y(value + (spread ?? 0)),
      }),
      svg("circle", { cx: x(i), cy: y(value), r: flagged ? 6 : 4 }),
    );
    for (const event of ["pointerenter", "focus"])
      point.addEventListener(event, () => (reading.textContent = text));
    return [...parts, point];
  };
  return h(
    "div",
    { class: "card points" },
    reading,
    svg(
      "svg",
      { height: HEIGHT },
      grid.map((value) => [
        svg("line", { class: "grid", x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
        svg("text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, axisQuantity(value, unit)),
      ]),
      points.map(draw),
    ),
  );
}
