// Which charts a capture gets, and how each fetches its data.
import { querySteps } from "../charts/steps.js";
import { groupBy } from "../lib/dom.js";
import { timeText } from "../lib/format.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/** @typedef {import("../lib/types.js").Series} Series */
/** @typedef {import("../charts/panel.js").PanelSpec} PanelSpec */
/** @typedef {{by: string, agg: string, filter: string}} Choices */
/**
 * @typedef {object} Source
 * @property {Capture} capture whose series say which charts there are
 * @property {(what: import("../lib/api.js").Query, ...rest: Parameters<PanelSpec["fetch"]>)
 *   => ReturnType<PanelSpec["fetch"]>} fetch
 */

const MOST_LINES = 8;

/** @param {Capture} capture @returns {number} the usual time between ticks, in seconds */
export function tickInterval(capture) {
  const kept = capture.duration - (capture.kept_from_ns ?? 0) / 1e9;
  return (capture.interval_ns ?? 0) / 1e9 || kept / Math.max(1, capture.ticks) || 1;
}

/** @param {Capture} capture @returns {import("../charts/plot.js").Range} */
export function captureExtent(capture) {
  return { from: (capture.kept_from_ns ?? 0) / 1e9, to: capture.duration };
}

/**
 * Gives stored ticks where they fit the chart, and else equal steps that share their counts.
 * @param {Capture} capture
 * @param {(string | number)[]} route by default its own
 * @param {() => import("../charts/plot.js").Range} extentNow of the route's data
 * @returns {Source}
 */
export function captureSource(
  capture,
  route = ["captures", capture.id, "query"],
  extentNow = () => captureExtent(capture),
) {
  return {
    capture,
    async fetch(what, { from, to }, points, signal) {
      const [extent, interval] = [extentNow(), tickInterval(capture)];
      if (from > extent.to || to < extent.from)
        return { t: [], starts: [], unit: null, lines: [], note: "", urls: [] };
      const byTick = (Math.min(to, extent.to) - from) / interval <= points;
      // A tick is given only if it ends in the range, and the one at the edge ends after it.
      const end = byTick ? to + 2 * interval : to;
      const query = {
        ...what,
        // Only without `from` is a sample at 0 in the range.
        from: from > extent.from ? timeText(from) : null,
        to: end < extent.to ? timeText(end) : null,
        ...(byTick ? { step: "tick" } : { points, split: "true" }),
      };
      return querySteps(route, query, signal);
    },
  };
}

/**
 * @param {Choices} choices
 * @param {number} lines that the chart would have
 */
function shapeFor({ by }, lines) {
  return lines > 1 && (by === "heat" || (by === "cpu" && lines > MOST_LINES)) ? "heat" : "lines";
}

/**
 * @param {Source} source
 * @param {Series[]} series of one title and unit
 * @param {Choices} choices
 * @returns {PanelSpec}
 */
function counterPanel(source, series, choices) {
  const [{ title, kind, counter }] = series;
  const counters = [...new Set(series.map((one) => one.counter))];
  // A level has no sum or rate.
  const agg = kind === "gauge" && ["sum", "rate"].includes(choices.agg) ? "" : choices.agg;
  const split = Boolean(choices.by) && series.length > counters.length;
  const remark = series.some(({ mode }) => mode === "user") ? " · user space only" : "";
  const what = { counter: counters, agg, by: split ? ["cpu", "device"] : null };
  return {
    title: split && title ? `${title}: ${counter}` : (title ?? counter),
    shape: shapeFor(choices, split ? series.length : 1),
    fetch: async (...rest) => {
      const data = await source.fetch(what, ...rest);
      return { ...data, note: data.note + remark };
    },
  };
}

/**
 * Counters of one title share a chart if they share a scale. Split by CPU, each has its own.
 * @param {Source} source
 * @param {Choices} choices
 */
export function counterPanels(source, choices) {
  const filter = choices.filter.toLowerCase();
  const wanted = source.capture.series.filter((s) =>
    `${s.counter} ${s.title}`.toLowerCase().includes(filter),
  );
  const counters = [...groupBy(wanted, ({ counter }) => counter).values()];
  const titles = groupBy(counters, ([{ title, counter }]) => title ?? counter);
  return [...titles.values()].flatMap((titled) => {
    const charts = groupBy(titled, (series) => {
      const [{ counter, unit, kind, agg }] = series;
      if (choices.by && series.length > 1) return counter;
      return JSON.stringify([unit, kind, kind === "delta" && agg]);
    });
    return [...charts.values()].flatMap((sharing) => {
      const starts = sharing.map((_, i) => i).filter((i) => i % MOST_LINES === 0);
      return starts.map((i) =>
        counterPanel(source, sharing.slice(i, i + MOST_LINES).flat(), choices),
      );
    });
  });
}

/**
 * @param {Source} source
 * @param {"metric" | "expr"} kind
 * @param {string} text a metric's name or a formula
 * @param {Choices} choices
 * @returns {PanelSpec}
 */
export function formulaPanel({ capture, fetch }, kind, text, choices) {
  const metric = kind === "metric" ? capture.metrics.find(({ name }) => name === text) : undefined;
  const cpus = new Set(capture.series.map(({ cpu }) => cpu).filter((cpu) => cpu !== null)).size;
  const by = choices.by && cpus > 1 ? "cpu" : null;
  return {
    title: metric?.title ?? text,
    shape: shapeFor(choices, cpus),
    fetch: (...rest) => fetch({ [kind]: text, by }, ...rest),
  };
}
