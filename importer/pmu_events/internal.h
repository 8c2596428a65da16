/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_PMU_EVENTS_INTERNAL_H
#define PMUDB_IMPORTER_PMU_EVENTS_INTERNAL_H

#include "importer/pmu_events/pmu_events.h"

/*
 * Where a file stands in Linux's tools/perf/pmu-events. A topic file says nothing of its CPU: that
 * follows from its folder and the map file above it, which is loaded on demand, so that one
 * model's folder imports just as it does with the whole tree.
 */

enum {
    TREE_MAX_UNITS = 256, /* of a model */
};

enum model_kind {
    MODEL_CORE,     /* named by the map file */
    MODEL_SYSTEM,   /* a sys folder: units that any machine may have */
    MODEL_STANDARD, /* the architecture's root, which others refer to by ArchStdEvent */
    MODEL_COMMON,   /* arch/common, for every machine */
    MODEL_STRAY,
};

/* One folder of topic files. */
struct model {
    enum model_kind kind;
    struct architecture *architecture; /* NULL if no map file is above it */
    const char *folder;                /* from the map file's */
    const char *name, *stem;
    const char *set; /* NULL until a file of it is read */
    bool is_x86;
    int counters; /* -1 if unknown */
    struct attributes attributes;
    ARENA_LIST(struct uncore_unit) units;
};

/* An uncore PMU of a model. */
struct uncore_unit {
    const char *name, *set;
    struct catalog_pmu *pmu;
};

struct map_row {
    const char *id, *version, *type;
    uint32_t cpuid; /* 0 if the id is a pattern */
    bool is_valid;
    struct model *model;
    int line;
};

struct architecture {
    const char *absolute, *path, *map_path, *name;
    bool is_whole;     /* the map file itself is among the files to import */
    json_t *standards; /* by name in lower case */
    ARENA_LIST(struct map_row) rows;
};

/* Zeroed, it is empty. */
struct tree {
    ARENA_LIST(struct architecture) architectures;
    ARENA_LIST(struct model) models;
};

/* The model of the folder that a file is in. NULL if the files that it depends on are faulty. */
struct model *tree_model(struct tree *tree, struct reading *reading,
                         const struct document *document, struct error *err);
/* The entry that an ArchStdEvent names, or NULL. */
json_t *tree_standard(const struct model *model, const char *name);

/* In model.c. A path less its last part. */
char *path_parent(struct arena *arena, const char *path);
/* The architecture's model of that folder, added if new. */
struct model *model_add(struct tree *tree, struct reading *reading,
                        struct architecture *architecture, const char *folder);

/* In map.c. Reads the rows of the architecture's map file. */
int map_load(struct tree *tree, struct reading *reading, struct architecture *architecture,
             struct error *err);
/* Adds the core PMUs, once all topic files are read, and warns of absent folders. */
void map_add_cores(struct reading *reading, const struct architecture *architecture);

/* In unit.c. The model's unit of that name and Compat (may be NULL), added if new; NULL on failure.
 */
struct uncore_unit *unit_find(struct reading *reading, struct model *model, const char *name,
                              const char *compat, struct error *err);
/* Whether a Unit, which may be NULL, means the core's own PMU. */
bool unit_is_core(const char *name);

#endif
