/* Writing a catalogue's rows. The first failure sticks, and later calls then do nothing. */
#ifndef PMUDB_CATALOG_STORAGE_INTERNAL_H
#define PMUDB_CATALOG_STORAGE_INTERNAL_H

#include "catalog/model/model.h"
#include "catalog/storage/storage.h"
#include "common/base/base.h"

static inline const char *encoded(struct sql_writer *writer, const struct attributes *attributes)
{
    return attributes_encode(&writer->arena, attributes);
}

/* Inserts every record of the catalogue under the row `id` of the table `catalog`. */
void records_write(struct sql_writer *writer, const struct catalog *catalog, int64_t id);
/* Its parts. The categories have consecutive ids; owner is 0 for the elements of a root. */
void events_write(struct sql_writer *writer, const struct catalog *catalog, int64_t id,
                  int64_t first_category);
void elements_write(struct sql_writer *writer, const struct elements *elements, int64_t id,
                    const char *place, int64_t owner);

/* The derived tables refer to every catalogue: empty them before a change, and fill them after. */
void derived_clear(struct sql_writer *writer);
void derived_fill(struct sql_writer *writer);

#endif
