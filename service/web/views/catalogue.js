// The way in to the catalogue: one box for any name or id of a core, or words of an event.
import { get, newestOnly } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, isArmCpuid, isHost } from "../lib/format.js";
import { link, query } from "../lib/router.js";
import { emptyState, load } from "../lib/states.js";
import { notes, pageHeading, pager, queryBox, table } from "../lib/widgets.js";
import { eventColumns } from "./event-table.js";

/** @typedef {import("../lib/types.js").Pmu} Pmu */
/** @typedef {{name: string, id: string, href: string}} Place */
/**
 * @typedef {import("../lib/types.js").CatalogEvent
 *   & {cores: {cpuid: string, core: string | null}[], pmus: string[]}} Found
 */

const PAGE_SIZE = 40;
const CORES_SHOWN = 4;
const FAMILIES = /^(Cortex-[AXRM]|Neoverse|C1|ARM11|Kryo|Exynos|Apple)/;

/**
 * An x86 or RISC-V core has a pattern for a cpuid, and goes by its name.
 * @param {{cpuid: string, core: string | null}} core
 * @returns {Place}
 */
function corePlace({ cpuid, core }) {
  const id = isArmCpuid(cpuid) ? cpuid : (core ?? cpuid);
  return { name: core ?? cpuid, id, href: link(["core", id]) };
}

/**
 * Every core and uncore PMU once, in the order of their names.
 * @param {AbortSignal} signal
 */
export async function loadPlaces(signal) {
  /** @type {{pmus: Pmu[]}} */
  const { pmus } = await get(["pmus"], { limit: 100000 }, signal);
  /** @param {Place[]} places */
  const distinct = (places) =>
    [...groupBy(places, ({ id }) => id).values()]
      .map(([first]) => first)
      .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return {
    cores: distinct(pmus.flatMap(({ cpuids }) => cpuids).map(corePlace)),
    others: distinct(
      pmus
        .filter((pmu) => pmu.id && pmu.cpuids.length === 0)
        .map(({ id, core }) => ({ name: core ?? id, id, href: link(["pmu", id]) })),
    ),
  };
}

/**
 * @param {string} heading
 * @param {Place[]} places
 */
function placeGroup(heading, places) {
  return (
    places.length > 0 &&
    h(
      "section",
      { class: "places" },
      h("h2", {}, heading),
      h(
        "div",
        {},
        places.map(({ name, id, href }) =>
          h("a", { class: "button", href }, name, id !== name && h("code", { class: "muted" }, id)),
        ),
      ),
    )
  );
}

/** @param {{cores: Place[], others: Place[]}} places */
function overview({ cores, others }) {
  const families = groupBy(cores, ({ name }) => FAMILIES.exec(name)?.[1] ?? "");
  return [
    ...[...families].filter(([name]) => name).map(([name, members]) => placeGroup(name, members)),
    placeGroup("Other cores", families.get("") ?? []),
    placeGroup("Other PMUs", others),
  ];
}

/** @param {Found} event */
function whereFound({ cores, pmus, code, config1, catalog }) {
  // Intel's off-core events share a code.
  const filter = [code, config1].filter(Boolean).join(" ");
  const links = [
    ...[...groupBy(cores, ({ core, cpuid }) => core ?? cpuid)].map(([name, [core]]) =>
      h("a", { href: link(["core", corePlace(core).id], { filter }) }, name),
    ),
    ...pmus.map((id) => h("a", { href: link(["pmu", id], { filter }) }, id)),
  ];
  links.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  const rest = links.splice(CORES_SHOWN);
  return h(
    "div",
    { class: "where" },
    links,
    rest.length > 0 &&
      h("details", {}, h("summary", {}, `${rest.length} more`), h("div", { class: "where" }, rest)),
    catalog !== "builtin" && h("span", { class: "badge" }, catalog),
  );
}

/**
 * The events that have some words, and the cores and PMUs that they may name.
 * @param {string} text
 * @param {Place[]} places
 * @param {AbortSignal} signal
 */
async function resolve(text, places, signal) {
  /** @param {string} words */
  const squeeze = (words) => words.toLowerCase().replace(/[^a-z0-9+]/g, "");
  /** @param {Place} place */
  const spellings = ({ name, id }) => [name, id].map(squeeze);
  const wanted = squeeze(text);
  const listed = places.filter(
    (place) => wanted && spellings(place).some((w) => w.includes(wanted)),
  );
  const [found, host] = await Promise.all([
    get(["events"], { q: text, limit: PAGE_SIZE, offset: query().get("offset") }, signal),
    isHost(text) && get(["cpuids", text, "events"], { code: "0" }, signal),
  ]);
  // The service's resolver has the first word; the list adds the names that only hold the text.
  const core = host || found.core;
  const meant = core
    ? {
        ...corePlace({ cpuid: core.cpuid ?? text, core: core.pmu.core }),
        href: link(["core", text]),
      }
    : listed.find((place) => listed.length === 1 || spellings(place).includes(wanted));
  const named = meant ? [meant, ...listed.filter(({ id }) => id !== meant.id)] : listed;
  return { found, core, meant, named };
}

/** @param {string[]} near such as "Cortex-A35 (0x41d04)" */
function nearLinks(near) {
  return placeGroup(
    "Did you mean",
    near.map((name) => ({
      name,
      id: name,
      href: link(["catalogue"], { q: name.replace(/ \([^(]*\)$/, "") }),
    })),
  );
}

/** @param {Awaited<ReturnType<typeof resolve>>} resolved */
function searchResults({ found, core, named }) {
  const { message, near = [] } = (named.length === 0 && found.no_core) || {};
  // Beside a core, events that have only some words of its name are noise.
  const total = found.note && named.length > 0 ? 0 : found.total;
  const missed = named.length === 0 && (total === 0 || found.note);
  const columns = [...eventColumns(true), { heading: "On", cell: whereFound, class: "on" }];
  return [
    missed && emptyState("No core or event matches.", message),
    nearLinks(near),
    placeGroup("Cores and PMUs", named),
    ...notes([core?.resolved, total > 0 && found.note]),
    total > 0 && h("h2", {}, count(total, "event")),
    total > 0 && table(columns, /** @type {Found[]} */ (found.events)),
    total > 0 && pager(found, PAGE_SIZE),
  ];
}

/** @param {AbortSignal} signal @returns {Promise<Place[]>} */
async function thisMachine(signal) {
  const { cpuid, pmu } = await get(["cpuids", "host", "events"], { code: "0" }, signal).catch(
    () => ({}),
  );
  const name = pmu?.core ?? "Its events";
  return [{ name, id: cpuid ?? name, href: link(["core", "host"]) }];
}

/** @type {import("../lib/router.js").View} */
export async function catalogueView({ root, signal, setTitle }) {
  const [places, here, { catalogs }] = await Promise.all([
    loadPlaces(signal),
    thisMachine(signal),
    get(["catalogs"], {}, signal),
  ]);
  const all = [...places.cores, ...places.others];
  const box = queryBox("q", "A core, product, cpuid or event");
  const result = h("div", { class: "stack" });
  const nextSignal = newestOnly(signal);
  const names = catalogs.map((/** @type {{name: string}} */ { name }) => name);
  /** @param {Event} event */
  const openTyped = async (event) => {
    event.preventDefault();
    // The results on show may still be those of fewer letters.
    const text = box.element.value.trim();
    box.commit();
    const { meant } = (text && (await resolve(text, all, signal).catch(() => null))) || {};
    if (meant && !signal.aborted && box.element.value.trim() === text) location.hash = meant.href;
  };

  setTitle("Catalogue");
  fill(
    root,
    pageHeading(
      "What can it count?",
      `${count(places.cores.length, "core")}, from ${names.join(", ")}`,
      h("a", { class: "button", href: link(["diff"]) }, "Compare cores"),
      h("a", { class: "button", href: link(["diff"], { of: "catalogs" }) }, "Compare catalogues"),
    ),
    h("form", { class: "search", role: "search", submit: openTyped }, box.element),
    result,
  );
  box.element.focus();
  return () => {
    const text = query().get("q")?.trim();
    const ending = nextSignal();
    box.sync();
    load(result, ending, async () =>
      text
        ? searchResults(await resolve(text, all, ending))
        : [placeGroup("This machine", here), ...overview(places)],
    );
  };
}
