/* The series that a formula may draw on, grouped by counter and found by a formula's names. */
#ifndef PMUDB_CAPTURE_METRICS_POOL_H
#define PMUDB_CAPTURE_METRICS_POOL_H

#include "capture/aggregate.h"

/* Counts of different modes must not meet in one metric: their ratio means nothing. */
enum pool_mode {
    POOL_ALL_MODES,
    POOL_USER_MODE,
    POOL_ANY_MODE, /* for a user's formula, which is taken at its word */
};

struct pool {
    const struct capture *capture;
    size_t *series;             /* sorted by counter, then slot */
    struct selection *counters; /* runs of `series`, in order of their first slot */
    size_t counter_count;
};

/* `among` may be NULL, for all the series. */
void pool_init(struct pool *pool, const struct capture *capture, const struct selection *among);
void pool_free(struct pool *pool);

/* What the series of one of the pool's counters have in common. */
static inline const struct series *pool_first(const struct pool *pool,
                                              const struct selection *counter)
{
    return &pool->capture->series[counter->series[0]];
}

/* The counter of that name, else of that event under any of its spellings; NULL if none. */
const struct selection *pool_find(const struct pool *pool, const char *name, enum pool_mode mode);

/* Whether the name fits two counters that differ only in letter case. */
bool pool_is_ambiguous(const struct pool *pool, const char *name);

/* Whether the counter's name ends in perf modifiers that leave user mode out, as ":k" does. */
bool series_excludes_user(const struct series *series);

#endif
