// Two captures, or two names' runs: each counter's change, and one counter over time in both.
import { timelineControls } from "../charts/controls.js";
import { Panel } from "../charts/panel.js";
import { overlaid } from "../charts/steps.js";
import { Timeline } from "../charts/timeline.js";
import { get, newestOnly } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { quantity, signedPercent, spreadPercent } from "../lib/format.js";
import { query, queryKey, setQuery } from "../lib/router.js";
import { emptyState, load } from "../lib/states.js";
import { badge, notes, pageHeading, queryMenu, table } from "../lib/widgets.js";
import { captureExtent, captureSource, tickInterval } from "./capture-panels.js";
import { noCaptures } from "./captures.js";
import { profileSection } from "./profile.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/**
 * @typedef {object} Side
 * @property {number | null} value
 * @property {number | null} stddev
 * @property {number | null} coverage
 * @property {boolean} [estimate]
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
 * @property {number | null} change
 * @property {number | null} percent
 * @property {number | null} percent_low
 * @property {number | null} percent_high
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

/**
 * @param {Change} change
 * @param {"a" | "b"} name
 */
function sideCell(change, name) {
  const { kind, [name]: side } = change;
  const { value = null, stddev = null, unit = null } = side ?? {};
  const spread = spreadPercent(value, stddev);
  return [
    quantity(value, kind === "metric" ? null : unit),
    spread ? h("span", { class: "muted spread" }, " ", spread) : null,
  ];
}

/** @param {Change} change in the words of `pmudb compare` */
function verdictCell({ a, b, change, verdict, significant, reason }) {
  const coverage = Math.min(a?.coverage ?? 1, b?.coverage ?? 1);
  return [
    verdict !== "single runs" &&
      badge(significant ? `${verdict}, beyond the noise` : verdict, significant ? "warn" : ""),
    [
      reason,
      (a?.estimate || b?.estimate) && "estimate",
      coverage < 0.99 && change !== null && `(${Math.floor(coverage * 100)}% covered)`,
    ].map((words) => words && ` ${words}`),
  ].flat();
}

/** @param {Change} change */
function changeBar({ percent }) {
  const bar = h("i", { class: (percent ?? 0) < 0 ? "down" : "up" });
  bar.style.width = `${Math.min(100, Math.abs(percent ?? 0)) / 2}%`;
  return h("span", { class: "change-bar" }, bar);
}

/**
 * @param {Change[]} changes
 * @param {(change: Change) => import("../lib/dom.js").Child} name
 */
function changeTable(changes, name) {
  /** @param {Change} c */
  const change = (c) => quantity(c.change, c.kind === "metric" ? null : c.unit);
  /** @param {Change} c */
  const interval = (c) =>
    c.percent_low === null
      ? "–"
      : `${signedPercent(c.percent_low)} to ${signedPercent(c.percent_high)}`;
  return table(
    [
      { heading: "Name", cell: name, class: "name" },
      { heading: "A", cell: (c) => sideCell(c, "a"), class: "number side" },
      { heading: "B", cell: (c) => sideCell(c, "b"), class: "number side" },
      { heading: "Change", cell: change, class: "number" },
      { heading: "%", cell: (c) => signedPercent(c.percent), class: "number" },
      ...(changes.some((c) => c.percent_low !== null)
        ? [{ heading: "Interval", cell: interval, class: "number" }]
        : []),
      { heading: "", cell: changeBar, class: "roomy" },
      { heading: "Verdict", cell: verdictCell, class: "verdict" },
    ],
    changes,
    "blocks",
  );
}

/**
 * One counter in both captures, each from its own start.
 * @param {Capture[]} pair
 * @param {string[]} counters as each of them names it
 * @param {string | null} kind
 * @returns {import("../charts/panel.js").PanelSpec["fetch"]}
 */
function overlay(pair, counters, kind) {
  const agg = kind === "gauge" ? "time_mean" : "rate";
  const labels = pair.map(({ name, id }, i) => `${"AB"[i]}: ${name} (capture ${id})`);
  return async (...rest) => {
    const charts = pair.map((one, i) =>
      captureSource(one).fetch({ counter: counters[i], agg }, ...rest),
    );
    return overlaid(await Promise.all(charts), labels);
  };
}

/**
 * @param {Capture[]} pair
 * @param {Change & {event?: string}} change
 * @param {Timeline} timeline
 * @param {AbortSignal} signal
 */
function chart(pair, change, timeline, signal) {
  const counters = pair.map(
    ({ series }) =>
      (
        series.find((s) => s.counter === change.counter) ??
        series.find((s) => s.event === change.event)
      )?.counter ?? change.name,
  );
  const fetch = overlay(pair, counters, change.kind);
  const panel = new Panel({ title: change.name, shape: "lines", fetch }, timeline, signal);
  return [timelineControls(timeline), panel.element];
}

/** @param {Capture[]} pair */
function sharedTimeline(pair) {
  const [a, b] = pair.map(captureExtent);
  const extent = { from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) };
  return new Timeline(extent, Math.max(...pair.map(tickInterval)));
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
  /** @type {{name: string, captures: number[]}[]} */
  const sides = [answer.a, answer.b];
  /** @type {Capture[]} the newest run of each side that the comparison counts */
  const pair = await Promise.all(
    sides.map(({ captures }) => get(["captures", Math.max(...captures)], {}, signal)),
  );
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
      : [change.name, change.cpuid && ` (${change.cpuid})`];
  const described = sides.map(({ name, captures: [first, ...more] }, i) =>
    h(
      "span",
      {},
      // Two commits of one benchmark differ only in their labels.
      `${"AB"[i]}: ${[a, b][i].startsWith(`${name}@`) ? [a, b][i] : name}, `,
      more.length > 0 ? `the mean of ${more.length + 1} runs` : `capture ${first}`,
    ),
  );
  const timeline = sharedTimeline(pair);
  const profile = profileSection(pair[1], pair[0], timeline, signal);
  const plot = charted ? chart(pair, charted, timeline, signal) : [];
  const update = () => {
    timeline.update();
    profile?.update();
  };
  addEventListener("hashchange", update, { signal });
  update();
  return [
    h("p", { class: "facts" }, described),
    ...notes(answer.notes),
    ...plot,
    changeTable([answer.duration, ...answer.counters, ...answer.metrics], chooser),
    h(
      "p",
      { class: "muted hint" },
      sides.some(({ captures }) => captures.length > 1)
        ? "± is the standard deviation of the runs. An interval has at least 95% confidence. Charts have the newest run of each side."
        : "One run a side has no spread to judge by; see pmudb bench.",
    ),
    profile?.element,
  ];
}

/** @type {import("../lib/router.js").View} */
export async function compareView({ root, signal, setTitle }) {
  const { captures } = await get(["captures"], {}, signal);
  const choices = sideChoices(captures);
  const menus = [
    queryMenu("A", "a", choices, ["from", "to", "frame"]),
    queryMenu("B", "b", choices, ["from", "to", "frame"]),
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
    const wanted = queryKey("a", "b", "agg", "chart");
    if (wanted === shown || captures.length === 0) return;
    shown = wanted;
    menus.forEach(({ sync }) => sync());
    const ending = nextSignal();
    load(result, ending, () => comparison(ending));
  };
}
