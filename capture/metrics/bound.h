/* Building bound metrics. Private to the files of this folder. */
#ifndef PMUDB_CAPTURE_METRICS_BOUND_H
#define PMUDB_CAPTURE_METRICS_BOUND_H

#include "capture/metrics.h"
#include "capture/metrics/pool.h"

/* Gives `metric` the formula, which it takes even on failure, and the series of its inputs, each of
 * which is one of the pool's counters. ERROR_NOT_FOUND if they have no CPU in common. */
int bound_metric_attach(struct bound_metric *metric, struct formula *formula,
                        const struct pool *pool, struct error *err);

/* Whether two clusters' results are one metric with one formula. */
bool bound_metric_same(const struct bound_metric *a, const struct bound_metric *b);
/* Adds the series and the cluster of `other`, for which bound_metric_same holds. */
void bound_metric_merge(struct bound_metric *metric, const struct bound_metric *other);

void bound_metric_clear(struct bound_metric *metric);

#endif
