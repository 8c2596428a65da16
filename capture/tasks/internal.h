/* A ranking of tasks in memory. Functions give -1 on failure. */
#ifndef PMUDB_CAPTURE_TASKS_INTERNAL_H
#define PMUDB_CAPTURE_TASKS_INTERNAL_H

#include "capture/metrics/metrics.h"
#include "capture/select/select.h"
#include "capture/tasks/tasks.h"

/* The counters and metrics that a request asks for. Start from all zero. */

struct columns {
    struct arena arena;
    struct task_counters stored;
    struct selection *series; /* by slot: the capture's series of that name, of which may be none */
    size_t *shown;            /* slots; the first sorts */
    size_t shown_count;
    struct bound_metrics metrics;
    size_t **inputs; /* for each metric, its inputs' slots */
};

/* Reads counter and metric. Free the columns even on failure. */
int columns_choose(struct store *store, const struct capture *capture, const struct params *params,
                   struct columns *columns, struct error *err);
void columns_free(struct columns *columns);

/* Tasks in rows, and each row's totals. */

enum ranking_by {
    BY_NAME,
    BY_PROCESS,
    BY_THREAD,
};

struct ranking_row {
    int64_t task;        /* the number of the latest task that names it */
    const char *process; /* that task's process's name */
    int64_t processes;
    double *totals; /* by slot; NaN where no task had a value */
    bool *partial;  /* by slot: some task had none */
    double *trend;  /* by bucket, for the rows that are shown; else NULL */
};

/* Set the first six members, and zero the rest. */
struct ranking {
    struct store *store;
    const struct capture *capture;
    const struct columns *columns;
    struct task_filter filter;
    enum ranking_by by;
    struct buckets buckets;

    struct ranking_row **rows; /* the greatest first */
    size_t row_count;
    struct ranking_row all;
    struct ranking_row *unattributed; /* NULL if it is not among the rows */
    struct tick_extent first;         /* the first step that was counted */
    int64_t last_ns, stepped_ns;      /* the last one's end, and the length of them all */
    int64_t *bucket_ns;               /* the length of each bucket's steps */

    struct arena arena;
    struct member *members;
    size_t member_count;
    struct map names;
};

int ranking_make(struct ranking *ranking, struct error *err);
/* Gives trends to `all` and to the rows in [begin, end). */
int ranking_trace(struct ranking *ranking, size_t begin, size_t end, struct error *err);
void ranking_free(struct ranking *ranking);

#endif
