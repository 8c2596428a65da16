/*
 * A gator configuration of any revision: a wish list of counters for all hardware. The importer
 * makes one, a catalogue may hold several, and lookup_entry() says what an entry selects.
 */
#ifndef PMUDB_CATALOG_CONFIGURATION_H
#define PMUDB_CATALOG_CONFIGURATION_H

#include <stdbool.h>
#include <stdint.h>

#include "catalog/attributes.h"

enum {
    CONFIGURATION_MAX_ENTRIES = 10000, /* to check, or in all of one catalogue */
    CONFIGURATION_LATEST = 3           /* the current one, which pmudb writes */
};

struct configuration_entry {
    const char *counter; /* as written: "Krait_cnt1", "Linux_net_rx"; NULL if it is missing */
    bool has_code;
    uint64_t code;                /* the `event` attribute, a finished code */
    int64_t count;                /* event-based sampling period; -1 if absent */
    int64_t cores;                /* -1 if absent */
    int line;                     /* 0 if unknown */
    struct attributes attributes; /* all others, and any of the above that could not be read */
};

struct configuration {
    struct arena arena;           /* holds the texts; add attributes and elements through it */
    const char *file;             /* may be NULL */
    int revision;                 /* -1 if the root has none */
    struct attributes attributes; /* the root's others, such as `version` */
    ARENA_LIST(struct configuration_entry) entries;
    struct elements elements; /* <spe>, <template> and unknown children of the root */
};

/* file and counter are copied, and may be NULL. */
struct configuration *configuration_new(const char *file);
struct configuration_entry *configuration_add(struct configuration *configuration,
                                              const char *counter);
/* Accepts NULL. */
void configuration_free(struct configuration *configuration);

#endif
