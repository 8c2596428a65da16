/* Whether two sets of runs differ by more than their noise. */
#ifndef PMUDB_CAPTURE_REPORT_STATISTICS_H
#define PMUDB_CAPTURE_REPORT_STATISTICS_H

#include <stddef.h>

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
