// Two cores, or two catalogues, side by side.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { link, query, setQuery } from "../lib/router.js";
import { emptyState, load } from "../lib/states.js";
import { badge, pageHeading, pager, queryMenu, table } from "../lib/widgets.js";
import { loadPlaces } from "./catalogue.js";

/**
 * @typedef {object} Difference
 * @property {"added" | "removed" | "changed"} change
 * @property {string} kind
 * @property {string} label
 * @property {string | null} [title]
 * @property {string | null} [name]
 * @property {Record<string, [unknown, unknown]>} [fields]
 */

const PAGE_SIZE = 300;
const CHANGES = /** @type {const} */ (["removed", "added", "changed"]);

/** @param {unknown} value */
function shown(value) {
  if (value === null) return h("i", { class: "muted" }, "none");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/**
 * @param {Difference} item
 * @param {0 | 1} side
 */
function sideCell({ change, title, name, fields = {} }, side) {
  if (change === "changed") {
    return Object.entries(fields).map(([field, values]) =>
      h("div", {}, h("span", { class: "muted" }, `${field}: `), shown(values[side])),
    );
  }
  if (change !== CHANGES[side]) return h("i", { class: "muted" }, "absent");
  return h("div", { class: change }, [title, name].filter(Boolean).join(": ") || "present");
}

/**
 * @param {"cpuids" | "catalogs"} route
 * @param {AbortSignal} signal
 */
async function differences(route, signal) {
  const [a, b, only] = ["a", "b", "only"].map((name) => query().get(name));
  if (!a || !b) return emptyState(`Choose two ${route === "cpuids" ? "cores" : "catalogues"}.`);
  const answer = await get([route, a, "diff", b], {}, signal);
  const names = [answer.a.pmu?.core ?? a, answer.b.pmu?.core ?? b];
  /** @type {Difference[][]} */
  const lists = CHANGES.map((change) =>
    [...answer[change], ...(answer.other?.[change] ?? [])].map((item) => ({ ...item, change })),
  );
  if (lists.every((list) => list.length === 0)) return emptyState("They are the same.");

  const captions = [`only in ${names[0]}`, `only in ${names[1]}`, "differ"];
  const items = lists.flat().filter(({ change }) => !only || change === only);
  const offset = Number(query().get("offset"));
  const next = offset + PAGE_SIZE < items.length ? offset + PAGE_SIZE : null;
  return [
    h(
      "div",
      { class: "row" },
      CHANGES.map((change, i) =>
        h(
          "button",
          {
            "aria-pressed": String(only === change),
            click: () => setQuery({ only: only === change ? null : change, offset: null }),
          },
          h("b", {}, lists[i].length),
          " ",
          captions[i],
        ),
      ),
    ),
    table(
      [
        {
          heading: "Record",
          class: "record",
          cell: (d) => [route === "catalogs" && badge(d.kind), " ", h("code", {}, d.label)],
        },
        { heading: names[0], cell: (d) => sideCell(d, 0), class: "half" },
        { heading: names[1], cell: (d) => sideCell(d, 1), class: "half" },
      ],
      items.slice(offset, offset + PAGE_SIZE),
    ),
    pager({ total: items.length, next }, PAGE_SIZE),
  ];
}

/**
 * @param {"cpuids" | "catalogs"} route
 * @param {AbortSignal} signal
 * @returns {Promise<[string, string][]>}
 */
async function sideChoices(route, signal) {
  if (route === "cpuids") {
    return (await loadPlaces(signal)).cores.map(({ id, name }) => [
      id,
      id === name ? id : `${name} (${id})`,
    ]);
  }
  /** @type {{catalogs: {name: string}[]}} */
  const { catalogs } = await get(["catalogs"], {}, signal);
  return catalogs.map(({ name }) => [name, name]);
}

/** @type {import("../lib/router.js").View} */
export async function diffView({ root, signal, setTitle }) {
  const route = query().get("of") === "catalogs" ? "catalogs" : "cpuids";
  const title = route === "cpuids" ? "Compare cores" : "Compare catalogues";
  const choices = await sideChoices(route, signal);
  const result = h("div", { class: "stack" });
  const menus = ["a", "b"].map(
    (name) =>
      queryMenu(name.toUpperCase(), name, [["", "Choose…"], ...choices], ["offset", "only"])
        .element,
  );

  setTitle(title);
  fill(
    root,
    pageHeading(
      title,
      null,
      route === "cpuids"
        ? h(
            "a",
            { class: "button", href: link(["diff"], { of: "catalogs" }) },
            "Compare catalogues",
          )
        : h("a", { class: "button", href: link(["diff"]) }, "Compare cores"),
    ),
    h("div", { class: "toolbar" }, menus),
    result,
  );
  await load(result, signal, () => differences(route, signal));
}
