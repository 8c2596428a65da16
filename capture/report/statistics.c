/* Whether two sets of runs differ by more than their noise. */
#include <math.h>

#include "capture/report/internal.h"
#include "common/base/base.h"

enum {
    INTEGRATION_STEPS = 512 /* even */
};

/* Welford's method, which keeps equal values' spread at exactly 0. */
void spread_add(struct spread *spread, double value)
{
    double from_old_mean = value - spread->mean;

    spread->min = spread->count ? fmin(spread->min, value) : value;
    spread->max = spread->count ? fmax(spread->max, value) : value;
    spread->mean += from_old_mean / (double)++spread->count;
    spread->squares += from_old_mean * (value - spread->mean);
}

double spread_stddev(const struct spread *spread)
{
    return spread->count < 2 ? NAN : sqrt(spread->squares / (double)(spread->count - 1));
}

/* With t = sqrt(freedom) / tan(x), Student's density becomes sin(x)^(freedom - 1) on a finite
 * range, which Simpson's rule integrates well however far out t is. */
static double student_tails(double t, double freedom)
{
    double step = atan2(sqrt(freedom), fabs(t)) / INTEGRATION_STEPS, sum = 0;
    int sign;

    for (int i = 0; i <= INTEGRATION_STEPS; i++) {
        double weight = i == 0 || i == INTEGRATION_STEPS ? 1 : i % 2 ? 4 : 2;

        sum += weight * pow(sin(i * step), fmax(freedom - 1, 0));
    }
    double whole =
        sqrt(M_PI) / 2 * exp(lgamma_r(freedom / 2, &sign) - lgamma_r((freedom + 1) / 2, &sign));
    return fmin(1, sum * step / 3 / whole);
}

/* The variance of the side's mean. */
static double uncertainty(const struct spread *side, const struct spread *other, double resolution)
{
    double stddev = spread_stddev(side->count > 1 ? side : other);

    return fmax(stddev * stddev, resolution * resolution / 12) / (double)side->count;
}

double spread_p_value(const struct spread *a, const struct spread *b, double resolution)
{
    if (a->count == 0 || b->count == 0 || a->count + b->count < 3)
        return NAN;
    if (a->mean == b->mean)
        return 1;

    double of_a = uncertainty(a, b, resolution), both = of_a + uncertainty(b, a, resolution);
    if (both == 0)
        return 0;

    double share = of_a / both, freedom = (double)(a->count + b->count - 2);
    if (a->count > 1 && b->count > 1)
        freedom = 1 / (share * share / (double)(a->count - 1) +
                       (1 - share) * (1 - share) / (double)(b->count - 1));
    return student_tails((b->mean - a->mean) / sqrt(both), freedom);
}

static int by_value(const void *left, const void *right)
{
    double a = **(double *const *)left, b = **(double *const *)right;

    return (a > b) - (a < b);
}

void p_values_adjust(double *p, size_t count)
{
    double **sorted = xcalloc(count, sizeof *sorted);
    double highest = 0;
    size_t tests = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(p[i]))
            sorted[tests++] = &p[i];
    qsort(sorted, tests, sizeof *sorted, by_value);
    for (size_t i = 0; i < tests; i++) {
        highest = fmax(highest, fmin(1, *sorted[i] * (double)(tests - i)));
        *sorted[i] = highest;
    }
    free(sorted);
}
