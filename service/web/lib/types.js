// The parts of the API's answers that the dashboard reads. /api/v1/openapi.json has them whole.

/**
 * @typedef {object} Series
 * @property {string} counter
 * @property {string} event
 * @property {number | null} cpu
 * @property {string | null} device
 * @property {string | null} title
 * @property {string | null} unit
 * @property {string} kind
 * @property {string} agg
 * @property {string} mode
 */
/**
 * @typedef {object} Capture
 * @property {number} id
 * @property {string} name
 * @property {string} state
 * @property {string} started_at
 * @property {number} duration
 * @property {number} ticks
 * @property {number | null} interval_ns
 * @property {number | null} keep_ns
 * @property {number | null} kept_from_ns
 * @property {string | null} host
 * @property {string | null} command
 * @property {string | null} scope
 * @property {string | null} source
 * @property {string[]} counters
 * @property {Series[]} series
 * @property {{counter: string, kind: string, unit: string | null}[]} task_counters
 * @property {{event: string, timeless: boolean}[]} sampled_events
 * @property {Record<string, string>} labels
 * @property {{t: number, text: string}[]} marks
 * @property {{name: string, title: string | null, formula: string}[]} metrics
 */
/**
 * @typedef {object} QueryAnswer
 * @property {number | null} step null for stored ticks, which have `dt`
 * @property {number[]} [dt]
 * @property {number} to
 * @property {string[]} notes
 * @property {number[]} t
 * @property {(Series & {cpuid?: string, values: (number | null)[], coverage?: number[]})[]} series
 */
/**
 * @typedef {object} CatalogEvent
 * @property {string} catalog
 * @property {string} [pmu] on a hybrid CPU, the kind of core that counts it
 * @property {string | null} code
 * @property {string} [config1]
 * @property {string | null} perf
 * @property {string | null} counter
 * @property {string | null} mnemonic
 * @property {string | null} title
 * @property {string | null} name
 * @property {string | null} description
 * @property {{name: string, code: string | null, perf: string | null, description: string | null}[]} options
 */
/**
 * @typedef {object} Pmu
 * @property {string} id
 * @property {string} kind
 * @property {string | null} core
 * @property {number | null} counters
 * @property {boolean} has_cycles
 * @property {string} catalog
 * @property {{cpuid: string, core: string | null}[]} cpuids
 */
/**
 * A function of a profile, with its weights. The base's come with a comparison.
 * @typedef {object} Place
 * @property {string | null} function
 * @property {string | null} module
 * @property {boolean} [kernel]
 * @property {number} self
 * @property {number} total
 * @property {number} [base_self]
 * @property {number} [base_total]
 */
/** @typedef {Place & {children: Call[]}} Call */

export {};
