// A core's page, or another PMU's: its events by group, and its metrics.
import { get, newestOnly } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, isArmCpuid, isHost } from "../lib/format.js";
import { keepSelection, link, query, queryKey } from "../lib/router.js";
import { emptyState, errorState, load } from "../lib/states.js";
import {
  badge,
  notes,
  pageHeading,
  queryBox,
  queryMenu,
  syncTickBoxes,
  table,
  tableOf,
  tableRow,
  tickBox,
} from "../lib/widgets.js";
import { readControl, recordForm } from "./control.js";
import { eventColumns } from "./event-table.js";
import { counterWords, pickerContent, spelling } from "./picker.js";

/** @typedef {import("../lib/types.js").CatalogEvent} CatalogEvent */
/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string | null} title
 * @property {string | null} description
 * @property {string} formula
 * @property {number} scale
 * @property {string | null} unit
 * @property {string | null} reason
 * @property {string[]} events
 */

/** Starts the titles of this machine's own events, which come first. */
const KERNEL = "Kernel: ";

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => (string | null)[]} texts
 */
function matching(items, texts) {
  const words = (query().get("filter") ?? "").toLowerCase().split(/\s+/);
  return items.filter((item) => {
    const all = texts(item).map((text) => text?.toLowerCase() ?? "");
    // A whole code is meant exactly: 0x10 is not 0x100.
    return words.every((word) =>
      all.some((text) => (/^0x[0-9a-f]{2,}$/.test(word) ? text === word : text.includes(word))),
    );
  });
}

/**
 * @param {CatalogEvent[]} all
 * @param {{kind: string}} pmu
 */
function eventTable(all, pmu) {
  const events = matching(all, (e) => [
    e.code,
    e.config1 ?? null,
    e.mnemonic,
    e.counter,
    e.title,
    e.name,
    e.description,
    ...e.options.map(({ code }) => code),
  ]);
  if (events.length === 0) return emptyState(all.length > 0 ? "No event matches." : "No events.");
  /** @param {Partial<CatalogEvent>} event or option */
  const box = (event) => tickBox("e", spelling(pmu, event));
  const columns = eventColumns(false, box);
  columns.unshift({ heading: "", cell: (e) => e.options.length === 0 && box(e), class: "tick" });
  if (all.some((e) => e.pmu)) columns.push({ heading: "PMU", cell: (e) => badge(e.pmu ?? "") });
  if (all.some(({ catalog }) => catalog !== all[0].catalog)) {
    columns.push({ heading: "From", cell: ({ catalog }) => badge(catalog) });
  }
  const groups = [...groupBy(events, ({ title }) => title?.trim() || "Other")].sort(
    ([a], [b]) =>
      Number(b.startsWith(KERNEL)) - Number(a.startsWith(KERNEL)) ||
      a.localeCompare(b, "en", { numeric: true }),
  );
  return tableOf(
    columns,
    groups.map(([title, members]) =>
      h(
        "tbody",
        {},
        h("tr", {}, h("th", { colspan: columns.length, scope: "rowgroup" }, title)),
        members.map((event) => tableRow(columns, event)),
      ),
    ),
  );
}

/** @param {Metric[]} all */
function metricTable(all) {
  const metrics = matching(all, (m) => [m.name, m.title, m.description, m.formula]);
  /** @param {Metric} metric */
  const formula = ({ formula: text, scale, reason }) => [
    h("code", {}, scale === 1 ? text : `${scale} * (${text})`),
    reason && h("div", { class: "muted" }, badge("unsupported", "warn"), " ", reason),
  ];
  return metrics.length === 0
    ? emptyState("No metric matches.")
    : table(
        [
          { heading: "", cell: (m) => !m.reason && tickBox("M", m.name), class: "tick" },
          {
            heading: "Metric",
            class: "meaning",
            cell: (m) => [
              h("code", {}, m.name),
              h("div", { class: "muted" }, m.description ?? m.title),
            ],
          },
          { heading: "Formula", cell: formula, class: "wide" },
          { heading: "Unit", cell: (m) => m.unit, class: "unit" },
        ],
        metrics,
      );
}

/**
 * @param {any} answer of either route for events
 * @param {string} asked the core as the address names it
 */
function heading({ cpuid, pmu, events, revision, others = [], uncore_pmus: uncore = [] }, asked) {
  /** @type {(label: string, view: string, ids: string[]) => HTMLElement | false} */
  const links = (label, view, ids) =>
    ids.length > 0 &&
    h(
      "span",
      {},
      label,
      ids.map((id) => h("a", { href: link([view, id]) }, id)),
    );
  return pageHeading(
    [pmu.core ?? pmu.id, h("small", {}, cpuid ?? pmu.kind, " ", revision)],
    [
      h("span", {}, count(events.length, "event")),
      pmu.counters !== null && h("span", {}, counterWords(pmu)),
      pmu.id !== pmu.core && h("code", {}, pmu.id),
      links("Also", "core", others),
      links("Uncore", "pmu", uncore),
    ],
    cpuid &&
      h(
        "a",
        { class: "button", href: link(["diff"], { a: isArmCpuid(cpuid) ? cpuid : asked }) },
        "Compare with…",
      ),
  );
}

/**
 * What this machine counts without a PMU.
 * @param {AbortSignal} signal
 * @returns {Promise<CatalogEvent[]>}
 */
async function kernelEvents(signal) {
  const [{ counters }, software, files] = await Promise.all([
    get(["host"], {}, signal),
    ...["Perf software", "Linux"].map((category) =>
      get(["events"], { catalog: "builtin", category }, signal),
    ),
  ]);
  const present = new Set(counters.map((/** @type {{counter: string}} */ one) => one.counter));
  return [
    ...software.events,
    ...files.events.filter((/** @type {CatalogEvent} */ e) => present.has(e.counter)),
  ].map((event) => ({ ...event, title: KERNEL + event.title }));
}

/**
 * @param {"cpuids" | "pmus"} route
 * @param {string} argument
 * @param {AbortSignal} signal
 */
async function readPmu(route, argument, signal) {
  const catalog = query().get("catalog");
  const [answer, { metrics }, kernel] = await Promise.all([
    get([route, argument, "events"], { catalog }, signal),
    route === "cpuids" ? get([route, argument, "metrics"], { catalog }, signal) : { metrics: [] },
    route === "cpuids" && isHost(argument) ? kernelEvents(signal) : [],
  ]);
  return { answer: { ...answer, events: [...kernel, ...answer.events] }, metrics };
}

/**
 * @param {import("../lib/router.js").Context} context
 * @param {"cpuids" | "pmus"} route
 */
async function eventsPage({ root, argument, signal, setTitle, reload }, route) {
  const catalog = query().get("catalog");
  const { catalogs } = await get(["catalogs"], {}, signal);
  const names = catalogs.map((/** @type {{name: string}} */ { name }) => [name, name]);
  const catalogMenu =
    (names.length > 1 || catalog !== null) &&
    queryMenu("Catalogue", "catalog", [["", "All, merged"], ...names]);
  const read = await readPmu(route, argument, signal).catch((error) => {
    // The menu may have led to a catalogue that lacks this core, and is the way back.
    const menu = catalogMenu && h("div", { class: "toolbar" }, catalogMenu.element);
    fill(root, pageHeading(argument, null), menu, errorState(error, reload));
  });
  if (!read) return undefined;

  const { answer, metrics } = read;
  const choices = [
    queryBox("filter", "Filter"),
    (metrics.length > 0 || query().has("show")) &&
      queryMenu("Show", "show", [
        ["", `Events (${answer.events.length})`],
        ["metrics", `Metrics (${metrics.length})`],
      ]),
    catalogMenu,
  ].filter((choice) => choice !== false);
  const [list, picker] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const recorder = route === "cpuids" && isHost(argument) && recordForm(await readControl(signal));
  const [keepTicks, nextSignal] = [keepSelection("e", "M"), newestOnly(signal)];
  const shown = { list: "", ticks: "" };

  setTitle(answer.pmu.core ?? argument);
  fill(
    root,
    heading(answer, argument),
    notes([!isHost(argument) && answer.resolved, answer.note]),
    h(
      "div",
      { class: "toolbar" },
      choices.map(({ element }) => element),
    ),
    h("div", { class: "with-aside" }, list, h("aside", { class: "card picker" }, picker, recorder)),
  );
  return () => {
    keepTicks();
    if (query().get("catalog") !== catalog) {
      reload();
      return;
    }
    const wanted = { list: queryKey("show", "filter"), ticks: queryKey("e", "M") };
    choices.forEach(({ sync }) => sync());
    if (wanted.list !== shown.list) {
      fill(
        list,
        query().has("show") ? metricTable(metrics) : eventTable(answer.events, answer.pmu),
      );
    }
    if (wanted.ticks !== shown.ticks) {
      const ending = nextSignal();
      load(picker, ending, () =>
        pickerContent(route === "cpuids" ? argument : null, answer, ending),
      );
    }
    syncTickBoxes(list);
    Object.assign(shown, wanted);
  };
}

/** @type {import("../lib/router.js").View} */
export const coreView = (context) => eventsPage(context, "cpuids");

/** @type {import("../lib/router.js").View} */
export const pmuView = (context) => eventsPage(context, "pmus");
