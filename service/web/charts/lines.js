// A line chart, drawn by dygraphs. The cursor and zoom are the panel's, so all plots share them.
import { axisQuantity } from "../lib/format.js";
import { colour } from "../lib/theme.js";
import { AXIS_WIDTH, RIGHT_GAP, lineColour, timeTicks, valueSpan } from "./plot.js";

/** @typedef {import("dygraphs").default} Graph */

const HEADROOM = 0.16; // for the marks' labels

/** @type {typeof import("dygraphs").default} set by a classic script, since it is no module */
const Dygraph = Reflect.get(window, "Dygraph");

// Its legend writes HTML with inline styles, which the page's policy forbids. We have our own.
const { PLUGINS, Plugins } = /** @type {any} */ (Dygraph);
PLUGINS.splice(PLUGINS.indexOf(Plugins.Legend), 1);

/**
 * A value holds for the bucket that ends at its time, so each is drawn from its bucket's start.
 * @param {import("./plot.js").PlotData} data
 */
function stepRows({ t, step, lines }) {
  const rows = t.map((end, i) => [end - step, ...lines.map((line) => line.values[i])]);
  const last = rows.at(-1);
  return last ? [...rows, [t[t.length - 1], ...last.slice(1)]] : [[0, ...lines.map(() => null)]];
}

/**
 * @param {HTMLElement} element
 * @returns {import("./plot.js").Plot}
 */
export function linePlot(element) {
  /** @type {Graph | undefined} */
  let graph;

  return {
    draw(data, range) {
      const rows = /** @type {number[][]} */ (stepRows(data));
      const { low, high } = valueSpan(data);
      /** @type {any} the published types lack several options of version 2 */
      const options = {
        // Real names stay out of dygraphs, which would put them into HTML.
        labels: ["t", ...data.lines.map((_, i) => `line ${i}`)],
        colors: data.lines.map((_, i) => lineColour(i)),
        dateWindow: [range.from, range.to],
        valueRange: [low, high + (high - low) * HEADROOM || 1],
        stepPlot: true,
        strokeWidth: 1.5,
        pointSize: 0.7,
        highlightCircleSize: 0,
        interactionModel: {},
        rightGap: RIGHT_GAP,
        yRangePad: 3,
        axisLabelFontSize: 11,
        axisLineColor: colour("border"),
        gridLineColor: colour("grid"),
        gridLineWidth: 1,
        labelsKMG2: /^B(\/s)?$/.test(data.unit ?? ""),
        axes: {
          x: {
            axisLabelWidth: 84,
            /** @type {(from: number, to: number, pixels: number) => unknown} */
            ticker: (from, to, pixels) => timeTicks({ from, to }, pixels),
          },
          y: {
            axisLabelWidth: AXIS_WIDTH - 6,
            pixelsPerLabel: 22,
            /** @param {number} value */
            axisLabelFormatter: (value) => axisQuantity(value, data.unit),
          },
        },
      };
      if (graph) {
        graph.updateOptions({ ...options, file: rows });
        graph.resize();
      } else {
        graph = new Dygraph(element, rows, options);
      }
    },
    area: () => graph?.getArea() ?? { x: 0, y: 0, w: 1, h: 1 },
    destroy() {
      graph?.destroy();
      graph = undefined;
    },
  };
}
