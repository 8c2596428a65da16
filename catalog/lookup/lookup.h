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
#include "catalog/storage/storage.h"
#include "common/base/base.h"

struct lookup;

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
    /* Cores only. "0x41d03", or an x86 or RISC-V id as given; a pattern if found by name. */
    const char *cpuid;
    int revision;                  /* CATALOG_REVISION, if a whole MIDR was given; else -1 */
    ARENA_LIST(const char) others; /* the lower cpuids that the name also fits */
    struct pmu_links *links;       /* private */
};

struct lookup_pmus {
    struct lookup_pmu **items;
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

/* cpuid is "0x41d03", "41D03", a MIDR, a name, or an x86 or RISC-V id. A miss names near ones. */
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
/* A core for each cpuid and pattern, in their order. Never NULL. */
const struct lookup_pmus *lookup_cores(struct lookup *lookup);
/* The uncore PMUs that come with this core model; with NULL, every uncore PMU. Never NULL. */
const struct lookup_pmus *lookup_uncores(struct lookup *lookup, const struct lookup_pmu *core);
/*
 * The kinds of core in a hybrid Intel CPU share a cpuid, so each is filed among the model's uncore
 * PMUs, under its device: cpu_core or cpu_atom. Whether pmu is one of those.
 */
bool pmu_is_core_kind(const struct lookup_pmu *pmu);
/* The PMUs that hold a core's events: itself, then any kinds of core. Never NULL. */
const struct lookup_pmus *lookup_with_kinds(struct lookup *lookup, const struct lookup_pmu *pmu);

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
/* 1 if lookup_counter would find it, 0 if not, or -1. It spares a miss the search for near names.
 */
int lookup_has_counter(struct lookup *lookup, const char *name, struct error *err);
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

/* What the look-up's files share with each other, with the answers and with the derived tables. */

/* One catalogue's word on one cpuid, or on one PMU that has none. */
struct pmu_row {
    int64_t id, catalog_id;
    const char *catalog;
    enum pmu_kind kind;
    const char *name, *name_key, *core, *counter_set, *set_key;
    int counters, version;
    bool has_cycles, is_stated, is_local;
    bool owns_stem; /* no other PMU of its catalogue has the stem as its id */
    const char *device, *parent, *compat;
    const char *attributes; /* encoded */
    const char *cpuid;
    bool is_pattern;
    int min_revision;
};

struct pmu_rows {
    const struct pmu_row **items;
    size_t count;
};

/* What merging needs of one catalogue's event. */
struct event_record {
    int64_t id, text, recency;
    bool has_code, has_options;
    uint64_t code, config1;
    uint64_t first_code; /* with the lowest option, since a bare code may repeat */
    const char *counter, *mnemonic, *name;
};

struct merged_event {
    ARENA_LIST(const struct event_record) records; /* newest first; at most one a catalogue */
    bool has_code;
    uint64_t code;
    const char *counter, *mnemonic;
    struct lookup_event *event; /* NULL until merged_event_read() */
};

struct merged_events {
    struct merged_event **items;
    size_t count;
};

struct pmu_links {
    const struct pmu_row *identity;
    struct pmu_rows rows; /* newest first */
    const char *prefix;   /* of its slots in a gator configuration; NULL if gator has none */
    struct merged_events *merged;
    struct lookup_events *events;
};

struct lookup {
    struct store *store;
    struct arena arena;
    const char *catalog; /* NULL, with an id of 0, unless it is confined */
    int64_t catalog_id;
    struct pmu_rows rows;    /* of every catalogue, newest first, then in the input's order */
    struct pmu_rows visible; /* those that confinement leaves */
    struct lookup_pmus pmus; /* all made so far, so that each is merged once */
    void *categories;        /* a tsearch tree of the records read so far */
};

#define LOOKUP_SCAN(lookup, err, ...) SCAN((lookup)->store, &(lookup)->arena, err, __VA_ARGS__)
#define LOOKUP_NEW(lookup, type) ((type *)arena_alloc(&(lookup)->arena, sizeof(type)))

/* The PMU that rows describe. identity is one of them, or NULL for the newest that states one. */
struct lookup_pmu *pmu_from_rows(struct lookup *lookup, struct pmu_rows rows,
                                 const struct pmu_row *identity, const char *cpuid, int revision);
/* The rows of `from` for one cpuid or pattern, given as they spell it. */
struct pmu_rows core_rows(struct lookup *lookup, const struct pmu_rows *from, const char *cpuid,
                          int revision);
/*
 * A confined look-up may use another catalogue's PMU, so that a file of events alone still
 * answers. 1 if it may use this one, else 0; -1 on failure.
 */
int pmu_may_borrow(struct lookup *lookup, const struct lookup_pmu *pmu, struct error *err);
/* Whether a configuration's <prefix>_cntN or <prefix>_ccnt means this PMU. */
bool pmu_has_prefix(struct lookup *lookup, const struct lookup_pmu *pmu, const char *prefix);
/* The PMU's name in a sentence. */
const char *pmu_label(const struct lookup_pmu *pmu);

/* Ordered by code. NULL on failure. */
const struct merged_events *merged_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                                          struct error *err);
const struct lookup_event *merged_event_read(struct lookup *lookup, struct merged_event *merged,
                                             struct error *err);
/* Whether any catalogue gives the event that mnemonic or counter name. */
bool merged_event_is_named(struct lookup *lookup, const struct merged_event *merged,
                           const char *name);
/* One catalogue's event, by its id. */
struct lookup_event *event_read(struct lookup *lookup, int64_t id, struct error *err);
/* The event's option that has that finished code, or NULL. */
const struct lookup_option *event_option_of_code(const struct lookup_event *event, uint64_t code);
/* A match with the event's own code, or its option's. Any of the three may be NULL. */
struct lookup_match *match_new(struct lookup *lookup, const struct lookup_pmu *pmu,
                               const struct lookup_event *event,
                               const struct lookup_option *option);

#endif
