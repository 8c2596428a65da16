// A query's answer as steps to draw. No value is changed here.
import { apiUrl, getUrl } from "../lib/api.js";
import { duration } from "../lib/format.js";
import { stepAt } from "./plot.js";

/** @typedef {import("../lib/types.js").QueryAnswer} QueryAnswer */
/** @typedef {import("./panel.js").PanelData} PanelData */

/** Times that jitter around a fixed interval leave slivers of this share, which are no holes. */
const SLIVER = 0.1;

/** @type {Record<string, string | undefined>} */
const AGG_WORDS = {
  sum: "sum of each",
  rate: "per second, over each",
  mean: "mean of each",
  time_mean: "mean of each",
  min: "lowest of each",
  max: "highest of each",
  last: "last of each",
};

/**
 * @param {QueryAnswer["series"][0]} series
 * @param {boolean} named whether the chart has several counters
 */
function lineLabel({ counter, cpu, device, cpuid }, named) {
  const place = [cpu !== null && `cpu${cpu}`, device, cpuid].filter(Boolean).join(" ");
  return named || !place ? `${counter} ${place}`.trim() : place;
}

/** @param {QueryAnswer} answer */
function stepStarts({ t, dt, step }) {
  return t.map((end, i) => {
    const length = dt?.[i] ?? step ?? 0;
    return i > 0 && end - length - t[i - 1] <= length * SLIVER ? t[i - 1] : end - length;
  });
}

/**
 * @param {(string | number)[]} route
 * @param {import("../lib/api.js").Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<PanelData>}
 */
export async function querySteps(route, query, signal) {
  const url = apiUrl(route, query);
  /** @type {QueryAnswer} */
  const answer = await getUrl(url, signal);
  const { t, step, series } = answer;
  const { agg = "", unit = null, kind = "" } = series[0] ?? {};
  const named = new Set(series.map(({ counter }) => counter)).size > 1;
  const method = (kind !== "metric" && AGG_WORDS[agg]) || "over each";
  return {
    t,
    starts: stepStarts(answer),
    unfinished: agg === "sum" && step !== null && (t.at(-1) ?? 0) - answer.to > step / 100,
    unit: agg === "rate" && !unit?.endsWith("/s") && unit !== "Hz" ? `${unit ?? ""}/s` : unit,
    note: step
      ? `${method} ${duration(step)}`
      : `${agg === "rate" ? "per second, over " : ""}each tick`,
    lines: series.map((one) => ({ ...one, label: lineLabel(one, named) })),
    urls: [url],
    notes: answer.notes,
  };
}

/**
 * The first lines of several charts in one, which has a step wherever any of them has.
 * @param {PanelData[]} charts
 * @param {string[]} labels
 * @returns {PanelData}
 */
export function overlaid(charts, labels) {
  const edges = [...new Set(charts.flatMap(({ starts, t }) => [...starts, ...t]))];
  const [first, ...t] = edges.sort((a, b) => a - b);
  const starts = [first, ...t].slice(0, t.length);
  return {
    t,
    starts,
    unit: charts.find(({ lines }) => lines.length > 0)?.unit ?? null,
    note: [...new Set(charts.map(({ note }) => note))].filter(Boolean).join("; "),
    urls: charts.flatMap(({ urls }) => urls),
    lines: charts.map((chart, side) => {
      const steps = t.map((end, i) => stepAt(chart, (starts[i] + end) / 2));
      const { values = [], coverage = [] } = chart.lines[0] ?? {};
      return {
        label: labels[side],
        values: steps.map((i) => values[i] ?? null),
        coverage: steps.map((i) => (i < 0 ? 0 : (coverage[i] ?? 1))),
      };
    }),
  };
}
