// Two captures, or two names' runs: each counter's change, and one counter over time in both.
import { timelineControls } from "../charts/controls.js";
import { Panel } from "../charts/panel.js";
import { LOW_COVERAGE } from "../charts/plot.js";
import { Timeline } from "../charts/timeline.js";
import { get, newestOnly } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { axisQuantity, count, duration, quantity } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";
import { emptyState, load } from "../lib/states.js";
import { badge, pageHeading, queryMenu, table } from "../lib/widgets.js";
import { queryBuckets, tickInterval } from "./capture-panels.js";
import { noCaptures } from "./captures.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/**
 * @typedef {object} Side
 * @property {number | null} value
 * @property {number | null} stddev
 * @property {number | null} coverage
 * @property {string | null} unit
 */
/**
 * @typedef {object} Change
 * @property {string} name
 * @property {string} [counter]
 * @property {string | null} kind
 * @property {string | null} cpuid
 * @property {Side | null} a
 * @property {Side | null} b
 * @property {string | null} unit
 * @property {number | null} percent
 * @property {boolean | null} significant
 * @property {string} verdict
 * @property {string | null} reason
 */

/** @param {Capture[]} captures @returns {[string, string][]} */
function sideChoices(captures) {
  const series = [...groupBy(captures, ({ name }) => name)].filter(([, runs]) => runs.length > 1);
  return /** @type {[string, string][]} */ ([
    ["", "Choose…"],
    ...series.map(([name, runs]) => [name, `${name} (all ${runs.length} runs)`]),
    ...captures.map(({ id, name }) => [String(id), `${id}: ${name}`]),
  ]);
}

/** @param {Side | null} side */
function sideCell(side) {
  if (!side) return "–";
  const coverage = side.coverage ?? 1;
  const partial =
    coverage < LOW_COVERAGE &&
    h("div", {}, badge(`${Math.floor(coverage * 100)}% measured`, "warn"));
  const spread = side.stddev !== null && ` ± ${axisQuantity(side.stddev, side.unit, 2)}`;
  return [quantity(side.value, side.unit), h("span", { class: "muted" }, spread), partial];
}

/** @param {Change} change */
function changeBar({ percent }) {
  const bar = h("i", { class: (percent ?? 0) < 0 ? "down" : "up" });
  bar.style.width = `${Math.min(100, Math.abs(percent ?? 0)) / 2}%`;
  return h("span", { class: "change-bar" }, bar);
}

/**
 * @param {string} heading
 * @param {Change[]} changes
 * @param {(change: Change) => import("../lib/dom.js").Child} name
 */
function changeTable(heading, changes, name) {
  /** @param {Change} change */
  const percent = ({ percent: p }) => (p === null ? "–" : `${p > 0 ? "+" : ""}${p.toFixed(1)}%`);
  return (
    changes.length > 0 &&
    table(
      [
        { heading, cell: name, class: "name" },
        { heading: "A", cell: (c) => sideCell(c.a), class: "number side" },
        { heading: "B", cell: (c) => sideCell(c.b), class: "number side" },
        { heading: "Change", cell: percent, class: "number" },
        { heading: "", cell: changeBar },
        {
          heading: "Verdict",
          class: "verdict",
          cell: (c) => [badge(c.verdict, c.significant ? "warn" : ""), " ", c.reason],
        },
      ],
      changes,
    )
  );
}

/**
 * The same buckets of one counter in both captures, each from its own start.
 * @param {Capture[]} pair
 * @param {string[]} counters as each of them names it
 * @param {number} interval the longer of theirs
 * @returns {import("../charts/panel.js").PanelSpec["fetch"]}
 */
function overlay(pair, counters, interval) {
  return async (range, points, signal) => {
    const step = Math.ceil((range.to - range.from) / points / interval) * interval;
    const gauge = pair[0].series.some((s) => s.counter === counters[0] && s.kind === "gauge");
    const how = { agg: gauge ? "mean" : "rate", step: step.toFixed(9) };
    const answers = await Promise.all(
      pair.map((capture, i) =>
        queryBuckets(capture, { counter: counters[i], ...how }, range, signal),
      ),
    );
    const unit = answers[0].series[0].unit ?? "";
    return {
      t: answers[0].t,
      step,
      unit: gauge || unit.endsWith("/s") ? unit : `${unit}/s`,
      note: `${gauge ? "mean of" : "rate over"} each ${duration(step)}`,
      lines: answers.map(({ series }, i) => ({
        ...series[0],
        label: `${"AB"[i]}: ${pair[i].name} (capture ${pair[i].id})`,
      })),
    };
  };
}

/**
 * @param {Capture[]} pair
 * @param {Change & {event?: string}} change
 * @param {AbortSignal} signal
 */
function chart(pair, change, signal) {
  const counters = pair.map(
    ({ series }) =>
      (
        series.find((s) => s.counter === change.counter) ??
        series.find((s) => s.event === change.event)
      )?.counter ?? change.name,
  );
  const interval = Math.max(...pair.map(tickInterval));
  const timeline = new Timeline(
    { from: 0, to: Math.max(...pair.map((c) => c.duration)) },
    interval,
  );
  const spec = { title: change.name, heat: false, fetch: overlay(pair, counters, interval) };
  const parts = [timelineControls(timeline), new Panel(spec, timeline, signal).element];
  addEventListener("hashchange", () => timeline.update(), { signal });
  timeline.update();
  return parts;
}

/** @param {AbortSignal} signal */
async function comparison(signal) {
  const [a, b, agg, wanted] = ["a", "b", "agg", "chart"].map((name) => query().get(name));
  if (!a || !b) {
    return emptyState(
      "Choose two captures.",
      "A name with several runs (pmudb record --repeat) also shows their spread.",
    );
  }
  const answer = await get(["captures", a, "compare", b], { agg }, signal);
  /** @type {Capture[]} */
  const pair = await Promise.all([a, b].map((side) => get(["captures", side], {}, signal)));
  /** @type {Change[]} */
  const shared = answer.counters.filter((/** @type {Change} */ c) => c.percent !== null);
  const charted = shared.find(({ name }) => name === wanted) ?? shared[0];
  /** @param {Change} change */
  const chooser = (change) =>
    shared.includes(change)
      ? h(
          "button",
          {
            class: "link",
            "aria-pressed": String(change === charted),
            title: "Chart this counter",
            click: () => setQuery({ chart: change.name }),
          },
          change.name,
        )
      : change.name;
  const runs = [answer.a, answer.b].map(({ captures }) => count(captures.length, "run"));
  return [
    h("p", { class: "muted" }, `A: ${answer.a.name}, ${runs[0]}. B: ${answer.b.name}, ${runs[1]}.`),
    ...answer.notes.map((/** @type {string} */ note) => h("p", { class: "note" }, note)),
    ...(charted ? chart(pair, charted, signal) : []),
    changeTable("Counter", [answer.duration, ...answer.counters], chooser),
    changeTable("Metric", answer.metrics, (c) => [c.name, c.cpuid && ` (${c.cpuid})`]),
  ];
}

/** @type {import("../lib/router.js").View} */
export async function compareView({ root, signal, setTitle }) {
  const { captures } = await get(["captures"], {}, signal);
  const choices = sideChoices(captures);
  const menus = [
    queryMenu("A", "a", choices),
    queryMenu("B", "b", choices),
    queryMenu("Counts as", "agg", [
      ["", "Totals"],
      ["rate", "Per second"],
    ]),
  ];
  const result = h("div", { class: "stack" }, noCaptures());
  const nextSignal = newestOnly(signal);
  let shown = "";

  setTitle("Compare captures");
  fill(
    root,
    pageHeading("Compare captures", null),
    h(
      "div",
      { class: "toolbar" },
      menus.map(({ element }) => element),
    ),
    result,
  );
  return () => {
    const wanted = JSON.stringify(["a", "b", "agg", "chart"].map((name) => query().get(name)));
    if (wanted === shown || captures.length === 0) return;
    shown = wanted;
    menus.forEach(({ sync }) => sync());
    const ending = nextSignal();
    load(result, ending, () => comparison(ending));
  };
}
