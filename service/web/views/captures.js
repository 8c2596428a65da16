// The list of captures.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, localTime } from "../lib/format.js";
import { link, query } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { badge, commandLine, pageHeading, pager, table } from "../lib/widgets.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

const PAGE_SIZE = 100;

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

/** @param {Capture[]} captures */
function captureTable(captures) {
  /** @type {Set<number>} */
  const ticked = new Set();
  const compare = h(
    "button",
    {
      class: "primary",
      disabled: true,
      title: "Tick two captures",
      click: () => {
        const [a, b] = [...ticked].sort((x, y) => x - y);
        location.hash = link(["compare"], { a, b });
      },
    },
    "Compare two",
  );
  /** @param {Capture} capture */
  const tick = ({ id }) =>
    h("input", {
      type: "checkbox",
      "aria-label": `Compare capture ${id}`,
      change: () => {
        if (!ticked.delete(id)) ticked.add(id);
        compare.disabled = ticked.size !== 2;
      },
    });
  const list = table(
    [
      { heading: "", cell: tick, class: "tick" },
      { heading: "Id", cell: (c) => c.id, class: "number" },
      { heading: "Name", cell: (c) => h("a", { href: link(["capture", c.id]) }, c.name) },
      { heading: "State", cell: (c) => stateBadge(c.state) },
      { heading: "Started", cell: (c) => localTime(c.started_at), class: "nowrap" },
      { heading: "Length", cell: (c) => duration(c.duration), class: "number" },
      {
        heading: "Counters",
        class: "number",
        cell: (c) => h("span", { title: c.counters.join(", ") }, c.counters.length),
      },
      { heading: "Host", cell: (c) => c.host },
      {
        heading: "Of",
        cell: (c) => (c.command ? h("code", {}, c.command) : c.scope),
        class: "wide",
      },
    ],
    captures,
  );
  return { compare, list };
}

/** @type {import("../lib/router.js").View} */
export async function capturesView({ root, signal, setTitle }) {
  const answer = await get(
    ["captures"],
    { limit: PAGE_SIZE, offset: query().get("offset") },
    signal,
  );
  setTitle("Captures");
  if (answer.total === 0) {
    fill(root, pageHeading("Captures", null), noCaptures());
    return;
  }
  const { compare, list } = captureTable(answer.captures);
  fill(
    root,
    pageHeading("Captures", count(answer.total, "capture"), compare),
    list,
    pager(answer, PAGE_SIZE),
  );
}

/** @type {import("../lib/router.js").View} */
export async function homeView({ signal }) {
  const { total } = await get(["captures"], { limit: 1 }, signal);
  location.replace(link([total > 0 ? "captures" : "catalogue"]));
}
