/* What differs between two catalogues, or two cores. answers.h gives the keys. */
#ifndef PMUDB_CATALOG_DIFF_DIFF_H
#define PMUDB_CATALOG_DIFF_DIFF_H

#include "catalog/lookup/lookup.h"
#include "schema/schema.h"

/* A new object with a, b, added[], removed[], changed[] and other. */
json_t *diff_catalogs(struct store *store, const char *a, const char *b, struct error *err);

/* Sets added[], removed[] and changed[] in body. The two look-ups may be the same. */
int diff_cores(struct lookup *before, const struct lookup_pmu *a, struct lookup *after,
               const struct lookup_pmu *b, json_t *body, struct error *err);

#endif
