/* Reads a query's rows column by column, copying what must outlive the row into an arena. */
#ifndef PMUDB_CATALOG_CURSOR_H
#define PMUDB_CATALOG_CURSOR_H

#include "catalog/model.h"
#include "schema/statement.h"

struct cursor {
    struct store *store;
    struct arena *arena;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    struct error *err;
    int column;
    int status; /* once cursor_next() has given false: 0 at the end, -1 on failure */
};

/* The arguments after err are store_query()'s. Step it to its end, which resets it. */
#define CURSOR(from, into, error, ...)                                   \
    ((struct cursor){.store = (from),                                    \
                     .arena = (into),                                    \
                     .statement = store_query(from, error, __VA_ARGS__), \
                     .err = (error)})

bool cursor_next(struct cursor *cursor);

/* Each takes the next column. */
const char *cursor_text(struct cursor *cursor); /* NULL for NULL */
int64_t cursor_id(struct cursor *cursor);       /* 0 for NULL */
int cursor_int(struct cursor *cursor);          /* 0 for NULL */
int64_t cursor_optional(struct cursor *cursor); /* -1 for NULL */
double cursor_real(struct cursor *cursor);
bool cursor_code(struct cursor *cursor, uint64_t *code); /* false for NULL */
struct attributes cursor_attributes(struct cursor *cursor);

/* Whole records, from these columns of `configuration_entry e` and of `metric m`. */
#define ENTRY_COLUMNS "e.counter, e.code, e.count, e.cores, e.line, e.attributes"
#define METRIC_COLUMNS                                                                          \
    "m.name, m.title, m.description, m.formula, m.unit, m.scale, m.group_names, m.unsupported," \
    " m.counter_set, m.min_revision, m.max_revision, m.file, m.attributes"
void cursor_entry(struct cursor *cursor, struct configuration_entry *entry);
void cursor_metric(struct cursor *cursor, struct catalog_metric *metric);

#endif
