// One capture: stacked charts over a shared timeline.
import { timelineControls } from "../charts/controls.js";
import { Panel } from "../charts/panel.js";
import { Timeline } from "../charts/timeline.js";
import { apiUrl, download, get, hasToken, newestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, localTime } from "../lib/format.js";
import { link, query, setQuery } from "../lib/router.js";
import { emptyState, errorState } from "../lib/states.js";
import { pageHeading, queryBox, queryMenu } from "../lib/widgets.js";
import { followLive } from "./capture-live.js";
import { counterPanels, formulaPanel, tickInterval } from "./capture-panels.js";
import { stateBadge } from "./captures.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

const METRICS_AT_FIRST = 3;
const NO_METRIC = "-"; // in the address, once the user has removed them all

/** @param {Capture} capture */
function facts(capture) {
  return [
    stateBadge(capture.state),
    h("span", {}, localTime(capture.started_at)),
    h("span", {}, `${duration(capture.duration)}, every ${duration(tickInterval(capture))}`),
    capture.host && h("span", {}, capture.host),
    capture.command
      ? h("code", {}, capture.command)
      : capture.scope && h("span", {}, capture.scope),
  ];
}

/** @param {Capture} capture */
function actions(capture) {
  const problem = h("span");
  const url = apiUrl(["captures", capture.id, "export"], { format: "csv" });
  const save = () =>
    download(url, `capture-${capture.id}.csv`).catch((error) => fill(problem, errorState(error)));
  const sql = `SELECT counter, cpu, device, total, min, max, unit\nFROM totals\nWHERE capture = ${
    capture.id
  }`;
  return [
    problem,
    h("a", { class: "button", href: link(["compare"], { b: capture.id }) }, "Compare"),
    h("a", { class: "button", href: link(["sql"], { q: sql }) }, "SQL"),
    // A link streams to disk however large the capture is, but cannot carry a token.
    hasToken()
      ? h("button", { click: save }, "Download CSV")
      : h("a", { class: "button", href: url, download: true }, "Download CSV"),
  ];
}

/** @param {Capture} capture */
function chosenMetrics(capture) {
  const all = [...new Set(capture.metrics.map(({ name }) => name))];
  const chosen = query().has("metric") ? query().getAll("metric") : all.slice(0, METRICS_AT_FIRST);
  return chosen.filter((name) => name !== NO_METRIC);
}

/** @param {Capture} capture */
function formulaForm(capture) {
  const names = capture.metrics.map(({ name }) => name);
  const example = capture.counters.length > 0 ? `"${capture.counters[0]}" / duration` : "";
  const input = h("input", {
    name: "formula",
    list: "metric-names",
    required: true,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": "A metric or a formula",
    placeholder: "Metric or formula",
    title: example,
  });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (names.includes(text)) setQuery({ metric: [...new Set([...chosenMetrics(capture), text])] });
    else setQuery({ expr: [...new Set([...query().getAll("expr"), text])] });
  };
  return h(
    "form",
    { class: "joined", submit },
    input,
    h("button", {}, "Add"),
    h(
      "datalist",
      { id: "metric-names" },
      capture.metrics.map(({ name, title }) => h("option", { value: name }, title)),
    ),
  );
}

/** @param {Capture} capture @returns {import("../charts/panel.js").PanelSpec[]} */
function panelSpecs(capture) {
  const [by, agg, filter] = ["by", "agg", "filter"].map((name) => query().get(name) ?? "");
  const choices = { by, agg, filter };
  /** @type {(kind: "metric" | "expr", texts: string[]) => import("../charts/panel.js").PanelSpec[]} */
  const formulas = (kind, texts) =>
    texts.map((text) => {
      const rest = texts.filter((other) => other !== text);
      const remove = () =>
        setQuery({ [kind]: kind === "metric" && !rest.length ? NO_METRIC : rest });
      return { ...formulaPanel(capture, kind, text, choices), remove };
    });
  return [
    ...formulas("expr", query().getAll("expr")),
    ...formulas("metric", chosenMetrics(capture)).filter(({ title }) =>
      title.toLowerCase().includes(filter.toLowerCase()),
    ),
    ...counterPanels(capture, choices),
  ];
}

/**
 * @param {Capture} capture
 * @param {Timeline} timeline
 */
function markButtons({ marks }, timeline) {
  return (
    marks.length > 0 &&
    [
      "Marks",
      marks.map(({ t, text }, i) =>
        h(
          "button",
          {
            title: "Zoom from this mark to the next",
            click: () => timeline.zoomTo({ from: t, to: marks[i + 1]?.t ?? timeline.extent.to }),
          },
          text,
        ),
      ),
    ].flat()
  );
}

function chartChoices() {
  return [
    queryMenu("CPUs", "by", [
      ["", "Combined"],
      ["cpu", "Per CPU"],
      ["heat", "Heat map"],
    ]),
    queryMenu("Show", "agg", [
      ["", "As catalogued"],
      ["rate", "Per second"],
      ["sum", "Sum"],
      ["mean", "Mean"],
      ["max", "Highest"],
      ["min", "Lowest"],
    ]),
    queryBox("filter", "Filter counters"),
  ];
}

/** @type {import("../lib/router.js").View} */
export async function captureView({ root, argument, signal, setTitle }) {
  /** @type {Capture} */
  const capture = await get(["captures", argument], {}, signal);
  const extent = () => ({ from: (capture.kept_from_ns ?? 0) / 1e9, to: capture.duration });
  const timeline = new Timeline(extent(), tickInterval(capture));
  const [about, marks, stack] = [h("span"), h("div", { class: "row marks" }), h("div")];
  const choices = chartChoices();
  const recent = h("button", { click: () => setQuery({ from: -60, to: null }) }, "Last minute");
  const nextPanels = newestOnly(signal);
  let layout = "";

  const showFacts = () => {
    fill(about, facts(capture));
    recent.hidden = capture.state !== "recording";
    if (timeline.marks.length === capture.marks.length) return;
    timeline.marks = [...capture.marks];
    fill(marks, markButtons(capture, timeline));
  };
  const showPanels = () => {
    const wanted = JSON.stringify(
      [...query()].filter(([name]) => name !== "from" && name !== "to"),
    );
    if (wanted === layout) return;
    layout = wanted;
    const ending = nextPanels();
    const panels = panelSpecs(capture).map((spec) => new Panel(spec, timeline, ending).element);
    fill(stack, panels.length > 0 ? panels : emptyState("No counter matches."));
  };

  setTitle(capture.name);
  fill(
    root,
    pageHeading([capture.name, h("small", {}, `capture ${capture.id}`)], about, actions(capture)),
    h(
      "div",
      { class: "toolbar" },
      choices.map(({ element }) => element),
      formulaForm(capture),
      timelineControls(timeline, recent),
    ),
    marks,
    stack,
    h(
      "p",
      { class: "muted hint" },
      "Drag to zoom, and double-click to see all. On a chart, the " +
        "arrow keys move the cursor (with Shift, the range), and + and − zoom.",
    ),
  );
  showFacts();
  if (capture.state === "recording") {
    followLive(
      capture,
      signal,
      () => timeline.pending > 0,
      () => {
        timeline.extent = extent();
        showFacts();
        if (timeline.follows) timeline.update();
      },
    );
  }
  return () => {
    choices.forEach(({ sync }) => sync());
    showPanels();
    timeline.update();
  };
}
