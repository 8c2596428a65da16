// The events that the user has ticked on a core's page, and what can be made of them.
import { apiUrl, download } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, isArmCpuid, shellWord } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";
import { errorState } from "../lib/states.js";
import { commandLine } from "../lib/widgets.js";

/** @typedef {import("../lib/types.js").CatalogEvent} CatalogEvent */

/** @param {CatalogEvent} event @returns {string | null} as record and config take it */
export function spelling({ mnemonic, counter, code }) {
  return mnemonic ?? counter ?? (code && `r${code.slice(2)}`);
}

/**
 * A tick box that adds a name to the address, or takes it out.
 * @param {"e" | "M"} list
 * @param {string | null} name
 */
export function tickBox(list, name) {
  const change = () => {
    const others = query()
      .getAll(list)
      .filter((other) => other !== name);
    setQuery({ [list]: box.checked && name ? [...others, name] : others }, { replace: true });
  };
  const box = h("input", {
    type: "checkbox",
    name: list,
    value: name,
    disabled: !name,
    "aria-label": `Pick ${name}`,
    change,
  });
  return box;
}

/**
 * @param {number} used
 * @param {number | null} counters
 */
function slotMeter(used, counters) {
  if (counters === null) return h("p", {}, `${count(used, "counter")} needed.`);
  const slots = Array.from({ length: Math.min(64, Math.max(used, counters)) }, (_, i) =>
    h("i", { class: i >= counters ? "over" : i < used ? "used" : null }),
  );
  return [
    h("div", { class: "slots", "aria-hidden": "true" }, slots),
    h("p", { role: "status" }, `${used} of ${count(counters, "counter")}`),
    used > counters &&
      h(
        "p",
        { class: "note" },
        "More than the core can count at once: " +
          "pmudb record multiplexes them, but a gator configuration cannot hold them.",
      ),
  ];
}

/**
 * @param {{cpuid?: string, pmu: {counters: number | null}, events: CatalogEvent[]}} core
 * @param {{name: string, events: string[]}[]} metrics
 */
export function pickerContent(core, metrics) {
  const [events, chosen] = [query().getAll("e"), query().getAll("M")];
  const needed = [
    ...events,
    ...metrics.filter((m) => chosen.includes(m.name)).flatMap((m) => m.events),
  ];
  const known = new Map(core.events.map((event) => [spelling(event)?.toLowerCase(), event]));
  const hardware = [...new Set(needed.map((name) => known.get(name.toLowerCase())))].filter(
    (event) => event !== undefined,
  );
  // An event with a counter of its own, such as cycles, takes none of the shared ones.
  const used = hardware.filter((event) => !event.counter).length;
  const generic = [...new Set(needed.filter((name) => !known.has(name.toLowerCase())))];
  const words = [
    ["-e", events],
    ["-M", chosen],
  ]
    .filter(([, names]) => names.length > 0)
    .map(([flag, names]) => `${flag} ${shellWord([names].flat().join(","))}`);
  const problem = h("div");
  const url = apiUrl(["cpuids", core.cpuid ?? "", "configuration"], {
    catalog: query().get("catalog"),
    event: hardware.map((e) => spelling(e) ?? ""),
    format: "xml",
  });
  const save = () => download(url, "configuration.xml").catch((e) => fill(problem, errorState(e)));
  const fits = hardware.length > 0 && used <= (core.pmu.counters ?? 0);

  return [
    h("h2", {}, "Your selection"),
    slotMeter(used, core.pmu.counters),
    generic.length > 0 &&
      h(
        "p",
        { class: "muted" },
        `That leaves out ${generic.join(", ")}: not among this core's events.`,
      ),
    words.length === 0
      ? [h("p", { class: "muted" }, "Tick events or metrics to record them.")]
      : [
          commandLine(`pmudb record ${words.join(" ")}`),
          h(
            "div",
            { class: "row" },
            isArmCpuid(core.cpuid) &&
              h("button", { disabled: !fits, click: save }, "configuration.xml"),
            h("button", { click: () => setQuery({ e: null, M: null }) }, "Clear"),
          ),
          problem,
        ],
  ].flat();
}
