/* Time series in buckets; docs/queries.md gives the meaning of each parameter. */
#include <math.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/schema.h"

/* Where a job's summaries go. */
struct sink {
    const struct query_result *result;
    const struct query_output *output;
    const struct bound_metric *metric;
    enum tick_rule rule;
    struct query_cells *cells;
    /* For a percentile. */
    struct value *ranked; /* of the bucket's ticks */
    size_t ranked_count;
    struct summary *tick; /* of one tick, for each input of a formula */
};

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

static void fill_cell(void *context, size_t bucket, const struct summary *summaries)
{
    struct sink *sink = context;
    const struct query_result *result = sink->result;
    struct sample *cell = &sink->cells->samples[bucket];

    cell->value = bucket_value(sink, summaries);
    cell->coverage =
        result->resolved * (sink->metric ? bound_metric_coverage(sink->metric, summaries)
                                         : summary_coverage(summaries));
    if (sink->rule == TICKS_SHARED) {
        cell->coverage *=
            range_ticked_share(result->plan.capture, buckets_start(&result->buckets, bucket),
                               buckets_end(&result->buckets, bucket), summaries->duration_ns);
        if (cell->value.type == VALUE_REAL)
            cell->value = value_real(number_round(cell->value.real));
    }
    if (cell->coverage < 1) {
        /* The last digits are rounding noise, which would print as 0.30000000000000004. */
        cell->coverage = round(cell->coverage * 1e12) / 1e12;
        sink->cells->partial = sink->cells->partial || cell->coverage < 1;
    }
    if (sink->metric && cell->value.type != VALUE_NULL)
        sink->cells->estimate |= bound_metric_is_estimate(sink->metric, summaries);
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

/* One job at a time, so that only one bucket's values are held. */
static int run_percentiles(struct store *store, const struct query_result *result,
                           struct aggregate_job *jobs, struct error *err)
{
    /* Pages that no bucket reaches are never touched. */
    struct value *ranked = xrealloc(NULL, QUERY_MAX_RANKED, sizeof *ranked);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < result->plan.output_count; i++) {
        struct sink *sink = jobs[i].context;

        sink->ranked = ranked;
        sink->tick = xcalloc(jobs[i].input_count, sizeof *sink->tick);
        jobs[i].sums_suffice = false;
        jobs[i].visit = rank_ticks;
        rc = aggregate_run(store, result->plan.capture, &result->buckets, &jobs[i], 1, err);
        free(sink->tick);
    }
    free(ranked);
    return rc;
}

static int fill_cells(struct store *store, struct query_result *result, struct error *err)
{
    size_t count = result->plan.output_count;
    struct aggregate_job *jobs = xcalloc(count, sizeof *jobs);
    struct sink *sinks = xcalloc(count, sizeof *sinks);

    result->cells = xcalloc(count, sizeof *result->cells);
    for (size_t i = 0; i < count; i++) {
        const struct query_output *output = &result->plan.outputs[i];
        const struct bound_metric *metric = query_metric(result, output);

        result->cells[i].samples = xcalloc(result->buckets.count, sizeof(struct sample));
        sinks[i] = (struct sink){.result = result,
                                 .output = output,
                                 .metric = metric,
                                 .rule = rule_for(result, output),
                                 .cells = &result->cells[i]};
        jobs[i] = (struct aggregate_job){.inputs = metric ? metric->inputs : &output->selection,
                                         .input_count = metric ? metric->input_count : 1,
                                         .rule = sinks[i].rule,
                                         .sums_suffice =
                                             output->agg == AGG_SUM || output->agg == AGG_RATE,
                                         .emit = fill_cell,
                                         .context = &sinks[i]};
    }

    int rc = result->plan.percentile == NO_PERCENTILE
                 ? aggregate_run(store, result->plan.capture, &result->buckets, jobs, count, err)
                 : run_percentiles(store, result, jobs, err);

    for (size_t i = 0; i < count; i++)
        if (result->cells[i].estimate)
            notes_add(result->notes, ESTIMATE_NOTE);
    free(jobs);
    free(sinks);
    return rc;
}

struct query_result *query_run(struct store *store, const struct params *params, struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;

    struct query_result *result = xcalloc(1, sizeof *result);

    result->notes = json_array();
    if (query_plan_make(store, params, &result->plan, err) < 0 ||
        query_buckets(store, params, result, err) < 0 || fill_cells(store, result, err) < 0) {
        query_result_free(result);
        result = NULL;
    }
    store_end_read(store);
    return result;
}

void query_result_free(struct query_result *result)
{
    if (!result)
        return;
    for (size_t i = 0; result->cells && i < result->plan.output_count; i++)
        free(result->cells[i].samples);
    free(result->cells);
    free(result->buckets.ends_ns);
    free(result->dt_ns);
    json_decref(result->notes);
    query_plan_free(&result->plan);
    free(result);
}
