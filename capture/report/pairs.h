/* Matching the rows of many runs' reports, and judging each pair. */
#ifndef PMUDB_CAPTURE_REPORT_PAIRS_H
#define PMUDB_CAPTURE_REPORT_PAIRS_H

#include <jansson.h>
#include <stdbool.h>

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

/* Sets duration, counters and metrics in `body`, as capture/report.h describes them. */
void pairs_judge(struct pairs *pairs, json_t *body);

#endif
