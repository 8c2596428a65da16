// Which charts a capture gets, and how each fetches its data.
import { get } from "../lib/api.js";
import { groupBy } from "../lib/dom.js";
import { duration } from "../lib/format.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/** @typedef {import("../lib/types.js").Series} Series */
/** @typedef {import("../charts/panel.js").PanelSpec} PanelSpec */
/** @typedef {{by: string, agg: string, filter: string}} Choices */

const MOST_LINES = 8;

/** @type {Record<string, string>} */
const AGG_WORDS = {
  sum: "sum of each",
  rate: "rate over each",
  mean: "mean of each",
  time_mean: "mean of each",
  min: "lowest of each",
  max: "highest of each",
  last: "last of each",
};

/** @param {Capture} capture @returns {number} the usual time between ticks, in seconds */
export function tickInterval(capture) {
  const kept = capture.duration - (capture.kept_from_ns ?? 0) / 1e9;
  return (capture.interval_ns ?? 0) / 1e9 || kept / Math.max(1, capture.ticks) || 1;
}

/**
 * @param {Series & {cpuid?: string}} series
 * @param {boolean} named whether the chart has several counters
 */
function lineLabel({ counter, cpu, device, cpuid }, named) {
  const place = [cpu !== null && `cpu${cpu}`, device, cpuid].filter(Boolean).join(" ");
  return named || !place ? `${counter} ${place}`.trim() : place;
}

/**
 * A recorder's ticks come just after whole intervals, so buckets that end on those would each
 * hold the tick before, and the first would look like a gap. These end between two ticks.
 * @param {Capture} capture
 * @param {import("../lib/api.js").Query} what
 * @param {import("../charts/plot.js").Range} range
 * @param {AbortSignal} signal
 * @returns {Promise<import("../lib/types.js").QueryAnswer>} with times as in range
 */
export async function queryBuckets(capture, what, { from, to }, signal) {
  const interval = (capture.interval_ns ?? 0) / 1e9;
  // No tick may come before the first bucket, as one at 0 in a CSV file would.
  const timed = ["record", "perf-stat"].includes(capture.source ?? "");
  const shift = timed && capture.duration >= interval ? interval / 2 : 0;
  /** @type {import("../lib/types.js").QueryAnswer} */
  const answer = await get(
    ["captures", capture.id, "query"],
    // Only without `from` does the first bucket hold a sample at 0.
    {
      ...what,
      from: from + shift > 0 ? (from + shift).toFixed(9) : null,
      to: (to + shift).toFixed(9),
    },
    signal,
  );
  return { ...answer, to, t: answer.t.map((end) => +(end - shift).toFixed(9)) };
}

/**
 * @param {Capture} capture
 * @param {import("../lib/api.js").Query} what
 * @param {string} remark
 * @returns {PanelSpec["fetch"]}
 */
export function fetcher(capture, what, remark = "") {
  return async (range, points, signal) => {
    const answer = await queryBuckets(capture, { ...what, points }, range, signal);
    const { step, series } = answer;
    const { agg = "", unit = null, kind = "" } = series[0] ?? {};
    const named = new Set(series.map(({ counter }) => counter)).size > 1;
    // A sum over the last, unfinished step would look like a drop.
    const unfinished =
      agg === "sum" &&
      step > 1.5 * tickInterval(capture) &&
      answer.t.length > 50 &&
      (answer.t.at(-1) ?? 0) - Math.min(answer.to, capture.duration) > step / 100;
    const t = unfinished ? answer.t.slice(0, -1) : answer.t;
    const method = `${kind === "metric" ? "over each" : AGG_WORDS[agg]} ${duration(step)}`;
    return {
      t,
      step,
      unit: agg === "rate" && !unit?.endsWith("/s") && unit !== "Hz" ? `${unit ?? ""}/s` : unit,
      note: [method, remark].filter(Boolean).join(" · "),
      lines: series.map((one) => ({
        label: lineLabel(one, named),
        values: one.values.slice(0, t.length),
        coverage: one.coverage,
      })),
    };
  };
}

/**
 * @param {Choices} choices
 * @param {number} lines that the chart would have
 */
function wantsHeat({ by }, lines) {
  return lines > 1 && (by === "heat" || (by === "cpu" && lines > MOST_LINES));
}

/**
 * @param {Capture} capture
 * @param {Series[]} series of one title and unit
 * @param {Choices} choices
 * @returns {PanelSpec}
 */
function counterPanel(capture, series, choices) {
  const [{ title, kind, counter }] = series;
  const counters = [...new Set(series.map((one) => one.counter))];
  // A level has no sum or rate.
  const agg = kind === "gauge" && ["sum", "rate"].includes(choices.agg) ? "" : choices.agg;
  const split = Boolean(choices.by) && series.length > counters.length;
  const remark = series.some(({ mode }) => mode === "user") ? "user space only" : "";
  return {
    title: split && title ? `${title}: ${counter}` : (title ?? counter),
    heat: split && wantsHeat(choices, series.length),
    fetch: fetcher(
      capture,
      { counter: counters, agg, by: split ? ["cpu", "device"] : null },
      remark,
    ),
  };
}

/**
 * Counters of one title share a chart if they share a scale. Split by CPU, each has its own.
 * @param {Capture} capture
 * @param {Choices} choices
 */
export function counterPanels(capture, choices) {
  const filter = choices.filter.toLowerCase();
  const wanted = capture.series.filter((s) =>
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
        counterPanel(capture, sharing.slice(i, i + MOST_LINES).flat(), choices),
      );
    });
  });
}

/**
 * @param {Capture} capture
 * @param {"metric" | "expr"} kind
 * @param {string} text a metric's name or a formula
 * @param {Choices} choices
 * @returns {PanelSpec}
 */
export function formulaPanel(capture, kind, text, choices) {
  const metric = kind === "metric" ? capture.metrics.find(({ name }) => name === text) : undefined;
  const cpus = new Set(capture.series.map(({ cpu }) => cpu).filter((cpu) => cpu !== null)).size;
  const by = choices.by && cpus > 1 ? "cpu" : null;
  return {
    title: metric?.title ?? text,
    heat: wantsHeat(choices, cpus),
    fetch: fetcher(capture, { [kind]: text, by }),
  };
}
