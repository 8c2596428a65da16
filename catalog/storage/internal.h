/* Writing a catalogue's rows. The first failure sticks, and later calls then do nothing. */
#ifndef PMUDB_CATALOG_STORAGE_INTERNAL_H
#define PMUDB_CATALOG_STORAGE_INTERNAL_H

#include "catalog/model/model.h"
#include "catalog/storage/storage.h"
#include "common/base/base.h"

enum {
    WRITER_MAX_VALUES = 20,
    BATCH_ROWS = 32
};

struct writer {
    struct store *store;
    struct error *err;
    struct arena arena; /* the caller frees it */
    bool failed;
};

/*
 * Runs a statement, and gives the id of the row that it inserted. types has a letter a parameter:
 *   s text or NULL      i int          l int64_t     d double     a const struct attributes *
 *   o int64_t, NULL if negative        r int64_t, a row's id or NULL if 0
 *   c a bool and a uint64_t, NULL if the bool is false
 */
int64_t writer_run(struct writer *writer, const char *sql, const char *types, ...);

/* The first column of a query with at most one parameter; 0 for NULL. */
int64_t writer_get(struct writer *writer, const char *sql, int64_t parameter);

/* Rows of one table, inserted many to a statement, which halves their cost. */
struct batch {
    struct writer *writer;
    const char *types, *one_row, *all_rows;
    size_t columns, rows;
    struct sql_value *values;
};

/* types is as above, for every column. The texts of a row must live until batch_finish(). */
struct batch batch_start(struct writer *writer, const char *table, const char *types);
void batch_add(struct batch *batch, ...);
void batch_finish(struct batch *batch);

/* Inserts every record of the catalogue under the row `id` of the table `catalog`. */
void records_write(struct writer *writer, const struct catalog *catalog, int64_t id);
/* Its parts. The categories have consecutive ids; owner is 0 for the elements of a root. */
void events_write(struct writer *writer, const struct catalog *catalog, int64_t id,
                  int64_t first_category);
void elements_write(struct writer *writer, const struct elements *elements, int64_t id,
                    const char *place, int64_t owner);

/* The derived tables refer to every catalogue: empty them before a change, and fill them after. */
void derived_clear(struct writer *writer);
void derived_fill(struct writer *writer);

#endif
