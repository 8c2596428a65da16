// A line chart, drawn by dygraphs. The cursor and zoom are the panel's, so all plots share them.
import { axisQuantity } from "../lib/format.js";
import { colour } from "../lib/theme.js";
import { AXIS_WIDTH, RIGHT_GAP, drawAnnotations, lineColour, timeTicks } from "./plot.js";

/** @typedef {import("dygraphs").default} Graph */

/** @type {typeof import("dygraphs").default} set by a classic script, since it is no module */
const Dygraph = Reflect.get(window, "Dygraph");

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
    draw(data, range, marks) {
      const rows = /** @type {number[][]} */ (stepRows(data));
      const flat = data.lines.every((line) => line.values.every((value) => !value));
      /** @type {any} the published types lack several options of version 2 */
      const options = {
        // Real names stay out of dygraphs, which would put them into HTML.
        labels: ["t", ...data.lines.map((_, i) => `line ${i}`)],
        colors: data.lines.map((_, i) => lineColour(i)),
        dateWindow: [range.from, range.to],
        valueRange: flat ? [0, 1] : null,
        includeZero: true,
        stepPlot: true,
        fillGraph: data.lines.length === 1,
        fillAlpha: 0.12,
        strokeWidth: 1.4,
        pointSize: 0.7,
        legend: "never",
        showLabelsOnHighlight: false,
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
            pixelsPerLabel: 26,
            /** @param {number} value */
            axisLabelFormatter: (value) => axisQuantity(value, data.unit),
          },
        },
        /** @type {(canvas: CanvasRenderingContext2D, area: import("./plot.js").Area) => void} */
        underlayCallback: (canvas, area) => drawAnnotations(canvas, area, data, range, marks),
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
