// A panel's key, with the values under the cursor.
import { h } from "../lib/dom.js";
import { exact, quantity } from "../lib/format.js";
import { lineColour, valueSpan } from "./plot.js";

/**
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Line} line
 * @param {number | null} index of the step; -1 in a hole, and null without a cursor
 */
function reading({ unit, t, unfinished }, line, index) {
  if (index === null) return h("b"); // keeps its place, so the legend does not jump
  const value = line.values[index];
  const coverage = index < 0 ? 0 : (line.coverage?.[index] ?? 1);
  // A formula may also divide by zero.
  if (value == null) return h("b", { class: "muted" }, coverage ? "no value" : "not measured");
  return h(
    "b",
    {},
    exact(value, unit),
    coverage < 1 && h("span", { class: "estimate" }, ` (${Math.floor(coverage * 100)}% measured)`),
    unfinished && index === t.length - 1 && h("span", { class: "estimate" }, " (a shorter step)"),
  );
}

/**
 * @param {import("./plot.js").PlotData} data
 * @param {number | null} index
 */
export function lineLegend(data, index) {
  return data.lines.map((line, i) => {
    const swatch = h("i");
    swatch.style.background = lineColour(data, i);
    return h("span", {}, swatch, line.label, reading(data, line, index));
  });
}

/**
 * @param {import("./plot.js").PlotData} data
 * @param {number | null} index
 * @param {number | null} row under the pointer; else the highest is shown
 */
export function heatLegend(data, index, row) {
  const { low, high } = valueSpan(data);
  /** @param {import("./plot.js").Line} line */
  const level = (line) => line.values[index ?? -1] ?? -Infinity;
  const line = data.lines[row ?? -1] ?? data.lines.reduce((a, b) => (level(b) > level(a) ? b : a));
  return [
    h("span", {}, quantity(low, data.unit), h("i", { class: "scale" }), quantity(high, data.unit)),
    h("span", {}, h("i", { class: "gap" }), "not measured"),
    h(
      "span",
      { class: "cell" },
      index !== null && [row === null && "highest: ", line.label, reading(data, line, index)],
    ),
  ];
}
