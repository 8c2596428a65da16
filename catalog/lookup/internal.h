/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_LOOKUP_INTERNAL_H
#define PMUDB_CATALOG_LOOKUP_INTERNAL_H

#include "catalog/lookup/lookup.h"
#include "catalog/storage/storage.h"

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
    bool has_code, has_options, is_described;
    uint64_t code, config1;
    uint64_t first_code; /* with the lowest option, since a bare code may repeat */
    const char *counter, *mnemonic, *title, *name;
};

struct pmu_links {
    const struct pmu_row *identity;
    struct pmu_rows rows; /* newest first */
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
    struct map categories;   /* the records read so far, by their category's id */
    struct map attributes;   /* of the events read so far, by their stored text */
};

#define LOOKUP_NEW(lookup, type) ((type *)arena_alloc(&(lookup)->arena, sizeof(type)))

/* The PMU that rows describe. identity is one of them, or NULL for the newest that states one. */
const struct lookup_pmu *pmu_from_rows(struct lookup *lookup, struct pmu_rows rows,
                                       const struct pmu_row *identity, const char *cpuid,
                                       int revision);
/* The rows of `from` for one cpuid or pattern, given as they spell it. */
struct pmu_rows core_rows(struct lookup *lookup, const struct pmu_rows *from, const char *cpuid,
                          int revision);
/* NULL if there is none. revision (or -1) holds for an Arm cpuid that is not a whole MIDR. */
const struct lookup_pmu *core_by_id(struct lookup *lookup, const struct pmu_rows *from,
                                    const char *id, int revision);
/*
 * A confined look-up may use another catalogue's PMU, so that a file of events alone still
 * answers. 1 if it may use this one, else 0; -1 on failure.
 */
int pmu_may_borrow(struct lookup *lookup, const struct lookup_pmu *pmu, struct error *err);
/* A match with the event's own code, or its option's. Any of the three may be NULL. */
struct lookup_match *match_new(struct lookup *lookup, const struct lookup_pmu *pmu,
                               const struct lookup_event *event,
                               const struct lookup_option *option);

#endif
