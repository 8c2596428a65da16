/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_CHANGE_INTERNAL_H
#define PMUDB_CATALOG_CHANGE_INTERNAL_H

#include "catalog/change/change.h"

/* The derived tables refer to every catalogue: empty them before a change, and fill them after. */
void derived_clear(struct sql_writer *writer);
void derived_fill(struct sql_writer *writer);

#endif
