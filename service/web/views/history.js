// One benchmark over the values of a label, such as commits.
import { pointChart } from "../charts/points.js";
import { apiUrl, get, getUrl, newestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, exact, localTime, quantity, signedPercent, spreadPercent } from "../lib/format.js";
import { link, query } from "../lib/router.js";
import { load } from "../lib/states.js";
import { badge, curlLines, notes, pageHeading, queryMenu, table } from "../lib/widgets.js";

/**
 * @typedef {{mean: number | null, stddev: number | null, unit: string | null, changed: boolean,
 *   percent: number | null}} Figure
 */
/**
 * @typedef {object} Row
 * @property {string} label
 * @property {string} reference
 * @property {number} runs
 * @property {string} started_at
 * @property {Figure} duration
 * @property {Record<string, Figure>} counters
 * @property {Record<string, Figure>} metrics
 */

/** @param {Row} row @returns {Record<string, Figure | undefined>} */
function figures({ duration, counters, metrics }) {
  return { ...metrics, ...counters, duration };
}

/**
 * @param {Row[]} rows
 * @param {string} key the label's
 * @param {number} pixels
 */
function chartAndTable(rows, key, pixels) {
  const name = query().get("chart") ?? "duration";
  const names = new Set(["duration", ...rows.flatMap((row) => Object.keys(figures(row)).sort())]);
  const points = rows.map((row, i) => {
    const {
      mean = null,
      stddev = null,
      unit = null,
      changed = false,
      percent = null,
    } = figures(row)[name] ?? {};
    // The first has nothing before it, and is compared with the next.
    const [a, b] = rows.slice(Math.max(0, i - 1)).map(({ reference }) => reference);
    const step = changed && `changed, ${signedPercent(percent)}`;
    const text = [
      `${row.label}: ${mean === null ? "not measured" : exact(mean, unit)} ${spreadPercent(mean, stddev)}`.trim(),
      count(row.runs, "run"),
      step,
    ];
    return {
      row,
      unit,
      step,
      label: row.label,
      value: mean,
      spread: stddev,
      flagged: changed,
      text: text.filter(Boolean).join(", "),
      href: link(["compare"], { a, b, chart: query().get("chart") }),
    };
  });
  /** @param {Row} row */
  const others = (row) =>
    Object.entries(figures(row)).filter(([other, figure]) => other !== name && figure?.changed);
  const list = table(
    [
      { heading: key, cell: (p) => h("a", { href: p.href }, p.label), class: "name" },
      { heading: "Started", cell: (p) => localTime(p.row.started_at), class: "nowrap roomy" },
      { heading: "Runs", cell: (p) => p.row.runs, class: "number" },
      {
        heading: name,
        class: "number",
        cell: (p) => [
          quantity(p.value, p.unit),
          " ",
          h("span", { class: "muted spread" }, spreadPercent(p.value, p.spread)),
        ],
      },
      {
        heading: "Step",
        class: "wide",
        cell: (p) => [
          p.step && badge(p.step, "warn"),
          ...others(p.row).map(([other, figure]) =>
            badge(`${other} ${signedPercent(figure?.percent ?? null)}`),
          ),
        ],
      },
    ],
    [...points].reverse(),
    "blocks",
  );
  return [
    h(
      "div",
      { class: "toolbar" },
      queryMenu(
        "Chart",
        "chart",
        [...names].map((one) => [one, one]),
      ).element,
    ),
    pointChart(points, points.find(({ unit }) => unit)?.unit ?? null, pixels),
    list,
    h(
      "p",
      { class: "muted hint" },
      "± and the bars are the standard deviation of the runs. A larger, orange point is a step beyond the noise.",
    ),
  ];
}

/** @type {import("../lib/router.js").View} */
export async function historyView({ root, argument, signal, setTitle }) {
  const { labels } = await get(["captures", argument], {}, signal);
  const keys = Object.keys(labels).sort((a, b) => Number(b === "commit") - Number(a === "commit"));
  const by = queryMenu(
    "By label",
    "by",
    (keys.length > 0 ? keys : ["commit"]).map((key) => [key, key]),
  );
  const result = h("div", { class: "stack" });
  const nextSignal = newestOnly(signal);

  setTitle(`History of ${argument}`);
  fill(root, pageHeading([argument, h("small", {}, "history")], null, by.element), result);
  return () => {
    const ending = nextSignal();
    const url = apiUrl(["history", argument], { by_label: query().get("by") ?? keys[0] });
    by.sync();
    load(result, ending, async () => {
      const answer = await getUrl(url, ending);
      return [
        ...notes(answer.notes),
        ...chartAndTable(answer.rows, answer.by_label, root.clientWidth),
        ...curlLines([url]),
      ];
    });
  };
}
