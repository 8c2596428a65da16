// The code behind a range's counts, or its change from a base: a flame graph and a table.
import { matchedWeight, matches, placeName } from "../charts/flame-layout.js";
import { Flame } from "../charts/flame.js";
import { followRange } from "../charts/follow.js";
import { apiUrl, getUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, exact, quantity } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";
import { keepingPlace } from "../lib/states.js";
import { curlLines, notes, queryBox, queryMenu, table } from "../lib/widgets.js";
import { chosenTask } from "./tasks.js";

/** @typedef {import("../lib/types.js").Capture} Capture */
/** @typedef {import("../lib/types.js").Place} Place */
/**
 * @typedef {object} Side
 * @property {string} event
 * @property {string | null} unit
 * @property {number} weight
 * @property {number | null} hits
 * @property {number | null} lost
 * @property {number | null} cut
 */
/**
 * @typedef {Side & {base: Side | null, tree: import("../lib/types.js").Call, rows: Place[],
 *   notes: string[]}} Profile
 */
/** @typedef {"self" | "total"} Measure */

const NODES = 5000;
const ALL_ROWS = 100000;
const ROWS_AT_FIRST = 15;
/** A change of share by this many points has the strongest colour. */
const STRONG_CHANGE = 20;

/** @param {number | null} share in percent */
const percent = (share) => (share === null ? "–" : `${share.toFixed(1)}%`);
/** @param {number | null} change of a share */
const points = (change) => (change === null ? "–" : `${change < 0 ? "" : "+"}${change.toFixed(1)}`);

/**
 * A function's shares of the profile and of its base, in percent.
 * @param {Profile} profile
 * @param {Place} place
 * @param {Measure} measure
 */
function shares({ weight, base }, place, measure) {
  const own = weight ? (100 * place[measure]) / weight : null;
  const old = base?.weight ? (100 * (place[`base_${measure}`] ?? 0)) / base.weight : null;
  return { own, old, change: own === null || old === null ? null : own - old };
}

/**
 * @param {Profile} profile
 * @param {string} find
 * @returns {import("../charts/flame.js").FlameData}
 */
function flameData(profile, find) {
  const { tree, base, unit } = profile;
  /** @param {Place} call */
  const describe = (call) => {
    const { own, old, change } = shares(profile, call, "total");
    const now = `${percent(own)} (${exact(call.total, unit)})`;
    if (!base) return now;
    return `A ${percent(old)} (${exact(call.base_total ?? 0, base.unit)}), B ${now}: ${points(change)} points`;
  };
  /** @param {Place} call */
  const change = (call) =>
    Math.max(-1, Math.min(1, (shares(profile, call, "total").change ?? 0) / STRONG_CHANGE));
  const ofBase = base && query().has("widths");
  return {
    tree,
    find,
    describe,
    change: base ? change : undefined,
    weight: (call) => (ofBase ? (call.base_total ?? 0) : call.total),
  };
}

/**
 * @param {Profile} profile
 * @returns {(import("../lib/widgets.js").Column<Place> & {id: string, rank: (place: Place) => number})[]}
 */
function figureColumns(profile) {
  return /** @type {Measure[]} */ (["self", "total"]).flatMap((measure) => {
    const title = measure === "self" ? "Self" : "Total";
    /** @type {(id: string, heading: string, part: "own" | "old" | "change", style?: string) => any} */
    const column = (id, heading, part, style = "") => ({
      id,
      heading,
      class: `number ${style}`,
      rank: (/** @type {Place} */ place) => Math.abs(shares(profile, place, measure)[part] ?? 0),
      cell: (/** @type {Place} */ place) =>
        (part === "change" ? points : percent)(shares(profile, place, measure)[part]),
    });
    if (!profile.base) return [column(measure, title, "own")];
    return [
      column(measure, `${title} change`, "change"),
      column(`${measure}-a`, `${title} A`, "old", "roomy"),
      column(`${measure}-b`, `${title} B`, "own", "roomy"),
    ];
  });
}

/**
 * @param {Profile} profile
 * @param {string} find
 */
function functionTable(profile, find) {
  const order = query().get("order") ?? "self";
  const limit = Number(query().get("functions")) || ROWS_AT_FIRST;
  const figures = figureColumns(profile);
  const { rank } = figures.find(({ id }) => id === order) ?? figures[0];
  /** @param {Place} place */
  const text = (place) => (order === "module" ? (place.module ?? "") : placeName(place));
  const byText = ["function", "module"].includes(order);
  const rows = profile.rows
    .filter((row) => !find || matches(row, find))
    .sort((a, b) => (byText ? text(a).localeCompare(text(b)) : rank(b) - rank(a)));
  /** @param {Place} place */
  const finder = (place) =>
    h(
      "button",
      {
        class: "link",
        title: "Find it in the graph",
        "data-key": `find ${placeName(place)}`,
        click: () => setQuery({ find: placeName(place) }),
      },
      placeName(place),
    );
  const columns = [
    { id: "function", heading: "Function", class: "function", cell: finder },
    {
      id: "module",
      heading: "Module",
      class: "module roomy",
      cell: (/** @type {Place} */ p) => p.module,
    },
    ...figures,
  ].map((column) => ({
    ...column,
    sort: {
      by: () => setQuery({ order: column.id }),
      order: column.id !== order ? null : byText ? "ascending" : "descending",
    },
  }));
  const more = () => setQuery({ functions: limit * 4 }, { replace: true });
  return [
    table(columns, rows.slice(0, limit)),
    h(
      "div",
      { class: "row" },
      rows.length > limit && h("button", { click: more, "data-key": "more" }, "Show more"),
      h(
        "span",
        { class: "muted hint" },
        `${Math.min(limit, rows.length)} of ${count(rows.length, "function")}. Self is the share of a function's own code; total includes what it calls.`,
        profile.base && " A change is in points of that share: orange grew in B, and blue shrank.",
      ),
    ),
  ];
}

/**
 * @param {Side} side
 * @param {string} prefix
 */
function sideFacts({ event, unit, weight, hits, lost, cut }, prefix) {
  const words = [
    `${event}: ${quantity(weight, unit)}`,
    hits !== null && count(hits, "hit"),
    lost && `${lost} lost`,
    cut && `${count(cut, "stack")} cut short`,
  ];
  return h("span", {}, prefix + words.filter(Boolean).join(", "));
}

function taskButton() {
  const words = Object.entries(chosenTask()).filter(([, value]) => value !== null);
  const click = () => setQuery({ pid: null, tid: null, comm: null });
  return (
    words.length > 0 &&
    h(
      "button",
      { click, "aria-pressed": "true", title: "Show every task" },
      `Only ${words.flat().join(" ")} ×`,
    )
  );
}

/**
 * @param {Capture} capture
 * @param {Capture | null} base
 * @param {import("../charts/timeline.js").Timeline} timeline
 * @param {AbortSignal} signal
 */
export function profileSection(capture, base, timeline, signal) {
  const events = capture.sampled_events.filter(
    ({ event }) => !base || base.sampled_events.some((e) => e.event === event),
  );
  if (events.length === 0) return null;
  const timeless = [...events, ...(base?.sampled_events ?? [])].some((event) => event.timeless);
  const choices = [
    events.length > 1 &&
      queryMenu(
        "Event",
        "event",
        events.map(({ event }) => [event, event]),
      ),
    queryMenu(
      "From",
      "inverted",
      [
        ["", "Callers"],
        ["true", "Leaves (inverted)"],
      ],
      ["frame"],
    ),
    base !== null &&
      queryMenu("Widths", "widths", [
        ["", "B"],
        ["a", "A"],
      ]),
    queryBox("find", "Find a function"),
  ].filter((choice) => choice !== false);
  const flame = new Flame(signal);
  const [state, about, list] = [
    h("span", { class: "row" }),
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
  ];
  const source = h("div", { class: "stack" });
  const element = h(
    "section",
    { class: "stack part profile" },
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, "Profile"),
      choices.map((choice) => choice.element),
      state,
    ),
    about,
    flame.element,
    list,
    h("details", { class: "hint" }, h("summary", { class: "muted" }, "curl"), source),
  );
  /** @type {Profile | null} */
  let profile = null;
  let drawnFor = "";

  const draw = () => {
    drawnFor = location.hash;
    const find = query().get("find")?.trim().toLowerCase() ?? "";
    const shown = profile?.weight || profile?.base?.weight ? profile : null;
    const found = shown?.weight && find && (100 * matchedWeight(shown.tree, find)) / shown.weight;
    flame.show(shown && flameData(shown, find));
    keepingPlace(list, shown && functionTable(shown, find));
    fill(
      state,
      taskButton(),
      query().has("frame") && h("button", { click: () => setQuery({ frame: null }) }, "Reset zoom"),
      shown &&
        typeof found === "number" &&
        h("span", { class: "muted", role: "status" }, `${percent(found)} of the graph matches`),
    );
  };
  /** @param {AbortSignal} ending */
  const read = async (ending) => {
    const asked = {
      event: query().get("event") ?? events[0].event,
      base: base?.id,
      ...chosenTask(),
      ...(timeless ? {} : timeline.bounds),
    };
    const urls = [
      { format: "tree", nodes: NODES, inverted: query().get("inverted") },
      { limit: ALL_ROWS },
    ].map((how) => apiUrl(["captures", capture.id, "profile"], { ...asked, ...how }));
    /** @type {Profile | null} */
    let answer = null;
    try {
      const [{ tree }, rest] = await Promise.all(urls.map((url) => getUrl(url, ending)));
      answer = /** @type {Profile} */ ({ ...rest, tree });
    } finally {
      // After a failure, the graph of another range must not stay.
      if (!ending.aborted) {
        profile = answer;
        draw();
        fill(source, curlLines(urls));
      }
    }
    return [
      h(
        "p",
        { class: "facts" },
        answer.base && sideFacts(answer.base, "A: "),
        sideFacts(answer, base ? "B: " : ""),
      ),
      ...notes(answer.notes),
    ];
  };
  const follow = followRange(
    about,
    ["event", "inverted", "pid", "tid", "comm"],
    timeline,
    signal,
    read,
  );

  return {
    name: "Profile",
    element,
    update() {
      choices.forEach(({ sync }) => sync());
      follow();
      if (drawnFor !== location.hash) draw();
    },
  };
}
