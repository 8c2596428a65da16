/* Whether two sets of runs differ by more than their noise. */
#include <math.h>

#include "capture/report/internal.h"
#include "common/base/base.h"

enum {
    INTEGRATION_STEPS = 512, /* even */
    NEWTON_STEPS = 20,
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
static double density(double angle, double freedom)
{
    return pow(sin(angle), fmax(freedom - 1, 0));
}

static double area_up_to(double angle, double freedom)
{
    double step = angle / INTEGRATION_STEPS, sum = 0;

    for (int i = 0; i <= INTEGRATION_STEPS; i++) {
        double weight = i == 0 || i == INTEGRATION_STEPS ? 1 : i % 2 ? 4 : 2;

        sum += weight * density(i * step, freedom);
    }
    return sum * step / 3;
}

static double whole_area(double freedom)
{
    int sign;

    return sqrt(M_PI) / 2 * exp(lgamma_r(freedom / 2, &sign) - lgamma_r((freedom + 1) / 2, &sign));
}

double student_tails(double t, double freedom)
{
    return fmin(1, area_up_to(atan2(sqrt(freedom), fabs(t)), freedom) / whole_area(freedom));
}

/* Its inverse, by Newton's method on the logarithms of area and angle, which are nearly in line. */
static double student_bound(double tails, double freedom)
{
    double wanted = tails * whole_area(freedom), angle = atan2(sqrt(freedom), 2), factor = 0;

    for (int i = 0; i < NEWTON_STEPS && fabs(factor - 1) > 1e-6; i++) {
        double area = area_up_to(angle, freedom);

        factor = pow(wanted / area, area / (angle * density(angle, freedom)));
        angle *= factor;
    }
    return sqrt(freedom) / tan(angle);
}

/* The variance of the side's mean. */
static double uncertainty(const struct spread *side, const struct spread *other, double resolution)
{
    double stddev = spread_stddev(side->count > 1 ? side : other);

    return fmax(stddev * stddev, resolution * resolution / 12) / (double)side->count;
}

struct contrast contrast_of(const struct spread *a, const struct spread *b,
                            const struct spread *differences, double resolution)
{
    struct contrast contrast = {.base = a->mean, .change = b->mean - a->mean};

    if (a->count == 0 || b->count == 0 || a->count + b->count < 3)
        return contrast;
    contrast.a_variance = uncertainty(a, b, resolution);
    contrast.b_variance = uncertainty(b, a, resolution);
    if (differences) {
        contrast.variance = uncertainty(differences, differences, resolution * M_SQRT2);
        contrast.freedom = (double)(differences->count - 1);
        return contrast;
    }
    contrast.variance = contrast.a_variance + contrast.b_variance;
    contrast.freedom = (double)(a->count + b->count - 2);
    if (a->count > 1 && b->count > 1 && contrast.variance > 0) {
        double share = contrast.a_variance / contrast.variance;

        contrast.freedom = 1 / (share * share / (double)(a->count - 1) +
                                (1 - share) * (1 - share) / (double)(b->count - 1));
    }
    return contrast;
}

double contrast_p_value(const struct contrast *contrast)
{
    if (contrast->freedom == 0)
        return NAN;
    if (contrast->change == 0 || contrast->variance == 0)
        return contrast->change == 0;
    return student_tails(contrast->change / sqrt(contrast->variance), contrast->freedom);
}

/* The percentages are Fieller's: the base is uncertain too, and if it may be 0 they are unbounded.
 */
struct interval contrast_interval(const struct contrast *contrast, double significance)
{
    if (contrast->freedom == 0)
        return (struct interval){NAN, NAN, NAN, NAN};

    double t = student_bound(significance, contrast->freedom);
    double change = contrast->change, base = contrast->base, reach = t * sqrt(contrast->variance);
    double covariance = (contrast->b_variance - contrast->a_variance - contrast->variance) / 2;
    double square = base * base - t * t * contrast->a_variance;
    double middle = copysign(1, base) * (change * base - t * t * covariance);
    double width = sqrt(fmax(0, middle * middle - square * (change * change - reach * reach)));

    return (struct interval){.low = change - reach,
                             .high = change + reach,
                             .percent_low = square > 0 ? 100 * (middle - width) / square : NAN,
                             .percent_high = square > 0 ? 100 * (middle + width) / square : NAN};
}

static int by_p(const void *left, const void *right)
{
    double a = (*(struct test *const *)left)->p, b = (*(struct test *const *)right)->p;

    return (a > b) - (a < b);
}

/* These tests have `share` of the significance among them. */
static void holm(struct test *tests, size_t count, double share)
{
    struct test **sorted = xcalloc(count, sizeof(struct test *));
    double highest = 0, significance = 0;
    size_t made = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(tests[i].p))
            sorted[made++] = &tests[i];
    qsort(sorted, made, sizeof(struct test *), by_p);
    for (size_t i = 0; i < made; i++) {
        double factor = (double)(made - i) / share;

        /* The first test to find nothing ends the search, so the rest are held to its level. */
        if (highest < COMPARE_SIGNIFICANCE)
            significance = COMPARE_SIGNIFICANCE / factor;
        highest = fmax(highest, fmin(1, sorted[i]->p * factor));
        *sorted[i] = (struct test){.p = highest, .significance = significance};
    }
    free(sorted);
}

void tests_adjust(struct test *tests, size_t count, bool favour_first)
{
    if (favour_first && count > 1) {
        holm(tests, 1, 0.5);
        holm(tests + 1, count - 1, 0.5);
    } else {
        holm(tests, count, 1);
    }
}
