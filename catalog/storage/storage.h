/* A catalogue's rows, in and out. */
#ifndef PMUDB_CATALOG_STORAGE_STORAGE_H
#define PMUDB_CATALOG_STORAGE_STORAGE_H

#include "catalog/model/model.h"
#include "schema/schema.h"

/* NULL with ERROR_NOT_FOUND if there is none of that name. The caller holds a read snapshot. */
struct catalog *catalog_load(struct store *store, const char *name, struct error *err);
/* The id of its row, or -1 with ERROR_NOT_FOUND and the near names. */
int64_t catalog_find(struct store *store, const char *name, struct error *err);
/* A number that grows whenever any catalogue changes (one row is read); -1 on failure. */
int64_t catalog_generation(struct store *store, struct error *err);

/* In the caller's transaction, and without regard to the tables that link catalogues. */
void catalog_insert(struct sql_writer *writer, const struct catalog *catalog);
void catalog_delete(struct sql_writer *writer, int64_t id);

/* For other readers of these tables. Each takes the next columns of a scan. */

struct attributes scan_attributes(struct scan *scan);

/* Whole records, from these columns of `configuration_entry e` and of `metric m`. */
#define ENTRY_COLUMNS "e.counter, e.code, e.count, e.cores, e.line, e.attributes"
#define METRIC_COLUMNS                                                                          \
    "m.name, m.title, m.description, m.formula, m.unit, m.scale, m.group_names, m.unsupported," \
    " m.counter_set, m.min_revision, m.max_revision, m.file, m.attributes"
void scan_entry(struct scan *scan, struct configuration_entry *entry);
void scan_metric(struct scan *scan, struct catalog_metric *metric);

#endif
