/*
 * Where a series of means changes its level. Each point starts as a level of its own, and the two
 * most alike neighbours are joined until even they differ beyond the noise. Runs that were made
 * together share the machine's state, so the noise is how the points of a level scatter, and the
 * runs' own spread is only its floor.
 */
#include <math.h>
#include <string.h>

#include "capture/report/internal.h"

enum {
    FEW_POINTS_FREEDOM = 4,
    LEAST_FREEDOM = 2,
    CAUTION = 3, /* each stage of the joining may err; simulation shows what makes up for that */
};

struct search {
    size_t count;
    double *sums, *squares, *weights; /* running sums of the means, their squares, and 1 / runs */
    double run_variance, run_freedom;
    double least_variance; /* of a point */
    size_t *starts;        /* of each level, and then count */
    size_t levels;
};

/* Noise grows with the value, so positive values are compared by their logarithms. */
static void take_points(struct search *search, const struct spread *points, double resolution)
{
    double squares = 0, rounding = 0;
    bool logs = true;

    for (size_t i = 0; i < search->count; i++)
        logs &= points[i].mean > 0;
    for (size_t i = 0; i < search->count; i++) {
        const struct spread *point = &points[i];
        double value = logs ? log(point->mean / points[0].mean) : point->mean - points[0].mean;
        double scale = logs ? point->mean * point->mean : 1;

        search->sums[i + 1] = search->sums[i] + value;
        search->squares[i + 1] = search->squares[i] + value * value;
        search->weights[i + 1] = search->weights[i] + 1 / (double)point->count;
        search->starts[i + 1] = i + 1;
        search->run_freedom += (double)point->count - 1;
        squares += point->squares / scale;
        rounding += resolution * resolution / 12 / scale / (double)search->count;
    }
    search->run_variance = fmax(squares / fmax(search->run_freedom, 1), rounding);
}

static double mean_of(const double *sums, size_t from, size_t to)
{
    return (sums[to] - sums[from]) / (double)(to - from);
}

/*
 * Points that tie, as small counts and zeros do, would be joined first and show no scatter at all.
 * The single runs that stand apart from both neighbours then say what the noise is.
 */
static void allow_for_ties(struct search *search, const struct spread *points)
{
    double squares = 0;
    bool has_tie = false;

    for (size_t i = 1; i < search->count; i++) {
        double value = mean_of(search->sums, i, i + 1);
        double apart = fabs(value - mean_of(search->sums, i - 1, i));

        has_tie |= points[i].mean == points[i - 1].mean;
        if (i + 1 < search->count && points[i].count == 1)
            squares += pow(fmin(apart, fabs(value - mean_of(search->sums, i + 1, i + 2))), 2);
    }
    /* Doubled, since such noise has long tails. */
    search->least_variance = has_tie ? 2 * squares / (double)search->count : 0;
}

/* The square of the step at `at`, over its variance if each point has a variance of 1. */
static double contrast(const struct search *search, size_t from, size_t at, size_t to)
{
    double step = mean_of(search->sums, at, to) - mean_of(search->sums, from, at);

    return step * step / (1 / (double)(at - from) + 1 / (double)(to - at));
}

static double level_contrast(const struct search *search, size_t level)
{
    return contrast(search, search->starts[level - 1], search->starts[level],
                    search->starts[level + 1]);
}

/* An early join may have left a step a point or two from where it fits best. */
static void settle(struct search *search, size_t level)
{
    if (level == 0 || level >= search->levels)
        return;

    size_t from = search->starts[level - 1], to = search->starts[level + 1];

    for (size_t at = from + 1; at < to; at++)
        if (contrast(search, from, at, to) > level_contrast(search, level))
            search->starts[level] = at;
}

static double scatter(const struct search *search)
{
    double rest = search->squares[search->count];

    for (size_t level = 0; level < search->levels; level++) {
        size_t from = search->starts[level], to = search->starts[level + 1];

        rest -= pow(mean_of(search->sums, from, to), 2) * (double)(to - from);
    }
    /* Less is the subtraction's rounding. */
    return fmax(rest, search->squares[search->count] * 1e-12);
}

static bool step_is_real(const struct search *search, size_t level, double significance)
{
    size_t from = search->starts[level - 1], at = search->starts[level];
    size_t to = search->starts[level + 1];
    double freedom = (double)(search->count - search->levels);
    double variance = fmax(scatter(search) / fmax(freedom, 1), search->least_variance);
    double before = (double)(at - from), after = (double)(to - at);
    double of_runs =
        mean_of(search->weights, from, at) / before + mean_of(search->weights, at, to) / after;

    /* Too few points to show their scatter are taken to scatter as much as single runs do. */
    if (search->count < HISTORY_ENOUGH_POINTS && search->run_freedom > 0) {
        variance = fmax(variance, search->run_variance);
        freedom = fmin(search->run_freedom, FEW_POINTS_FREEDOM);
    } else if (freedom < LEAST_FREEDOM) {
        return false;
    }
    variance = fmax(variance, search->run_variance * of_runs / (1 / before + 1 / after));

    double square = level_contrast(search, level);

    /* It was chosen from among all the places where a step could be. */
    return square > variance &&
           student_tails(sqrt(square / variance), freedom) * (double)(search->count - 1) <
               significance;
}

static void join_levels(struct search *search, double significance)
{
    while (search->levels > 1) {
        size_t weakest = 1;

        for (size_t level = 2; level < search->levels; level++)
            if (level_contrast(search, level) < level_contrast(search, weakest))
                weakest = level;
        if (step_is_real(search, weakest, significance))
            return;
        memmove(&search->starts[weakest], &search->starts[weakest + 1],
                (search->levels-- - weakest) * sizeof *search->starts);
        settle(search, weakest - 1);
        settle(search, weakest);
    }
}

static double level_mean(const struct search *search, const struct spread *points, size_t level)
{
    struct spread means = {0};

    for (size_t i = search->starts[level]; i < search->starts[level + 1]; i++)
        spread_add(&means, points[i].mean);
    return means.mean;
}

void steps_find(const struct spread *points, size_t count, double resolution, double significance,
                struct step *steps)
{
    struct search search = {.count = count,
                            .sums = xcalloc(count + 1, sizeof(double)),
                            .squares = xcalloc(count + 1, sizeof(double)),
                            .weights = xcalloc(count + 1, sizeof(double)),
                            .starts = xcalloc(count + 1, sizeof(size_t)),
                            .levels = count};

    take_points(&search, points, resolution);
    allow_for_ties(&search, points);
    join_levels(&search, significance / CAUTION);
    memset(steps, 0, count * sizeof *steps);
    for (size_t level = 1; level < search.levels; level++)
        steps[search.starts[level]] = (struct step){.changed = true,
                                                    .from = level_mean(&search, points, level - 1),
                                                    .to = level_mean(&search, points, level)};
    free(search.sums);
    free(search.squares);
    free(search.weights);
    free(search.starts);
}
