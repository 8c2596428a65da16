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
    bool has_holes;
    json_t *notes;           /* about the range */
    struct report_row *rows; /* the counters, then the metrics */
    size_t row_count;
    struct bound_metrics metrics;
    struct arena arena, figures; /* of the rows, and of what was measured for them */
};

/*
 * Reads the parameters of capture_answer_report but `capture`, with `points` as the default. The
 * capture must outlive the report. Free the report even on failure, which is -1.
 */
int report_make(struct store *store, const struct capture *capture, const struct params *params,
                int64_t points, struct report *report, struct error *err);
void report_free(struct report *report);
/* Gives a report of one point the figures of another capture, which has the same series. */
int report_remake(struct store *store, const struct capture *capture, const struct params *params,
                  struct report *report, struct error *err);

/* Its first step: adds the rows that counter, metric, cpu, device and by ask for, without figures.
 */
int report_add_rows(struct store *store, const struct params *params, struct report *report,
                    struct error *err);

/* As with totals that were imported without their elapsed time. */
static inline bool report_has_no_time(const struct report *report)
{
    return report->capture->duration_ns == 0 && report->capture->ticks > 0 &&
           report->capture->info.interval_ns == 0;
}

/* Whether its range begins where --keep has dropped what came before. */
static inline bool report_lacks_start(const struct report *report)
{
    int64_t kept_from_ns = report->capture->info.kept_from_ns;

    return kept_from_ns > 0 && report->buckets.from_ns <= kept_from_ns;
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

/* With `rates`, deltas are compared by the second. If `paired`, add each run of b after its a. */
struct pairs *pairs_new(bool rates, bool paired);
void pairs_free(struct pairs *pairs);

/* Adds one run, from its report. */
void pairs_add_run(struct pairs *pairs, enum side side, const struct report *report);

/* The mean length of a side's runs, in seconds; NaN if it is not known. */
double pairs_duration(const struct pairs *pairs, enum side side);

/* Sets duration, counters and metrics in `body`, as report.h describes them. */
void pairs_judge(struct pairs *pairs, json_t *body);

/* What side a has of one measure. It lasts as long as the pairs. */
struct measured {
    const char *key;  /* the same in any pairs, for what is counted alike */
    const char *list; /* "counters" or "metrics"; NULL for the duration */
    const char *name, *cpuid, *unit;
    const struct spread *spread;
    bool fractional;
    bool partial; /* in some run, a total or a length that leaves out part of the run */
};

/* For pairs without a side b. False past the last. */
bool pairs_measured(const struct pairs *pairs, size_t index, struct measured *measured);

/* NaN gives null. */
static inline json_t *number_json(double number)
{
    return value_json(value_real(number));
}

/* Sets of runs, as headers. */

struct runs {
    struct capture **items;
    size_t count;
};

/* runs starts zeroed. Free it even on failure, which is -1. */
int runs_load(struct store *store, const int64_t *ids, size_t count, struct runs *runs,
              struct error *err);
void runs_free(struct runs *runs);
json_t *runs_ids_json(const struct runs *runs);

bool run_is_unfinished(const struct capture *run);
bool run_has_failed(const struct capture *run);
/* Its command did not end by itself, as when the --duration was up. */
bool run_was_cut_short(const struct capture *run);
/* Both give how many pass the test. */
size_t runs_count(const struct runs *runs, bool (*test)(const struct capture *run));
size_t runs_drop(struct runs *runs, bool (*test)(const struct capture *run));

/* Reports on one run after another. Finding a run's metrics costs far more than its figures do, so
 * runs that are alike share them. Start from all zero. */
struct run_reader {
    struct capture *model; /* that the report's rows were made for */
    struct capture *run;
    struct report report;
};

/* The report, of one point, lasts until the next call. NULL on failure. */
const struct report *run_reader_read(struct run_reader *reader, struct store *store, int64_t id,
                                     const struct params *params, struct error *err);
void run_reader_free(struct run_reader *reader);

/* Whether pmudb recorded them all, so that their starts are known. */
bool runs_are_recorded(const struct runs *runs);
bool runs_are_interleaved(const struct runs sides[SIDES]);
/* Whether each run of a has one of b from its round of a benchmark. b is then put in a's order. */
bool runs_pair_up(const struct runs *a, struct runs *b);

/* The host, or a fact, that two runs both know and that is not the same. */
struct difference {
    const char *what, *a, *b;
};

/* *at starts at 0. False when there is no more. */
bool runs_next_difference(const struct capture *a, const struct capture *b, size_t *at,
                          struct difference *difference);

/* Sets `gate` in a comparison's body, and may add to its notes. limit is from gate_parse. */
void gate_judge(const struct params *params, double limit, const struct runs sides[SIDES],
                json_t *body);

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

/* The chance that Student's t is further from 0 than this. */
double student_tails(double t, double freedom);

/* The change from one mean to another, and how well it is known. */
struct contrast {
    double base, change;
    double a_variance, b_variance, variance; /* of each mean, and of the change */
    double freedom;                          /* 0 if there is no noise to judge by */
};

/*
 * Welch's estimate, in which a side with one value is taken to be as noisy as the other; or, given
 * each pair's b - a, the paired one. `resolution` is the step that values are rounded to, or 0:
 * counts of 1, 1 against 2, 2 have no spread, yet prove little.
 */
struct contrast contrast_of(const struct spread *a, const struct spread *b,
                            const struct spread *differences, double resolution);
/* Two-sided; NaN if there is no noise to judge by. */
double contrast_p_value(const struct contrast *contrast);

/* NaN where there is no bound. */
struct interval {
    double low, high;
    double percent_low, percent_high;
};

/* What holds the true change, but for a chance of `significance`. */
struct interval contrast_interval(const struct contrast *contrast, double significance);

/* One of a table's tests. A p of NaN is no test. */
struct test {
    double p;
    double significance; /* that the uncorrected p was held to */
};

/*
 * Holm's correction, in place, for having made all these tests. With `favour_first`, the first has
 * half of COMPARE_SIGNIFICANCE to itself, so that many others do not dull it.
 */
void tests_adjust(struct test *tests, size_t count, bool favour_first);

/* Where a series of means changes its level. */

#define HISTORY_ENOUGH_POINTS 5 /* to show how they scatter */

struct step {
    bool changed;    /* a level begins at this point */
    double from, to; /* the level before, and this one */
};

/* Fills a step for each point. `significance` is about the chance of finding any in mere noise. */
void steps_find(const struct spread *points, size_t count, double resolution, double significance,
                struct step *steps);

#endif
