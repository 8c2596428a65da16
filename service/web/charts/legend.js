// A panel's key, with the values under the cursor.
import { h } from "../lib/dom.js";
import { quantity } from "../lib/format.js";
import { lineColour, valueSpan } from "./plot.js";

/**
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Line} line
 * @param {number} index of the bucket, or -1
 */
function reading({ unit }, line, index) {
  if (index < 0) return h("b"); // keeps its place, so the legend does not jump
  const value = line.values[index];
  const coverage = line.coverage?.[index] ?? 1;
  // A step may also fall between two ticks, or divide by zero.
  if (value == null) return h("b", { class: "muted" }, coverage ? "no value" : "not measured");
  return h(
    "b",
    {},
    quantity(value, unit),
    coverage < 1 && h("span", { class: "estimate" }, ` (${Math.floor(coverage * 100)}% measured)`),
  );
}

/**
 * @param {import("./plot.js").PlotData} data
 * @param {number} index
 */
export function lineLegend(data, index) {
  return data.lines.map((line, i) => {
    const swatch = h("i");
    swatch.style.background = lineColour(i);
    return h("span", {}, swatch, line.label, reading(data, line, index));
  });
}

/**
 * @param {import("./plot.js").PlotData} data
 * @param {number} index
 * @param {number | null} row under the pointer; else the highest is shown
 */
export function heatLegend(data, index, row) {
  const { low, high } = valueSpan(data);
  /** @param {import("./plot.js").Line} line */
  const level = (line) => line.values[index] ?? -Infinity;
  const line = data.lines[row ?? -1] ?? data.lines.reduce((a, b) => (level(b) > level(a) ? b : a));
  return [
    h("span", {}, quantity(low, data.unit), h("i", { class: "scale" }), quantity(high, data.unit)),
    index >= 0 &&
      h("span", {}, row === null && "highest: ", line.label, reading(data, line, index)),
  ];
}
