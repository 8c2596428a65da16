/* Which counters and metrics a report has a row for. */
#ifndef PMUDB_CAPTURE_REPORT_ROWS_H
#define PMUDB_CAPTURE_REPORT_ROWS_H

#include "capture/metrics.h"
#include "capture/metrics/pool.h"

struct params;

struct report_row {
    const struct series *series; /* a counter's first; NULL for a metric */
    struct selection selection;  /* of a counter */
    size_t metric;               /* its index in `metrics` */
    int cpu;                     /* or SERIES_NO_CPU, where CPUs are combined */
    const char *device;
};

struct report_rows {
    struct report_row *items; /* the counters, then the metrics */
    size_t count;
    struct bound_metrics metrics;
    struct pool kept;
};

/* Reads counter, cpu, device and by. Free the rows even on failure. */
int report_rows_plan(struct store *store, const struct capture *capture,
                     const struct params *params, struct report_rows *rows, struct error *err);
void report_rows_free(struct report_rows *rows);

#endif
