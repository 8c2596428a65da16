// The events that the user has ticked on a core's page, and what can be made of them.
import { apiUrl, download, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, isArmCpuid, shellWord } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";
import { errorState } from "../lib/states.js";
import { commandLine, notes } from "../lib/widgets.js";

/** @typedef {import("../lib/types.js").CatalogEvent} CatalogEvent */

/**
 * @typedef {object} Plan
 * @property {{counter: string, pmu: string}[]} events
 * @property {{pmu: string, general: number | null, needed: number}[]} counters
 * @property {boolean | null} multiplexed
 * @property {string[]} warnings
 * @property {string} record
 * @property {string | null} perf
 */

/**
 * An event or an option as record takes it. A name alone would mean a core's event.
 * @param {{kind: string}} pmu
 * @param {Partial<CatalogEvent>} event
 */
export function spelling({ kind }, { mnemonic, counter, code, perf }) {
  if (kind !== "core")
    return (mnemonic && perf?.replace(/\/.*/, `/${mnemonic}/`)) || counter || perf || null;
  return mnemonic ?? counter ?? (code ? `r${code.slice(2)}` : null);
}

/** @param {import("../lib/types.js").Pmu} pmu whose counters are known */
export function counterWords({ counters, has_cycles: hasCycles }) {
  return count(counters ?? 0, "counter") + (hasCycles ? " and a cycle counter" : "");
}

/**
 * @param {Plan["counters"][0]} load
 * @param {boolean} named whether there are several PMUs
 */
function slotMeter({ pmu, general, needed }, named) {
  const prefix = named ? `${pmu}: ` : "";
  if (general === null)
    return h("p", { role: "status" }, `${prefix}${count(needed, "counter")} needed`);
  const slots = Array.from({ length: Math.min(64, Math.max(needed, general)) }, (_, i) =>
    h("i", { class: i >= general ? "over" : i < needed ? "used" : null }),
  );
  return h(
    "div",
    { class: "row" },
    h("div", { class: "slots", "aria-hidden": "true" }, slots),
    h("p", { role: "status" }, `${prefix}${needed} of ${count(general, "counter")}`),
  );
}

/**
 * @param {string} cpuid
 * @param {Plan} plan
 */
function configurationButton(cpuid, plan) {
  const problem = h("div");
  const counted = plan.events.filter(({ pmu }) => plan.counters.some((load) => load.pmu === pmu));
  const url = apiUrl(["cpuids", cpuid, "configuration"], {
    catalog: query().get("catalog"),
    event: [...new Set(counted.map(({ counter }) => counter))],
    format: "xml",
  });
  const save = () => download(url, "configuration.xml").catch((e) => fill(problem, errorState(e)));
  const disabled = counted.length === 0 || plan.multiplexed === true;
  return [h("button", { disabled, click: save }, "configuration.xml"), problem];
}

/**
 * @param {string} asked the core as the address names it
 * @param {{cpuid?: string}} core
 * @param {AbortSignal} signal
 */
async function planned(asked, { cpuid }, signal) {
  const ticked = { event: query().getAll("e").join(","), metric: query().getAll("M").join(",") };
  /** @type {Plan} */
  const plan = await get(["cpuids", asked, "plan"], ticked, signal);
  return {
    parts: [
      ...plan.counters.map((load) => slotMeter(load, plan.counters.length > 1)),
      ...notes([
        plan.multiplexed &&
          "They cannot all count at once: pmudb record multiplexes them, but a gator configuration cannot hold them.",
        ...plan.warnings,
      ]),
      commandLine(plan.record),
    ],
    buttons: cpuid && isArmCpuid(cpuid) ? configurationButton(cpuid, plan) : [],
  };
}

/**
 * Only its own machine knows how many devices a PMU has, so there is no plan to ask for.
 * @param {import("../lib/types.js").Pmu} pmu
 */
function unplanned(pmu) {
  const ticked = query().getAll("e");
  const room = pmu.counters === null ? "" : `, for ${counterWords(pmu)}`;
  const hint = "Add --dry-run on the machine, to see how they fit its counters.";
  return {
    parts: [
      h("p", { role: "status" }, count(ticked.length, "event") + room),
      commandLine(`pmudb record -e ${shellWord(ticked.join(","))}`),
      h("p", { class: "muted hint" }, hint),
    ],
    buttons: [],
  };
}

/**
 * @param {string | null} asked the core as the address names it; null for another PMU
 * @param {{cpuid?: string, pmu: import("../lib/types.js").Pmu}} core
 * @param {AbortSignal} signal
 */
export async function pickerContent(asked, core, signal) {
  const heading = h("h2", {}, "Your selection");
  if (!query().has("e") && !query().has("M")) {
    return [heading, h("p", { class: "muted" }, "Tick events or metrics to record them.")];
  }
  const { parts, buttons } = asked
    ? await planned(asked, core, signal).catch((e) => ({ parts: [errorState(e)], buttons: [] }))
    : unplanned(core.pmu);
  const clear = h("button", { click: () => setQuery({ e: null, M: null }) }, "Clear");
  return [heading, ...parts, h("div", { class: "row actions" }, clear, ...buttons)];
}
