// A stack of charts over one timeline, with the controls that choose them.
import { Panel } from "../charts/panel.js";
import { newestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { query, queryKey, setQuery } from "../lib/router.js";
import { emptyState, errorState } from "../lib/states.js";
import { notes, queryBox, queryMenu } from "../lib/widgets.js";
import { counterPanels, formulaPanel } from "./capture-panels.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/** @typedef {import("./capture-panels.js").Source} Source */

const METRICS_AT_FIRST = 3;
const NO_METRIC = "-"; // in the address, once the user has removed them all

/** @param {Capture} capture */
function chosenMetrics(capture) {
  const all = [...new Set(capture.metrics.map(({ name }) => name))];
  const chosen = query().has("metric") ? query().getAll("metric") : all.slice(0, METRICS_AT_FIRST);
  return chosen.filter((name) => name !== NO_METRIC);
}

/**
 * @param {Capture} capture
 * @param {(formula: string) => Promise<unknown>} check fails on a formula that cannot be drawn
 * @param {HTMLElement} problem
 */
function formulaForm(capture, check, problem) {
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
  const submit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    try {
      if (!names.includes(text)) await check(text);
    } catch (error) {
      // The text stays in the box, to be mended.
      fill(problem, errorState(error));
      return;
    }
    fill(problem);
    if (input.value.trim() === text) input.value = "";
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

/** @param {Source} source @returns {import("../charts/panel.js").PanelSpec[]} */
function panelSpecs(source) {
  const [by, agg, filter] = ["by", "agg", "filter"].map((name) => query().get(name) ?? "");
  const choices = { by, agg, filter };
  /** @type {(kind: "metric" | "expr", texts: string[]) => import("../charts/panel.js").PanelSpec[]} */
  const formulas = (kind, texts) =>
    texts.map((text) => {
      const rest = texts.filter((other) => other !== text);
      const remove = () =>
        setQuery({ [kind]: kind === "metric" && !rest.length ? NO_METRIC : rest });
      return { ...formulaPanel(source, kind, text, choices), remove };
    });
  return [
    ...formulas("expr", query().getAll("expr")),
    ...formulas("metric", chosenMetrics(source.capture)).filter(({ title }) =>
      title.toLowerCase().includes(filter.toLowerCase()),
    ),
    ...counterPanels(source, choices),
  ];
}

function chartChoices() {
  return [
    queryMenu("CPUs", "by", [
      ["", "Combined"],
      ["cpu", "Per CPU"],
      ["heat", "Heat map"],
    ]),
    queryMenu("Show", "agg", [
      ["", "Default"],
      ["rate", "Per second"],
      ["sum", "Sum"],
      ["mean", "Mean"],
      ["max", "Highest"],
      ["min", "Lowest"],
    ]),
    queryBox("filter", "Filter counters"),
  ];
}

/**
 * Charts that show their answers' notes in one place, since most would say the same.
 * @param {import("../charts/panel.js").PanelSpec[]} specs
 * @param {HTMLElement} place
 * @returns {import("../charts/panel.js").PanelSpec[]}
 */
function withNotes(specs, place) {
  /** @type {{texts: string[], asked: string}[]} */
  const said = [];
  fill(place);
  return specs.map((spec, i) => ({
    ...spec,
    async fetch(range, points, signal) {
      const asked = queryKey("from", "to");
      const data = await spec.fetch(range, points, signal);
      signal.throwIfAborted();
      said[i] = { texts: data.notes ?? [], asked };
      // A chart that is out of sight still has the notes of an earlier range.
      const texts = said.flatMap((one) => (one.asked === asked ? one.texts : []));
      fill(place, notes([...new Set(texts)]));
      return data;
    },
  }));
}

/**
 * @param {Source} source
 * @param {import("../charts/timeline.js").Timeline} timeline
 * @param {AbortSignal} signal
 */
export function chartStack(source, timeline, signal) {
  const [problem, stack] = [h("div", { class: "problem" }), h("div", { class: "charts" })];
  const remarks = h("div", { class: "stack remarks hint" });
  const choices = chartChoices();
  const nextPanels = newestOnly(signal);
  /** @param {string} expr */
  const check = (expr) => source.fetch({ expr }, timeline.range, 1, signal);
  const form = formulaForm(source.capture, check, problem);
  let layout = "";

  return {
    controls: h(
      "div",
      { class: "toolbar chart-choices" },
      choices.map(({ element }) => element),
      form,
    ),
    parts: [
      problem,
      remarks,
      stack,
      h(
        "p",
        { class: "muted hint" },
        "Drag to zoom, and double-click to see all. On a chart, the " +
          "arrow keys move the cursor (with Shift, the range), and + and − zoom.",
      ),
    ],
    update() {
      const wanted = queryKey("by", "agg", "filter", "metric", "expr");
      choices.forEach(({ sync }) => sync());
      if (wanted === layout) return;
      layout = wanted;
      const ending = nextPanels();
      const panels = withNotes(panelSpecs(source), remarks).map(
        (spec) => new Panel(spec, timeline, ending).element,
      );
      fill(stack, panels.length > 0 ? panels : emptyState("No counter matches."));
    },
  };
}
