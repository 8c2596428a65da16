/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_PERFMON_INTERNAL_H
#define PMUDB_IMPORTER_PERFMON_INTERNAL_H

#include "importer/perfmon/perfmon.h"

/* A checkout's mapfile.csv, which has a row for each CPU id and each of its files. */

struct perfmon_row {
    const char *id, *file;
    const char *model; /* as Linux's tree calls it, so that their PMUs are one; NULL if unknown */
    const char *unit;  /* "cpu_atom" for a hybrid's kind of core, else NULL */
    bool is_core;
};

/* The rows of files of events. */
struct perfmon_map {
    const char *root; /* the checkout's absolute path */
    ARENA_LIST(struct perfmon_row) rows;
};

/* The checkout that a file is in, to be freed; or NULL. */
char *perfmon_find_root(const struct document *document);

/* Replaces the map with that of `root`. It lives in the reading's scratch arena. */
int perfmon_map_load(struct perfmon_map *map, struct reading *reading, const char *root,
                     struct error *err);

#endif
