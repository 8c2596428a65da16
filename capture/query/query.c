/* Time series in buckets; docs/queries.md gives the meaning of each parameter. */
#include <math.h>

#include "capture/query/internal.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/schema.h"

/* Where a job's summaries go. */
struct sink {
    const struct query_output *output;
    const struct bound_metric *metric;
    struct query_cells *cells;
};

static void fill_cell(void *context, size_t bucket, const struct summary *summaries)
{
    const struct sink *sink = context;
    struct sample *cell = &sink->cells->samples[bucket];

    if (sink->metric) {
        cell->value = bound_metric_value(sink->metric, summaries);
        cell->coverage = bound_metric_coverage(sink->metric, summaries);
    } else {
        cell->value = summary_value(summaries, sink->output->agg, sink->output->kind);
        cell->coverage = summary_coverage(summaries);
    }
    if (cell->coverage < 1) {
        /* The last digits are rounding noise, which would print as 0.30000000000000004. */
        cell->coverage = round(cell->coverage * 1e12) / 1e12;
        sink->cells->partial = sink->cells->partial || cell->coverage < 1;
    }
}

static bool needs_only_sums(const struct query_output *output)
{
    return output->agg == AGG_SUM || output->agg == AGG_RATE;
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
        sinks[i] = (struct sink){.output = output, .metric = metric, .cells = &result->cells[i]};
        jobs[i] = (struct aggregate_job){.inputs = metric ? metric->inputs : &output->selection,
                                         .input_count = metric ? metric->input_count : 1,
                                         .sums_suffice = !metric && needs_only_sums(output),
                                         .emit = fill_cell,
                                         .context = &sinks[i]};
    }

    int rc = aggregate_run(store, result->plan.capture, &result->buckets, jobs, count, err);

    free(jobs);
    free(sinks);
    return rc;
}

struct query_result *query_run(struct store *store, const struct params *params, struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;

    struct query_result *result = xcalloc(1, sizeof *result);
    struct query_plan *plan = &result->plan;

    if (query_plan_make(store, params, plan, err) < 0 ||
        query_buckets(store, plan->capture, params, plan->output_count, &result->buckets, err) <
            0 ||
        fill_cells(store, result, err) < 0) {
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
    query_plan_free(&result->plan);
    free(result);
}
