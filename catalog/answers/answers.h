/*
 * The catalogue's answers: each is a route's body and a command's --json output.
 *
 * An event has: catalog, code, counter, mnemonic, perf, title, name, description, category, unit,
 * class, display, multiplier, per_cpu, average_cores, percentage and options[] {name, code, perf,
 * description}; config1, terms and option_set where it has them; and its other attributes, as
 * written. A PMU has: id, kind, core, counters, has_cycles, counter_set, catalog and its other
 * attributes; an uncore one also device.
 *
 * "Filters" are the parameters q (a ranked search), title, counter (or mnemonic) and code. A code
 * that selects an option narrows options[] to that one, and repeats it as `option`.
 * "Paged" is the parameters limit and offset, and the keys total and next.
 */
#ifndef PMUDB_CATALOG_ANSWERS_ANSWERS_H
#define PMUDB_CATALOG_ANSWERS_ANSWERS_H

#include "catalog/lookup/lookup.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "schema/schema.h"

/*
 * Adds how a CPUID was read: others[] (the other cpuids that a name stands for) and resolved (a
 * sentence; null for an id, or a core's own name).
 */
void catalog_add_reading(json_t *body, const struct lookup_pmu *core);

/*
 * Paged. catalogs[], oldest first: name, format, source, imported_at,
 * counts {cpuids, uncore_pmus, events, options, configuration_entries}, metrics (a number).
 */
answer_fn catalog_list;

/* Paged; catalog, kind (core, uncore, smmuv3). pmus[]: a PMU with cpuids[] {cpuid, core}. */
answer_fn catalog_pmus;

/* id, catalog. A PMU with cpuids[], catalogs[] (all that describe it) and event_count. */
answer_fn catalog_pmu_detail;

/* id, catalog, filters. pmu, events[], and a note if there is something to explain. */
answer_fn catalog_pmu_events;

/*
 * cpuid, catalog, filters. cpuid, pmu, events[], note, others[], resolved, uncore_pmus[] (ids of
 * those that come with the model); revision ("r0p4") if one was given. A search with no other
 * filter adds metrics[] {name, title, description, catalog}, and uncore_events[], each with pmu.
 * On a hybrid Intel CPU, each event has pmu: the id of the kind of core that counts it.
 */
answer_fn catalog_core_events;

/* What only a machine can tell. */
struct host_facts {
    const char *id;                /* of its biggest core; NULL if unknown */
    ARENA_LIST(const char) cpuids; /* of each kind of core, the biggest first */
    bool has_arm_events;
    const char *obstacle; /* why hardware events cannot be counted; may be NULL */
    const char *const *tracepoints;
    size_t tracepoint_count;
};

/* The same for a machine, with its tracepoints. An unknown CPU gets the events that any has. */
json_t *catalog_host_events(struct store *store, const struct params *params,
                            const struct host_facts *host, struct error *err);

/*
 * Paged; catalog, category, filters. events[], each with cores[] {cpuid, core} and pmus[] (uncore
 * ids); note. It lists every record; a search gives records of the same mnemonic (else text) and
 * code once, metrics[] as above, and core {cpuid, pmu, others, resolved} if its text is a CPUID;
 * else core is null, and no_core {message, near[]} says why.
 */
answer_fn catalog_events;

/*
 * The events of any of those answers, asked with format=csv, as a row for each event or option.
 * Releases body; NULL gives NULL.
 */
struct stream *catalog_events_csv(json_t *body);

/*
 * cpuid, catalog, event (repeatable, and split at commas; it makes a new configuration).
 * cpuid, pmu, others[], catalog, revision, note, and entries[]: counter, code, slot, fits (false
 * past the PMU's counters), event (or null), option (or null); count and cores where given.
 */
answer_fn catalog_core_configuration;
/* The same parameters, for format=xml: a revision 3 configuration.xml. */
struct stream *catalog_configuration_xml_open(struct store *store, const struct params *params,
                                              struct error *err);

/*
 * cpuid (optional), catalog. file, revision, entries, checked, errors, warnings (numbers), and
 * findings[]: line, severity (error, warning), kind, counter, message.
 */
json_t *catalog_check_configuration(struct store *store, const struct params *params,
                                    const struct configuration *configuration, struct error *err);

/*
 * a, b (catalogues); with cpuid, only that core's events, as catalog_core_diff gives them.
 * a, b, added[], removed[], changed[]. An item has kind (pmu, event, option, configuration), label
 * and its record's values, and a changed one fields {name: [old, new]}. `other` has the same
 * three lists for the kinds counter_set, category, metric, metric_group and element.
 */
answer_fn catalog_diff;

/* a, b (cpuids), catalog. a and b {cpuid, pmu}, added[], removed[], changed[], of kind event. */
answer_fn catalog_core_diff;

/*
 * cpuid, catalog. cpuid, core, revision ("r0p3", or null: the newest is assumed), metrics[] {name,
 * title, description, formula (as written), scale, expanded (the formula that is evaluated, or
 * null), unit, groups[], events[], catalog, supported, reason (null if supported)}, and a note if
 * no catalogue has the core.
 */
answer_fn catalog_core_metrics;

#endif
