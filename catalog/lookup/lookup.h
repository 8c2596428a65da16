/*
 * What can be counted, as typed values: every catalogue merged, or one alone.
 *
 * All that a look-up returns belongs to it and lives until lookup_close(). Hold a read snapshot
 * around a series of calls if an import may run meanwhile. Names match in any letter case.
 * "None" is NULL with ERROR_NOT_FOUND and a message fit for the user; other kinds are faults.
 */
#ifndef PMUDB_CATALOG_LOOKUP_LOOKUP_H
#define PMUDB_CATALOG_LOOKUP_LOOKUP_H

#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "schema/schema.h"

struct lookup_option {
    const char *name, *description;
    bool has_code;
    uint64_t code; /* finished */
};

/* Texts may be NULL, but for catalog, class and display. */
struct lookup_event {
    int64_t id; /* in the `events` view */
    const char *catalog, *category;
    bool has_code, has_config1;
    uint64_t code, config1; /* for an event with options, the code before any delta */
    const char *terms;
    const char *counter; /* under the PMU's own prefix, where its set is shared */
    const char *mnemonic, *title, *name, *description;
    const char *unit;
    const char *class;   /* "delta", "incident", "absolute" or "activity"; inferred if old */
    const char *display; /* "accumulate", "hertz", "maximum", "minimum" or "average" */
    double multiplier;
    bool per_cpu, average_cores, percentage;
    bool is_cycles; /* the PMU's own cycle counter (_ccnt), which takes no slot */
    const char *option_set;
    ARENA_LIST(struct lookup_option) options;
    struct attributes attributes; /* path, regex, tracepoint, arg... */
};

struct lookup_events {
    struct lookup_event **items;
    size_t count;
};

/* A core, or an uncore PMU. */
struct lookup_pmu {
    enum pmu_kind kind;
    const char *catalog; /* that gave its identity */
    const char *id, *core;
    const char *counter_set; /* the stem */
    int counters;            /* -1 if unknown */
    bool has_cycles;
    const char *device, *parent, *compat; /* uncore; as in struct catalog_pmu, but device is set */
    struct attributes attributes;
    /* Cores only. "0x41d03", or another architecture's id; it may be a pattern if found by name. */
    const char *cpuid;
    int revision;                  /* CPUID_REVISION, if a whole MIDR was given; else -1 */
    ARENA_LIST(const char) others; /* the other cpuids that the name stands for */
    const char *resolved; /* how a name was read, as a sentence; NULL if there is no need to say */
    int64_t row;          /* of its identity, in the table `pmu` */
    const char *prefix;   /* of its slots in a gator configuration; NULL if gator has none */
    struct pmu_links *links; /* private */
};

struct lookup_pmus {
    const struct lookup_pmu **items;
    size_t count;
};

struct lookup_cpuids {
    struct lookup_cpuid {
        const char *cpuid, *core;
    } * *items;
    size_t count;
};

/* An event as it would be programmed. */
struct lookup_match {
    const struct lookup_pmu *pmu;       /* NULL for an event of no PMU */
    const struct lookup_event *event;   /* NULL only from lookup_entry() */
    const struct lookup_option *option; /* NULL if it has none */
    bool has_code;
    uint64_t code; /* finished */
    int slot;      /* from lookup_entry(): N of <prefix>_cntN; else -1 */
};

struct lookup_metric {
    const char *catalog;
    bool is_generic; /* has no counter set: it is for any machine that has its events */
    struct catalog_metric metric;
};

struct lookup_metrics {
    struct lookup_metric **items;
    size_t count;
};

/* catalog confines every answer to one catalogue, which must exist; NULL merges them all. */
struct lookup *lookup_open(struct store *store, const char *catalog, struct error *err);
/* Accepts NULL. */
void lookup_close(struct lookup *lookup);
/* For what a caller wants to live as long as the look-up. */
struct arena *lookup_arena(struct lookup *lookup);
/* The catalogue that confines it, and the id of its row; NULL and 0 if none does. */
const char *lookup_catalog(const struct lookup *lookup);
int64_t lookup_catalog_id(const struct lookup *lookup);
struct store *lookup_store(const struct lookup *lookup);
/* A scan of the look-up's store, whose texts the look-up keeps. */
#define LOOKUP_SCAN(lookup, err, ...) \
    SCAN(lookup_store(lookup), lookup_arena(lookup), err, __VA_ARGS__)

/*
 * The one resolver of a CPUID: an id of any architecture, a core's name, a part number, or a
 * product, board, code name or instance type. A miss names near ones.
 */
const struct lookup_pmu *lookup_core(struct lookup *lookup, const char *cpuid, struct error *err);
/*
 * Any PMU by its id, else its stem, else the key rule. A core PMU is that of its highest cpuid. A
 * counter set that no PMU claims ("Other", a GPU's) comes as an uncore PMU.
 */
const struct lookup_pmu *lookup_pmu(struct lookup *lookup, const char *id, struct error *err);
/*
 * The uncore PMU of a device in /sys/bus/event_source/devices. core, the machine's, chooses among
 * PMUs that come with one model; identifier is the text of the device's file of that name. Either
 * may be NULL, and PMUs that depend on it are then left out.
 */
const struct lookup_pmu *lookup_device(struct lookup *lookup, const char *device,
                                       const struct lookup_pmu *core, const char *identifier,
                                       struct error *err);
/* The PMU of a row of the table `pmu`, or NULL. */
const struct lookup_pmu *lookup_pmu_of_row(struct lookup *lookup, int64_t row);
/* A core for each cpuid and pattern, in their order. Never NULL. */
const struct lookup_pmus *lookup_cores(struct lookup *lookup);
/* The core PMUs that have an id but no cpuid. Never NULL. */
const struct lookup_pmus *lookup_cores_without_cpuid(struct lookup *lookup);
/* Every cpuid that any catalogue gives the PMU's id, with the newest name for it. */
struct lookup_cpuids lookup_cpuids(struct lookup *lookup, const struct lookup_pmu *pmu);
/* The catalogues that describe the PMU, newest first. NULL ends the list. */
const char *const *lookup_pmu_catalogs(struct lookup *lookup, const struct lookup_pmu *pmu);
/* The uncore PMUs that come with this core model; with NULL, every uncore PMU. Never NULL. */
const struct lookup_pmus *lookup_uncores(struct lookup *lookup, const struct lookup_pmu *core);
/*
 * The kinds of core in a hybrid Intel CPU share a cpuid, so each is filed among the model's uncore
 * PMUs, under its device: cpu_core or cpu_atom. Whether pmu is one of those.
 */
bool pmu_is_core_kind(const struct lookup_pmu *pmu);
/* The PMUs that hold a core's events: itself, then any kinds of core. Never NULL. */
const struct lookup_pmus *lookup_with_kinds(struct lookup *lookup, const struct lookup_pmu *pmu);

/* Whether a configuration's <prefix>_cntN or <prefix>_ccnt means this PMU. */
bool pmu_has_prefix(struct lookup *lookup, const struct lookup_pmu *pmu, const char *prefix);
/* The PMU's name in a sentence. */
const char *pmu_label(const struct lookup_pmu *pmu);

/* A PMU's merged events, by code. Read once for each PMU, and some 100 kB for a large core. */
const struct lookup_events *lookup_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                                          struct error *err);
/*
 * One of them by any catalogue's mnemonic, by counter name, or by a name that only one event has.
 * "NAME:OPTION" or "NAME.OPTION" picks an option; leaving out a needed one is ERROR_INPUT.
 */
const struct lookup_match *lookup_event(struct lookup *lookup, const struct lookup_pmu *pmu,
                                        const char *name, struct error *err);
/* Decodes a finished code to its event and option. */
const struct lookup_match *lookup_code(struct lookup *lookup, const struct lookup_pmu *pmu,
                                       uint64_t code, struct error *err);
/*
 * The newest event of that counter name (or named event of that mnemonic) that belongs to no PMU. A
 * PMU's id followed by "_freq" finds "${cluster}_freq", and the match has that PMU.
 */
const struct lookup_match *lookup_counter(struct lookup *lookup, const char *name,
                                          struct error *err);
/* 1 if lookup_counter would find it, 0 if not, or -1. A miss costs no search for near names. */
int lookup_has_counter(struct lookup *lookup, const char *name, struct error *err);
/* What `perf stat -e` takes for the event, or NULL. pmu and option may be NULL. */
const char *lookup_event_perf(struct lookup *lookup, const struct lookup_pmu *pmu,
                              const struct lookup_event *event, const struct lookup_option *option);
/* Some PMU that has an event of that mnemonic or counter name, to explain a miss. */
const struct lookup_pmu *lookup_owner(struct lookup *lookup, const char *name, struct error *err);

/*
 * What a configuration entry selects. With pmu, an entry for other hardware is "none", and those
 * of no PMU still resolve; with NULL, the entry's prefix finds the PMU. A slot resolves even if it
 * is past pmu->counters or its code is not listed (event is then NULL). A named event has the
 * catalogue's code, else the entry's.
 */
const struct lookup_match *lookup_entry(struct lookup *lookup, const struct lookup_pmu *pmu,
                                        const struct configuration_entry *entry, struct error *err);
/*
 * The PMU's entries in the newest configuration that has any, then that one's Linux_* entries.
 * It is empty if there is none. *catalog (optional) gets the catalogue's name, or NULL.
 */
const struct configuration *lookup_configuration(struct lookup *lookup,
                                                 const struct lookup_pmu *pmu, const char **catalog,
                                                 struct error *err);

/*
 * The metrics of the PMU's counter sets that fit its revision (the latest, if unknown), and the
 * generic ones; pmu may be NULL for those alone. They are not merged: the newest catalogue comes
 * first, and within one the PMU's own come before the generic, in the input's order.
 */
const struct lookup_metrics *lookup_metrics(struct lookup *lookup, const struct lookup_pmu *pmu,
                                            struct error *err);

/* For those that walk many events and want few of them whole. */

/* Enough of an event to choose it by. */
struct merged_event {
    int64_t id; /* of the newest record, which speaks for it */
    bool has_code;
    uint64_t code, config1;
    const char *counter, *mnemonic;
    bool has_other_names;  /* than those of the newest record */
    bool may_borrow_words; /* a title, name or description, from an older one */
    ARENA_LIST(const struct event_record) records; /* private: newest first, one a catalogue */
    struct lookup_event *event;                    /* private: NULL until it is read */
};

struct merged_events {
    struct merged_event **items;
    size_t count;
};

/* Ordered by code. NULL on failure. */
const struct merged_events *merged_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                                          struct error *err);
/* A text that is the same only for lists of PMUs whose merged events are. NULL on failure. */
const char *merged_sources(struct lookup *lookup, const struct lookup_pmus *pmus,
                           struct error *err);
const struct lookup_event *merged_event_read(struct lookup *lookup, struct merged_event *merged,
                                             struct error *err);
/* Whether any catalogue gives the event that mnemonic or counter name. */
bool merged_event_is_named(struct lookup *lookup, const struct merged_event *merged,
                           const char *name);
/* The title as some catalogue gives it to the event, or NULL if none does. */
const char *merged_event_title(struct lookup *lookup, const struct merged_event *merged,
                               const char *title);
/* Whether any catalogue gives it that row of `event_text`, which is what a search finds. */
bool merged_event_has_text(const struct merged_event *merged, int64_t text);
/* One catalogue's event, by its id. */
struct lookup_event *lookup_event_by_id(struct lookup *lookup, int64_t id, struct error *err);
/* The event's option that has that finished code, or NULL. */
const struct lookup_option *event_option_of_code(const struct lookup_event *event, uint64_t code);

#endif
