/* Writing a catalogue's rows. The first failure sticks, and later calls then do nothing. */
#ifndef PMUDB_CATALOG_STORAGE_WRITER_H
#define PMUDB_CATALOG_STORAGE_WRITER_H

#include "catalog/model.h"
#include "common/error.h"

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

/* Inserts every record of the catalogue under the row `id` of the table `catalog`. */
void records_write(struct writer *writer, const struct catalog *catalog, int64_t id);

/* The derived tables refer to every catalogue: empty them before a change, and fill them after. */
void derived_clear(struct writer *writer);
void derived_fill(struct writer *writer);

#endif
