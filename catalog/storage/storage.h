/* Reads a query's rows column by column, copying what must outlive the row into an arena. */
#ifndef PMUDB_CATALOG_STORAGE_STORAGE_H
#define PMUDB_CATALOG_STORAGE_STORAGE_H

#include "catalog/model/model.h"
#include "schema/schema.h"

struct attributes scan_attributes(struct scan *scan);

/* Whole records, from these columns of `configuration_entry e` and of `metric m`. */
#define ENTRY_COLUMNS "e.counter, e.code, e.count, e.cores, e.line, e.attributes"
#define METRIC_COLUMNS                                                                          \
    "m.name, m.title, m.description, m.formula, m.unit, m.scale, m.group_names, m.unsupported," \
    " m.counter_set, m.min_revision, m.max_revision, m.file, m.attributes"
void scan_entry(struct scan *scan, struct configuration_entry *entry);
void scan_metric(struct scan *scan, struct catalog_metric *metric);

#endif
