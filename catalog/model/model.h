/* A catalogue in memory. */
#ifndef PMUDB_CATALOG_MODEL_MODEL_H
#define PMUDB_CATALOG_MODEL_MODEL_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"

/* What a record holds beyond its typed fields: attributes as written, and unknown elements. */

struct attribute {
    const char *name, *value; /* UTF-8, never NULL */
};

/* In the input's order; a name occurs once. Zeroed, it is empty. */
struct attributes {
    struct attribute *items;
    size_t count;
};

struct elements {
    struct element **items;
    size_t count;
};

/* An element that pmudb keeps without acting on it: <spe>, <template>, anything unknown. */
struct element {
    const char *name;
    const char *text; /* character data, or NULL */
    struct attributes attributes;
    struct elements children;
};

/* Copies both texts. A name that is there already gets the new value; a NULL value is skipped. */
void attributes_set(struct arena *arena, struct attributes *attributes, const char *name,
                    const char *value);
/* NULL if absent. */
const char *attributes_get(const struct attributes *attributes, const char *name);
/* Reads a boolean as gator does; fallback if it is absent or neither true nor false. */
bool attributes_flag(const struct attributes *attributes, const char *name, bool fallback);

/* A record's optional numbers as JSON: null if it is absent, or negative. */
json_t *optional_code_json(bool has_code, uint64_t code);
json_t *optional_count_json(int64_t count);

/* A new JSON object of strings. */
json_t *attributes_to_json(const struct attributes *attributes);
/* The stored form, which is that object's text. Both take and give NULL for "none". */
const char *attributes_encode(struct arena *arena, const struct attributes *attributes);
struct attributes attributes_decode(struct arena *arena, const char *text);

/* Appends an empty element. The name is copied. */
struct element *elements_add(struct arena *arena, struct elements *elements, const char *name);
/* A new array of {element, attributes, text, children}, or null if there are none. */
json_t *elements_to_json(const struct elements *elements);

/*
 * A gator configuration of any revision: a wish list of counters for all hardware. The importer
 * makes one, a catalogue may hold several, and lookup_entry() says what an entry selects.
 */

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

/*
 * A catalogue in memory. A reader builds one and catalog_save() stores it; catalog_load() gives
 * it back for export and comparison.
 *
 * A builder returns a record with nothing set but what it was given (copied), and the caller fills
 * in the rest. Texts are UTF-8 and must live as long as the catalogue: use catalog_text(), or
 * `&catalog->arena` for attributes and elements. Any text may be NULL, for "absent".
 *
 * `attributes` holds, as written, whatever has no field of its own. A value that cannot be read
 * leaves its field absent and goes there too, under its own name.
 *
 * Records link by name, as gator's do: a PMU with the stem "S" has every category whose
 * counter_set is "S_cnt" (or "S_cntX", or plain "S"), in any catalogue, by counter_key().
 */

#define CATALOG_BUILTIN "builtin"

enum pmu_kind {
    PMU_CORE,
    PMU_UNCORE,
    PMU_SMMUV3
};

struct catalog_cpuid {
    uint32_t value;      /* implementer << 12 | part; 0 for a pattern, or if unreadable */
    const char *pattern; /* POSIX ERE for a whole x86 or RISC-V id; the first added wins */
    /* The first MIDR revision described, or -1. Of one catalogue's PMUs that give one for the
     * same cpuid, a look-up takes only the one that fits best. */
    int min_revision;
    size_t position; /* order of adding, over the whole catalogue */
    struct attributes attributes;
};

/* One element of pmus.xml, so version 1 repeats an id; or one core or unit of a JSON source. */
struct catalog_pmu {
    enum pmu_kind kind;
    const char *id;          /* `id`, or `pmnc_name`; an uncore's may hold %d and %s */
    const char *core;        /* `core_name` */
    const char *counter_set; /* the stem, without "_cnt", with the format's default applied */
    int counters;            /* -1 if unknown */
    bool has_cycles;         /* has a cycle counter; true at first */
    int version;             /* of the pmus.xml that it came from; 0 for other formats */
    /* The id and core are a stand-in, such as a map file's folder name, and yield to any
     * catalogue that states them. */
    bool unstated;
    /* The stem means something in this catalogue alone, and is compared exactly. Set it for every
     * JSON source: Linux's folder "neoverse-v3" must not pull in gator's set of that name. */
    bool local;
    /* Uncore only. An id is looked up by itself, so make it unique: "amdzen3.amd_l3". */
    const char *device; /* sysfs name, with wildcards, if not the id; "_N" may follow it */
    const char *parent; /* the stem of the core PMU that it comes with; NULL for any machine */
    const char *compat; /* ";"-separated POSIX EREs for the device's `identifier` file */
    ARENA_LIST(struct catalog_cpuid) cpuids;
    const char *file;
    int line;
    struct attributes attributes; /* dt_name, profile, spe... */
    struct elements elements;
};

/* A <counter> child of a set. */
struct catalog_slot {
    const char *name;
    struct attributes attributes;
};

/* Optional: categories link to PMUs without one. */
struct catalog_counter_set {
    const char *name; /* as written, with "_cnt" */
    int count;        /* -1 if absent; the size is then the number of slots */
    ARENA_LIST(struct catalog_slot) slots;
    struct catalog_category *category; /* the one that it is nested in, or NULL */
    const char *file;
    int line;
    struct attributes attributes;
};

struct catalog_option {
    const char *name, *description;
    bool has_delta;
    uint64_t delta;
    struct attributes attributes;
};

struct catalog_option_set {
    const char *name;
    ARENA_LIST(struct catalog_option) options;
    struct attributes attributes;
};

struct catalog_event {
    bool has_code, has_config1;
    uint64_t code; /* the finished perf `config`, before any option's delta */
    uint64_t config1;
    const char *terms; /* to encode through a device's format/: "event=0x1c0,umask=0x2" */
    const char *counter, *mnemonic, *title, *name, *description;
    const char *option_set; /* the name of one in the same category, which may be missing */
    int line;
    /* Look-ups interpret gator's units, class, display, operation, multiplier, modifier,
     * per_cpu, average_cores and percentage from here. */
    struct attributes attributes;
    struct elements elements;
};

struct catalog_category {
    const char *name;
    const char *counter_set; /* as written; the set need not exist; NULL for events of no PMU */
    ARENA_LIST(struct catalog_option_set) option_sets;
    ARENA_LIST(struct catalog_event) events;
    const char *file;
    int line;
    struct attributes attributes;
    struct elements elements;
};

struct catalog_metric {
    const char *name, *title, *description;
    const char *formula;
    const char *unit;
    double scale;                   /* shown value = formula * scale; 1 at first */
    const char *groups;             /* ";"-separated */
    const char *unsupported;        /* why the formula cannot be computed; NULL if it can */
    const char *counter_set;        /* links as a category's does; NULL for any machine */
    int min_revision, max_revision; /* inclusive; 0 and CPUID_MAX_REVISION at first */
    const char *file;
    struct attributes attributes;
};

struct catalog_metric_group {
    const char *name, *title, *description;
    const char *counter_set; /* as a metric's */
    struct attributes attributes;
};

struct catalog {
    struct arena arena;
    const char *name;
    const char *format;  /* for people: "gator", "arm-data, arm-telemetry" */
    const char *source;  /* where it was read from */
    const char *version; /* any text that tells one edition of the content from another */
    ARENA_LIST(struct catalog_pmu) pmus;
    ARENA_LIST(struct catalog_counter_set) counter_sets;
    ARENA_LIST(struct catalog_category) categories;
    ARENA_LIST(struct configuration) configurations;
    ARENA_LIST(struct catalog_metric) metrics;
    ARENA_LIST(struct catalog_metric_group) metric_groups;
    struct elements elements;     /* at the top of events files: <spe> and unknown ones */
    struct elements pmu_elements; /* unknown children of <pmus> */
    size_t cpuid_count;
};

/* As in the /catalogs answer. */
struct catalog_counts {
    size_t cpuids, uncore_pmus, events, options, configuration_entries, metrics;
};

struct catalog *catalog_new(const char *name);
/* Accepts NULL. */
void catalog_free(struct catalog *catalog);
/* A copy that lives as long as the catalogue; NULL for NULL. */
const char *catalog_text(struct catalog *catalog, const char *text);

struct catalog_pmu *catalog_add_pmu(struct catalog *catalog, enum pmu_kind kind, const char *id);
/* Give a value and NULL, or 0 and a pattern. */
struct catalog_cpuid *catalog_add_cpuid(struct catalog *catalog, struct catalog_pmu *pmu,
                                        uint32_t value, const char *pattern);
struct catalog_counter_set *catalog_add_counter_set(struct catalog *catalog, const char *name);
struct catalog_slot *catalog_add_slot(struct catalog *catalog, struct catalog_counter_set *set,
                                      const char *name);
struct catalog_category *catalog_add_category(struct catalog *catalog, const char *name,
                                              const char *counter_set);
struct catalog_option_set *catalog_add_option_set(struct catalog *catalog,
                                                  struct catalog_category *category,
                                                  const char *name);
struct catalog_option *catalog_add_option(struct catalog *catalog, struct catalog_option_set *set,
                                          const char *name);
struct catalog_event *catalog_add_event(struct catalog *catalog, struct catalog_category *category);
struct catalog_metric *catalog_add_metric(struct catalog *catalog, const char *name,
                                          const char *formula);
struct catalog_metric_group *catalog_add_metric_group(struct catalog *catalog, const char *name);
/* The catalogue takes the configuration over, and frees it. */
void catalog_add_configuration(struct catalog *catalog, struct configuration *configuration);

/* The category's first option set of that name, or NULL. name may be NULL. */
struct catalog_option_set *catalog_find_option_set(const struct catalog_category *category,
                                                   const char *name);
struct catalog_counts catalog_count(const struct catalog *catalog);
/* "0x41d03", else its pattern, which may be NULL. */
const char *catalog_cpuid_format(struct arena *arena, const struct catalog_cpuid *cpuid);
/* "core", "uncore" or "smmuv3". */
const char *pmu_kind_name(enum pmu_kind kind);
enum pmu_kind pmu_kind_parse(const char *name);

/* How an event's samples are combined and shown, from the attributes of any gator release. */

struct presentation {
    const char *unit;            /* NULL if there is none */
    const char *class, *display; /* literals; see struct lookup_event */
    double multiplier;
};

struct presentation presentation_read(const struct attributes *attributes);

#endif
