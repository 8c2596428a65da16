/* A catalogue's records as items to compare. Where a record was written is not part of it. */
#ifndef PMUDB_CATALOG_DIFF_RECORDS_H
#define PMUDB_CATALOG_DIFF_RECORDS_H

#include "catalog/diff/items.h"

struct diff_side {
    struct catalog *catalog;
    json_t *renamed;           /* the keys of its counter sets that the other side has renamed */
    struct diff_items records; /* PMUs, events, options and configuration entries */
    struct diff_items other;   /* counter sets, categories, metrics and unknown elements */
};

/* Fills both lists. */
void diff_side_list(struct diff_side *side);

#endif
