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
    int64_t task;        /* the id of the latest task that names it */
    const char *process; /* that task's process's name */
    int64_t processes;
    double *totals; /* by slot; NaN where no task had a value */
    bool *partial;  /* by slot: some task had none */
    double *trend;  /* by bucket, for the rows that are shown; else NULL */
};

#define NO_SLOT SIZE_MAX

/* A capture whose tasks are ranked. */
struct ranking_source {
    struct capture *capture; /* NULL for one of a timeline that is outside the range */
    struct columns columns;
    size_t *slots; /* for each of the ranking's slots, its own or NO_SLOT */
    struct member *members;
    size_t member_count;
};

/* The steps of a source that end in (from_ns, to_ns], and begin no sooner than cut_ns. */
struct ranking_leg {
    struct ranking_source *source;
    int64_t from_ns, to_ns, cut_ns;
    int64_t offset_ns;          /* from its times to those of the buckets */
    struct tick_extent counted; /* from the first such step to the last */
};

/* Set store, filter and by, and zero the rest. */
struct ranking {
    struct store *store;
    struct task_filter filter;
    enum ranking_by by;

    struct timeline *timeline; /* or NULL */
    struct ranking_source *sources;
    size_t source_count;
    const struct ranking_source *model; /* the one whose columns are the ranking's */
    const struct columns *columns;
    struct ranking_leg *legs; /* in time order */
    size_t leg_count;
    struct buckets buckets;

    struct ranking_row **rows; /* the greatest first */
    size_t row_count;
    struct ranking_row all;
    struct ranking_row *unattributed; /* NULL if it is not among the rows */
    int64_t stepped_ns;               /* the length of all the steps that were counted */
    int64_t *bucket_ns;               /* the length of each bucket's steps */

    struct arena arena;
    struct map names;
    struct map lasting; /* on a timeline, the rows of processes and threads by number and name */
};

/* Each reads capture or name, counter, metric, from and to, and sets all from timeline to buckets.
 */
int legs_of_capture(struct ranking *ranking, const struct params *params, size_t points,
                    json_t *notes, struct error *err);
int legs_of_timeline(struct ranking *ranking, const struct params *params, size_t points,
                     json_t *notes, struct error *err);
/* Whether some leg's capture has no such counter. */
bool legs_lack(const struct ranking *ranking, size_t slot);
void legs_free(struct ranking *ranking);

int ranking_make(struct ranking *ranking, struct error *err);
/* Gives trends to `all` and to the rows in [begin, end). */
int ranking_trace(struct ranking *ranking, size_t begin, size_t end, struct error *err);
void ranking_free(struct ranking *ranking);

#endif
