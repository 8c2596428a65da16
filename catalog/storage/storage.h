/* Reads a query's rows column by column, copying what must outlive the row into an arena. */
#ifndef PMUDB_CATALOG_STORAGE_STORAGE_H
#define PMUDB_CATALOG_STORAGE_STORAGE_H

#include "catalog/model/model.h"
#include "schema/schema.h"

struct scan {
    struct store *store;
    struct arena *arena;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    struct error *err;
    int column;
    int status; /* once scan_next() has given false: 0 at the end, -1 on failure */
};

/* The arguments after err are store_query()'s. Step it to its end, which resets it. */
#define SCAN(from, into, error, ...)                                   \
    ((struct scan){.store = (from),                                    \
                   .arena = (into),                                    \
                   .statement = store_query(from, error, __VA_ARGS__), \
                   .err = (error)})

bool scan_next(struct scan *scan);

/* Each takes the next column. */
const char *scan_text(struct scan *scan); /* NULL for NULL */
int64_t scan_id(struct scan *scan);       /* 0 for NULL */
int scan_int(struct scan *scan);          /* 0 for NULL */
int64_t scan_optional(struct scan *scan); /* -1 for NULL */
double scan_real(struct scan *scan);
bool scan_code(struct scan *scan, uint64_t *code); /* false for NULL */
struct attributes scan_attributes(struct scan *scan);

/* Whole records, from these columns of `configuration_entry e` and of `metric m`. */
#define ENTRY_COLUMNS "e.counter, e.code, e.count, e.cores, e.line, e.attributes"
#define METRIC_COLUMNS                                                                          \
    "m.name, m.title, m.description, m.formula, m.unit, m.scale, m.group_names, m.unsupported," \
    " m.counter_set, m.min_revision, m.max_revision, m.file, m.attributes"
void scan_entry(struct scan *scan, struct configuration_entry *entry);
void scan_metric(struct scan *scan, struct catalog_metric *metric);

#endif
