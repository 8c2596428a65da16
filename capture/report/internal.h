/* What the files of this folder share. */
#ifndef PMUDB_CAPTURE_REPORT_INTERNAL_H
#define PMUDB_CAPTURE_REPORT_INTERNAL_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "capture/metrics/metrics.h"
#include "capture/report/report.h"

/* Matching the rows of many runs' reports, and judging each pair. */

/* The chance, over a whole comparison, of calling noise a change. */
#define COMPARE_SIGNIFICANCE 0.05

enum side {
    SIDE_A,
    SIDE_B,
    SIDES,
};

struct pairs;

/* With `rates`, deltas are compared by the second. */
struct pairs *pairs_new(bool rates);
void pairs_free(struct pairs *pairs);

/* Adds one run, from its report. */
void pairs_add_run(struct pairs *pairs, enum side side, const json_t *report);

/* Sets duration, counters and metrics in `body`, as report.h describes them. */
void pairs_judge(struct pairs *pairs, json_t *body);

/* Which counters and metrics a report has a row for. */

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

/* Whether two sets of runs differ by more than their noise. */

/* All zero is empty. */
struct spread {
    size_t count;
    double mean, min, max;
    double squares; /* of the differences from the mean */
};

void spread_add(struct spread *spread, double value);
/* The sample standard deviation; NaN for fewer than two values. */
double spread_stddev(const struct spread *spread);

/*
 * The two-sided p-value of Welch's t-test, or NaN if neither side has two values. A side with one
 * is taken to be as noisy as the other. `resolution` is the step that values are rounded to, or 0:
 * counts of 1, 1 against 2, 2 have no spread, yet prove little.
 */
double spread_p_value(const struct spread *a, const struct spread *b, double resolution);

/* Holm's correction, in place, for having made all these tests. A NaN is no test. */
void p_values_adjust(double *p, size_t count);

#endif
