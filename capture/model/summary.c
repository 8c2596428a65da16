/* What is known of a run of samples: enough for every aggregate, and to merge runs. */
#include <string.h>

#include "capture/model/model.h"

/* What a tick of no length weighs in missed_ns: nothing beside others, but its coverage is kept. */
#define INSTANT_NS 0x1p-40

static double weight_of(int64_t dt_ns)
{
    return dt_ns > 0 ? (double)dt_ns : INSTANT_NS;
}

static void add_extremes(struct summary *summary, struct value min, struct value max)
{
    if (summary->min.type == VALUE_NULL || value_less(min, summary->min))
        summary->min = min;
    if (summary->max.type == VALUE_NULL || value_less(summary->max, max))
        summary->max = max;
}

/* The common case, and the inner loop of most queries. */
static void add_even_deltas(struct summary *summary, const int64_t *values, const int64_t *dt_ns,
                            size_t count, double coverage)
{
    struct sum sum = summary->sum;
    int64_t min = INT64_MAX, max = INT64_MIN, duration = 0;

    for (size_t i = 0; i < count; i++) {
        sum_add_integer(&sum, values[i]);
        min = values[i] < min ? values[i] : min;
        max = values[i] > max ? values[i] : max;
        duration += dt_ns[i];
    }
    summary->sum = sum;
    summary->ticks += (int64_t)count;
    summary->n += (int64_t)count;
    summary->missed_ns +=
        (1 - coverage) * (duration > 0 ? (double)duration : (double)count * INSTANT_NS);
    summary->duration_ns += duration;
    summary->measured_ns += duration;
    summary->last = value_integer(values[count - 1]);
    add_extremes(summary, value_integer(min), value_integer(max));
}

void summary_add_sample(struct summary *summary, struct sample sample, int64_t dt_ns,
                        enum series_kind kind)
{
    summary->ticks++;
    summary->duration_ns += dt_ns;
    if (sample.value.type == VALUE_NULL)
        return;
    summary->n++;
    summary->measured_ns += dt_ns;
    summary->missed_ns += (1 - sample.coverage) * weight_of(dt_ns);
    if (kind == SERIES_GAUGE)
        summary->weighted += value_as_double(sample.value) * (double)dt_ns;
    sum_add(&summary->sum, sample.value);
    summary->last = sample.value;
    add_extremes(summary, sample.value, sample.value);
}

void summary_remove_sample(struct summary *summary, struct sample sample, int64_t dt_ns,
                           enum series_kind kind)
{
    struct summary one = {0};

    summary_add_sample(&one, sample, dt_ns, kind);
    summary->ticks--;
    summary->duration_ns -= dt_ns;
    summary->n -= one.n;
    summary->measured_ns -= one.measured_ns;
    summary->missed_ns -= one.missed_ns;
    summary->weighted -= one.weighted;
    sum_subtract(&summary->sum, &one.sum);
}

/* Whether all are integers of one coverage, as they also are while a CPU is offline. */
static bool is_even(const struct column *column, size_t begin, size_t end)
{
    size_t rest = end - begin - 1;

    return column->type[begin] == VALUE_INTEGER &&
           memcmp(column->type + begin, column->type + begin + 1, rest) == 0 &&
           memcmp((const char *)(column->coverage + begin), column->coverage + begin + 1,
                  rest * sizeof *column->coverage) == 0;
}

void summary_add(struct summary *summary, const struct span *span, const struct column *column,
                 size_t begin, size_t end, enum series_kind kind)
{
    if (begin >= end)
        return;
    if (kind == SERIES_DELTA && (column->plain || is_even(column, begin, end))) {
        add_even_deltas(summary, column->integer + begin, span->dt_ns + begin, end - begin,
                        column->plain ? 1 : column->coverage[begin]);
        return;
    }
    for (size_t i = begin; i < end; i++)
        summary_add_sample(summary, column_sample(column, i), span->dt_ns[i], kind);
}

void summary_add_sum(struct summary *summary, const struct span *span, int64_t sum, size_t begin,
                     size_t end)
{
    int64_t duration = 0;

#pragma GCC unroll 8
    for (size_t i = begin; i < end; i++)
        duration += span->dt_ns[i];
    sum_add_integer(&summary->sum, sum);
    summary->ticks += (int64_t)(end - begin);
    summary->n += (int64_t)(end - begin);
    summary->duration_ns += duration;
    summary->measured_ns += duration;
}

void summary_merge(struct summary *summary, const struct summary *later)
{
    summary->ticks += later->ticks;
    summary->duration_ns += later->duration_ns;
    if (later->n == 0)
        return;
    summary->n += later->n;
    summary->scaled |= later->scaled;
    summary->measured_ns += later->measured_ns;
    summary->missed_ns += later->missed_ns;
    summary->weighted += later->weighted;
    sum_merge(&summary->sum, &later->sum);
    summary->last = later->last;
    add_extremes(summary, later->min, later->max);
}

static struct value mean(const struct summary *summary, double total, double weight)
{
    /* A steady reading is its own mean, whatever rounding would make of it. */
    if (!value_less(summary->min, summary->max))
        return summary->min;
    return value_real(total / weight);
}

struct value summary_value(const struct summary *summary, enum agg agg, enum series_kind kind)
{
    if (summary->n == 0)
        return value_null();

    struct value sum = sum_value(&summary->sum);
    double measured_ns = (double)summary->measured_ns;

    switch (agg) {
    case AGG_RATE:
        return measured_ns > 0 ? value_real(value_as_double(sum) * 1e9 / measured_ns)
                               : value_null();
    case AGG_TIME_MEAN:
        /* A delta already grows with its interval, so it is not weighted again. */
        if (kind == SERIES_GAUGE && measured_ns > 0)
            return mean(summary, summary->weighted, measured_ns);
        return mean(summary, value_as_double(sum), (double)summary->n);
    case AGG_MEAN:
        return mean(summary, value_as_double(sum), (double)summary->n);
    case AGG_MIN:
        return summary->min;
    case AGG_MAX:
        return summary->max;
    case AGG_LAST:
        return summary->last;
    case AGG_DEFAULT:
        return kind == SERIES_GAUGE ? summary->max : sum;
    case AGG_SUM:
        break;
    }
    return sum;
}

double summary_coverage(const struct summary *summary)
{
    if (summary->n == 0)
        return 0;
    if (summary->measured_ns == 0)
        return ((double)summary->n - summary->missed_ns / INSTANT_NS) / (double)summary->ticks;

    double covered_ns = (double)summary->measured_ns - summary->missed_ns;

    return covered_ns > 0 ? covered_ns / (double)summary->duration_ns : 0;
}
