// A line chart, drawn by dygraphs. The cursor and zoom are the panel's, so all plots share them.
import { fill, h } from "../lib/dom.js";
import { axisQuantity } from "../lib/format.js";
import { colour } from "../lib/theme.js";
import { AXIS_WIDTH, RIGHT_GAP, lineColour, timeTicks, valueSpan } from "./plot.js";

/** @typedef {import("dygraphs").default} Graph */

const HEADROOM = 0.16; // for the marks' labels

const MISSING =
  "This pmudb was built without dygraphs, which draws its line charts. " +
  "Install libjs-dygraphs and run make again, or run make DYGRAPHS=FOLDER with a folder that holds dygraph.min.js.";

/** @type {typeof import("dygraphs").default | undefined} set by a classic script, since it is no module */
const Dygraph = Reflect.get(window, "Dygraph");

// Its legend writes HTML with inline styles, which the page's policy forbids. We have our own.
const { PLUGINS, Plugins } = /** @type {any} */ (Dygraph ?? {});
PLUGINS?.splice(PLUGINS.indexOf(Plugins.Legend), 1);

/**
 * A value holds for the step that ends at its time, so each is drawn from its step's start.
 * @param {import("./plot.js").PlotData} data
 */
function stepRows({ starts, t, lines, unfinished }) {
  const nothing = lines.map(() => null);
  const rows = t.flatMap((end, i) => {
    // A line down to the sum of half a step would look like a drop.
    const apart = starts[i + 1] !== end || (unfinished && i === t.length - 2);
    const row = [starts[i], ...lines.map((line) => line.values[i])];
    return apart ? [row, [end, ...nothing]] : [row];
  });
  return rows.length > 0 ? rows : [[0, ...nothing]];
}

/**
 * The upper edge of each line when they are piled up. The last is the whole, and lies behind them.
 * @param {import("./plot.js").PlotData} data
 * @returns {import("./plot.js").PlotData}
 */
function piled(data) {
  const edge = data.t.map(() => 0);
  const parts = data.lines.slice(0, -1).map((line) => ({
    ...line,
    values: line.values.map((value, i) => (value === null ? null : (edge[i] += value))),
  }));
  return { ...data, lines: [...parts, ...data.lines.slice(-1)] };
}

/**
 * @param {HTMLElement} element
 * @param {boolean} stacked
 * @returns {import("./plot.js").Plot}
 */
export function linePlot(element, stacked) {
  /** @type {Graph | undefined} */
  let graph;

  return {
    draw(given, range) {
      if (!Dygraph) {
        fill(element, h("p", { class: "muted" }, MISSING));
        return;
      }
      const data = stacked ? piled(given) : given;
      const rows = /** @type {number[][]} */ (stepRows(data));
      const { low, high } = valueSpan(data);
      /** @type {any} the published types lack several options of version 2 */
      const options = {
        // Real names stay out of dygraphs, which would put them into HTML.
        labels: ["t", ...data.lines.map((_, i) => `line ${i}`)],
        colors: data.lines.map((_, i) => lineColour(data, i)),
        dateWindow: [range.from, range.to],
        valueRange: [low, high + (high - low) * HEADROOM || 1],
        stepPlot: true,
        strokeWidth: stacked ? 0 : 1.5,
        fillGraph: stacked,
        fillAlpha: 1,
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
            ticker: (from, to, pixels) => timeTicks({ ...range, from, to }, pixels),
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
