/* A report in memory, and the comparison of many. */
#ifndef PMUDB_CAPTURE_REPORT_INTERNAL_H
#define PMUDB_CAPTURE_REPORT_INTERNAL_H

#include "capture/metrics/metrics.h"
#include "capture/report/report.h"

/* One capture's figures, from which come both its JSON and a comparison. */

struct report_row {
    struct report *report;
    const struct series *series;       /* a counter's first; NULL for a metric */
    struct selection selection;        /* of a counter */
    const struct bound_metric *metric; /* NULL for a counter */
    int cpu;                           /* or SERIES_NO_CPU, where CPUs are combined */
    const char *device;
    struct summary *totals; /* of the whole range, for each input */
    struct value *trend;    /* one for each bucket */
};

struct report {
    const struct capture *capture;
    struct buckets buckets;
    bool *shown;     /* for each bucket, unless it lies within a tick, whether it is a point of the
                        trends */
    double resolved; /* how well the ticks counted match the range: 1 but for holes and cut ticks */
    json_t *notes;   /* about the range */
    struct report_row *rows; /* the counters, then the metrics */
    size_t row_count;
    struct bound_metrics metrics;
    struct arena arena;
};

/*
 * Reads the parameters of capture_answer_report but `capture`, with `points` as the default. The
 * capture must outlive the report. Free the report even on failure, which is -1.
 */
int report_make(struct store *store, const struct capture *capture, const struct params *params,
                int64_t points, struct report *report, struct error *err);
void report_free(struct report *report);

/* Its first step: adds the rows that counter, cpu, device and by ask for, without figures. */
int report_add_rows(struct store *store, const struct params *params, struct report *report,
                    struct error *err);

/* As with totals that were imported without their elapsed time. */
static inline bool report_has_no_time(const struct report *report)
{
    return report->capture->duration_ns == 0 && report->capture->ticks > 0 &&
           report->capture->info.interval_ns == 0;
}

double report_row_coverage(const struct report_row *row);
bool report_row_is_estimate(const struct report_row *row);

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
void pairs_add_run(struct pairs *pairs, enum side side, const struct report *report);

/* The mean length of a side's runs, in seconds; NaN if it is not known. */
double pairs_duration(const struct pairs *pairs, enum side side);

/* Sets duration, counters and metrics in `body`, as report.h describes them. */
void pairs_judge(struct pairs *pairs, json_t *body);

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
