/* From a bucket's summaries to its value and coverage. */
#include <math.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"

static struct value formula_at(struct sink *sink, const struct span *span,
                               const struct column *columns, size_t at)
{
    for (size_t i = 0; i < sink->metric->input_count; i++) {
        sink->tick[i] = (struct summary){0};
        summary_add_sample(&sink->tick[i], column_sample(&columns[i], at), span->dt_ns[at],
                           sink->metric->kinds[i]);
    }
    return bound_metric_value(sink->metric, sink->tick);
}

static int rank_ticks(void *context, const struct span *span, const struct column *columns,
                      size_t begin, size_t end, struct error *err)
{
    struct sink *sink = context;

    for (size_t i = begin; i < end; i++) {
        struct value value =
            sink->metric ? formula_at(sink, span, columns, i) : column_sample(columns, i).value;

        if (value.type == VALUE_NULL)
            continue;
        if (sink->ranked_count == QUERY_MAX_RANKED)
            return error_set(
                err, ERROR_LIMIT,
                "a percentile cannot be taken over more than %d ticks; use a shorter step",
                QUERY_MAX_RANKED);
        sink->ranked[sink->ranked_count++] = value;
    }
    return 0;
}

static struct value bucket_value(struct sink *sink, const struct summary *summaries)
{
    if (sink->ranked) {
        size_t count = sink->ranked_count;

        sink->ranked_count = 0;
        return percentile_of(sink->ranked, count, sink->result->plan.percentile);
    }
    if (sink->metric)
        return bound_metric_value(sink->metric, summaries);
    return summary_value(summaries, sink->output->agg, sink->output->kind);
}

void sink_fill(struct sink *sink, size_t bucket, const struct summary *summaries, int64_t owned_ns)
{
    const struct query_result *result = sink->result;
    struct sample *cell = &sink->cells->samples[bucket];

    cell->value = bucket_value(sink, summaries);
    cell->coverage =
        result->resolved * (sink->metric ? bound_metric_coverage(sink->metric, summaries)
                                         : summary_coverage(summaries));
    if (sink->rule == TICKS_SHARED || owned_ns >= 0)
        cell->coverage *=
            range_ticked_share(result->plan.capture, buckets_start(&result->buckets, bucket),
                               buckets_end(&result->buckets, bucket),
                               sink->rule == TICKS_SHARED ? summaries->duration_ns : owned_ns);
    if (sink->rule == TICKS_SHARED && cell->value.type == VALUE_REAL)
        cell->value = value_real(number_round(cell->value.real));
    if (cell->coverage < 1) {
        /* The last digits are rounding noise, which would print as 0.30000000000000004. */
        cell->coverage = round(cell->coverage * 1e12) / 1e12;
        sink->cells->partial = sink->cells->partial || cell->coverage < 1;
    }
    if (sink->metric && cell->value.type != VALUE_NULL)
        sink->cells->estimate |= bound_metric_is_estimate(sink->metric, summaries);
}

static void fill_cell(void *sink, size_t bucket, const struct summary *summaries)
{
    sink_fill(sink, bucket, summaries, -1);
}

/* Only what grows with time can be shared out: a count, or the weight of a reading. */
static enum tick_rule rule_for(const struct query_result *result, const struct query_output *output)
{
    bool grows = output->kind == SERIES_GAUGE ? output->agg == AGG_TIME_MEAN
                                              : output->agg == AGG_SUM || output->agg == AGG_RATE;

    if (!result->split)
        return TICKS_WHOLE;
    return result->plan.percentile == NO_PERCENTILE && (grows || output->metric != NO_METRIC)
               ? TICKS_SHARED
               : TICKS_HELD;
}

struct value *cells_prepare(struct query_result *result)
{
    result->cells = xcalloc(result->plan.output_count, sizeof *result->cells);
    for (size_t i = 0; i < result->plan.output_count; i++)
        result->cells[i].samples = xcalloc(result->buckets.count, sizeof(struct sample));
    /* Pages that no bucket reaches are never touched. */
    return result->plan.percentile == NO_PERCENTILE
               ? NULL
               : xrealloc(NULL, QUERY_MAX_RANKED, sizeof(struct value));
}

struct sink sink_for(struct query_result *result, size_t index, struct value *ranked)
{
    const struct query_output *output = &result->plan.outputs[index];
    struct sink sink = {.result = result,
                        .output = output,
                        .metric = query_metric(result, output),
                        .rule = rule_for(result, output),
                        .cells = &result->cells[index],
                        .ranked = ranked};

    if (ranked && sink.metric)
        sink.tick = arena_alloc(&result->plan.arena, sink.metric->input_count * sizeof *sink.tick);
    return sink;
}

struct aggregate_job sink_job(struct sink *sink, const struct query_plan *plan,
                              const struct query_output *output)
{
    const struct bound_metric *metric = plan_metric(plan, output);

    return (struct aggregate_job){
        .inputs = metric ? metric->inputs : &output->selection,
        .input_count = metric ? metric->input_count : 1,
        .rule = sink->rule,
        .sums_suffice = !sink->ranked && (output->agg == AGG_SUM || output->agg == AGG_RATE),
        .emit = fill_cell,
        .visit = sink->ranked ? rank_ticks : NULL,
        .context = sink};
}
