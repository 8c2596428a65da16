// The list of captures.
import { get, newestOnly } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, duration, localTime } from "../lib/format.js";
import { keepSelection, link, query, queryKey, setQuery } from "../lib/router.js";
import { emptyState, load } from "../lib/states.js";
import {
  badge,
  commandLine,
  pageHeading,
  pager,
  queryBox,
  syncTickBoxes,
  tableOf,
  tableRow,
  tickBox,
} from "../lib/widgets.js";
import { deleteButton, readControl, unlockButton } from "./control.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

const PAGE_SIZE = 100;
const RUNS_SHOWN = 3;
/** In the address as in the route. */
const FILTERS = ["q", "name", "label", "sort", "order", "offset"];

/** @param {string} state */
export function stateBadge(state) {
  return badge(
    state,
    { recording: "live", interrupted: "warn", unreachable: "bad", removed: "bad" }[state],
  );
}

export function noCaptures() {
  return emptyState(
    "No captures yet.",
    "Record this machine for ten seconds:",
    commandLine("pmudb record --duration 10s"),
    "or count one command:",
    commandLine("pmudb record -e page-faults,task-clock -- make"),
  );
}

/** @param {Capture} capture @returns {HTMLElement[]} links to the captures that share each label */
export function labelBadges({ labels }) {
  return Object.entries(labels).map((pair) => {
    const label = pair.join("=");
    return h("a", { class: "badge label", href: link(["captures"], { label }) }, label);
  });
}

/**
 * @param {string} key of the route's `sort`
 * @param {"asc" | "desc"} first the order of a first click
 */
function sortBy(key, first) {
  const order = (query().get("sort") ?? "id") === key ? (query().get("order") ?? first) : null;
  const next = order === null ? first : order === "asc" ? "desc" : "asc";
  return {
    order: order && `${order}ending`,
    by: () => setQuery({ sort: key, order: next, offset: null }),
  };
}

/** @returns {import("../lib/widgets.js").Column<Capture>[]} */
function captureColumns() {
  return [
    {
      heading: "",
      cell: ({ id }) => tickBox("pick", String(id), `Select capture ${id}`),
      class: "tick",
    },
    { heading: "Id", cell: (c) => c.id, class: "number", sort: sortBy("id", "desc") },
    {
      heading: "Name",
      class: "title",
      sort: sortBy("name", "asc"),
      cell: (c) =>
        h(
          "div",
          { class: "where" },
          h("a", { href: link(["capture", c.id]) }, c.name),
          labelBadges(c),
        ),
    },
    { heading: "State", cell: (c) => stateBadge(c.state), sort: sortBy("state", "asc") },
    {
      heading: "Started",
      cell: (c) => localTime(c.started_at),
      class: "nowrap",
      sort: sortBy("started_at", "desc"),
    },
    {
      heading: "Length",
      cell: (c) => duration(c.duration),
      class: "number",
      sort: sortBy("duration", "desc"),
    },
    {
      heading: "Counters",
      class: "number roomy",
      cell: (c) => h("span", { title: c.counters.join(", ") }, c.counters.length),
    },
    { heading: "Host", cell: (c) => c.host, class: "roomy", sort: sortBy("host", "asc") },
    {
      heading: "Of",
      cell: (c) => (c.command ? h("code", {}, c.command) : c.scope),
      class: "of",
      sort: sortBy("command", "asc"),
    },
  ];
}

/**
 * The heading of a name's runs.
 * @param {Capture[]} runs
 * @param {number} span of the table's columns
 * @param {boolean} isPaged
 */
function runsRow(runs, span, isPaged) {
  const [{ name }] = runs;
  return h(
    "tr",
    {},
    h("th", { class: "tick" }, tickBox("pick", name, `Select all runs of ${name}`)),
    h(
      "th",
      { colspan: span - 1, scope: "rowgroup" },
      h(
        "div",
        { class: "where" },
        h("b", {}, name),
        h(
          "a",
          { href: link(["captures"], { name }) },
          count(runs.length, "run"),
          isPaged && " on this page",
        ),
        runs.some(({ labels }) => Object.keys(labels).length > 0) &&
          h("a", { href: link(["history", name]) }, "History"),
        h("a", { href: link(["timeline", name]) }, "Timeline"),
      ),
    ),
  );
}

/** @param {{captures: Capture[], total: number}} answer */
function captureTable({ captures, total }) {
  const columns = captureColumns();
  // Grouping would undo any other order.
  const grouped = ["id", "name"].includes(query().get("sort") ?? "id");
  const whole = ["q", "name", "label"].some((name) => query().has(name));
  const groups = groupBy(captures, ({ id, name }) => (grouped ? name : String(id)));
  return tableOf(
    columns,
    [...groups.values()].map((runs) => {
      const shown = whole ? runs : runs.slice(0, RUNS_SHOWN);
      const rest = h(
        "a",
        { href: link(["captures"], { name: runs[0].name }) },
        `${runs.length - shown.length} more`,
      );
      return h(
        "tbody",
        { class: runs.length > 1 && "runs" },
        runs.length > 1 && runsRow(runs, columns.length, total > captures.length),
        shown.map((capture) => tableRow(columns, capture)),
        runs.length > shown.length &&
          h("tr", {}, h("td"), h("td", { colspan: columns.length - 1 }, rest)),
      );
    }),
    "blocks sortable",
  );
}

/** Buttons that lift the filters which have no box. */
function filterButtons() {
  return ["name", "label"]
    .filter((name) => query().has(name))
    .map((name) =>
      h(
        "button",
        { "aria-pressed": "true", click: () => setQuery({ [name]: null, offset: null }) },
        `${query().getAll(name).join(", ")} ×`,
      ),
    );
}

/**
 * @param {import("./control.js").Control} control
 * @param {HTMLElement} problem
 * @param {() => void} removed
 */
function selectionButtons(control, problem, removed) {
  const picked = query().getAll("pick");
  const ids = picked.map(Number).filter(Number.isInteger);
  const [a, b] = ids.length === 2 ? ids.sort((x, y) => x - y) : picked;
  const compare = () => (location.hash = link(["compare"], { a, b }));
  /** @param {number[]} gone */
  const done = (gone) => {
    setQuery({ pick: picked.filter((one) => !gone.includes(Number(one))) }, { replace: true });
    removed();
  };
  return [
    picked.length > 0 &&
      h(
        "button",
        { title: picked.join(", "), click: () => setQuery({ pick: null }) },
        `${picked.length} selected ×`,
      ),
    control.authorized && deleteButton(ids.length === picked.length ? ids : [], problem, done),
    h(
      "button",
      {
        class: "primary",
        disabled: picked.length !== 2,
        title: "Tick two captures, or two names",
        click: compare,
      },
      "Compare two",
    ),
  ];
}

/** @type {import("../lib/router.js").View} */
export async function capturesView({ root, signal, setTitle }) {
  const control = await readControl(signal);
  const [total, problem, result] = [h("span"), h("div"), h("div", { class: "stack" })];
  const [filters, selection] = [h("div", { class: "row" }), h("div", { class: "row selected" })];
  const box = queryBox("q", "Name, label, command or host");
  const [keepPicks, nextSignal] = [keepSelection("pick"), newestOnly(signal)];
  let listed = "";

  const list = async () => {
    const ending = nextSignal();
    const asked = Object.fromEntries(FILTERS.map((name) => [name, query().getAll(name)]));
    await load(result, ending, async () => {
      const answer = await get(["captures"], { ...asked, limit: PAGE_SIZE }, ending);
      const filtered = ["q", "name", "label"].some((name) => query().has(name));
      fill(total, count(answer.total, "capture"));
      if (answer.total === 0) return filtered ? emptyState("No capture matches.") : noCaptures();
      return [captureTable(answer), pager(answer, PAGE_SIZE)];
    });
    syncTickBoxes(result);
  };

  setTitle("Captures");
  fill(
    root,
    pageHeading(
      "Captures",
      total,
      control.authorized
        ? h("a", { class: "button", href: link(["core", "host"]) }, "Record…")
        : unlockButton(control),
    ),
    h("div", { class: "toolbar finder" }, box.element, filters, selection),
    problem,
    result,
  );
  return () => {
    keepPicks();
    box.sync();
    fill(filters, filterButtons());
    fill(selection, selectionButtons(control, problem, list));
    syncTickBoxes(result);
    if (listed !== queryKey(...FILTERS)) list();
    listed = queryKey(...FILTERS);
  };
}

/** @type {import("../lib/router.js").View} */
export async function homeView({ signal }) {
  const { total } = await get(["captures"], { limit: 1 }, signal);
  location.replace(link([total > 0 ? "captures" : "catalogue"]));
}
