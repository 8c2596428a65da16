// A core's page, or another PMU's: its events by group, and its metrics.
import { get } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, isArmCpuid } from "../lib/format.js";
import { link, query } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import {
  badge,
  pageHeading,
  queryBox,
  queryMenu,
  table,
  tableOf,
  tableRow,
} from "../lib/widgets.js";
import { eventColumns } from "./event-table.js";
import { pickerContent, spelling, tickBox } from "./picker.js";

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
 * @param {boolean} pickable
 */
function eventTable(all, pickable) {
  const events = matching(all, (e) => [
    e.code,
    e.mnemonic,
    e.counter,
    e.title,
    e.name,
    e.description,
    ...e.options.map(({ code }) => code),
  ]);
  if (events.length === 0) return emptyState(all.length > 0 ? "No event matches." : "No events.");
  const columns = eventColumns(false);
  if (pickable)
    columns.unshift({ heading: "", cell: (e) => tickBox("e", spelling(e)), class: "tick" });
  if (all.some(({ pmu }) => pmu))
    columns.push({ heading: "PMU", cell: ({ pmu }) => badge(pmu ?? "") });
  if (all.some(({ catalog }) => catalog !== all[0].catalog)) {
    columns.push({ heading: "From", cell: ({ catalog }) => badge(catalog) });
  }
  const groups = [...groupBy(events, ({ title }) => title?.trim() || "Other")].sort(([a], [b]) =>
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
          { heading: "Unit", cell: (m) => m.unit },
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
      pmu.counters !== null &&
        h("span", {}, count(pmu.counters, "counter"), pmu.has_cycles && " and a cycle counter"),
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
 * @param {import("../lib/router.js").Context} context
 * @param {"cpuids" | "pmus"} route
 */
async function eventsPage({ root, argument, signal, setTitle, reload }, route) {
  const catalog = query().get("catalog");
  const [answer, { metrics }, { catalogs }] = await Promise.all([
    get([route, argument, "events"], { catalog }, signal),
    route === "cpuids" ? get([route, argument, "metrics"], { catalog }, signal) : { metrics: [] },
    get(["catalogs"], {}, signal),
  ]);
  const pickable = answer.pmu.kind === "core";
  const names = catalogs.map((/** @type {{name: string}} */ { name }) => [name, name]);
  const choices = [
    queryBox("filter", "Filter"),
    metrics.length > 0 &&
      queryMenu("Show", "show", [
        ["", `Events (${answer.events.length})`],
        ["metrics", `Metrics (${metrics.length})`],
      ]),
    names.length > 1 && queryMenu("Catalogue", "catalog", [["", "All, merged"], ...names]),
  ].filter((choice) => choice !== false);
  const [list, picker] = [h("div", { class: "stack" }), h("aside", { class: "card picker" })];
  let listed = "";

  setTitle(answer.pmu.core ?? argument);
  fill(
    root,
    heading(answer, argument),
    answer.resolved && h("p", { class: "note" }, answer.resolved),
    answer.note && h("p", { class: "note" }, answer.note),
    h(
      "div",
      { class: "toolbar" },
      choices.map(({ element }) => element),
    ),
    pickable ? h("div", { class: "with-aside" }, list, picker) : list,
  );
  return () => {
    if (query().get("catalog") !== catalog) return reload();
    choices.forEach(({ sync }) => sync());
    const wanted = JSON.stringify([query().get("show"), query().get("filter")]);
    if (wanted !== listed) {
      fill(list, query().has("show") ? metricTable(metrics) : eventTable(answer.events, pickable));
    }
    listed = wanted;
    const picked = query();
    for (const box of list.querySelectorAll("input")) {
      box.checked = picked.getAll(box.name).includes(box.value);
    }
    return fill(picker, pickerContent(answer, metrics));
  };
}

/** @type {import("../lib/router.js").View} */
export const coreView = (context) => eventsPage(context, "cpuids");

/** @type {import("../lib/router.js").View} */
export const pmuView = (context) => eventsPage(context, "pmus");
