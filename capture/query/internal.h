/* The steps of a query. */
#ifndef PMUDB_CAPTURE_QUERY_INTERNAL_H
#define PMUDB_CAPTURE_QUERY_INTERNAL_H

#include "capture/query/query.h"

/*
 * Reads capture, counter, metric, expr, cpu, device, by and agg, in the caller's snapshot. Returns
 * -1 on failure. Free the plan either way.
 */
int query_plan_make(struct store *store, const struct params *params, struct query_plan *plan,
                    struct error *err);
void query_plan_free(struct query_plan *plan);

/* The buckets that from, to, step and points ask for, for an answer of series_count series. */
int query_buckets(struct store *store, const struct capture *capture, const struct params *params,
                  size_t series_count, struct buckets *buckets, struct error *err);

#endif
