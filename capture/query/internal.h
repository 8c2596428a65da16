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

/* Reads from, to, step, points and split into a result that has its plan. */
int query_buckets(struct store *store, const struct params *params, struct query_result *result,
                  struct error *err);

/* p50, p99.9 and so on, from p0 to p100. */
bool percentile_parse(const char *text, int64_t *percentile);
/* By nearest rank, of at most QUERY_MAX_RANKED values, which it reorders. NULL if there are none.
 */
struct value percentile_of(struct value *values, size_t count, int64_t percentile);

#endif
