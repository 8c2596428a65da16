/* Time series in buckets; docs/queries.md gives the meaning of each parameter. */
#include <string.h>

#include "capture/metrics/metrics.h"
#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/schema.h"

static int fill_cells(struct store *store, struct query_result *result, struct error *err)
{
    size_t count = result->plan.output_count;
    struct aggregate_job *jobs = xcalloc(count, sizeof *jobs);
    struct sink *sinks = xcalloc(count, sizeof *sinks);
    struct value *ranked = cells_prepare(result);
    /* Percentiles go one at a time, so that only one bucket's values are held. */
    size_t at_once = ranked ? 1 : count;
    int rc = 0;

    for (size_t i = 0; i < count; i++) {
        sinks[i] = sink_for(result, i, ranked);
        jobs[i] = sink_job(&sinks[i], &result->plan, &result->plan.outputs[i]);
    }
    for (size_t i = 0; rc == 0 && i < count; i += at_once)
        rc = aggregate_run(store, result->plan.capture, &result->buckets, &jobs[i], at_once, err);
    free(ranked);
    free(jobs);
    free(sinks);
    return rc;
}

static int run_on_capture(struct store *store, const struct params *params,
                          struct query_result *result, struct error *err)
{
    int64_t id = capture_resolve(store, params_get(params, "capture"), err);

    if (id < 0 || query_plan_make(store, params, id, NULL, &result->plan, err) < 0 ||
        query_buckets(store, params, result, err) < 0)
        return -1;
    return fill_cells(store, result, err);
}

/* Series come in the order of the parameters, so each metric of a list becomes one of those. */
static int spread_metrics(const struct params *given, struct params *spread, struct error *err)
{
    struct arena arena = {0};
    int rc = 0;

    for (size_t at = 0; rc == 0 && at < given->count; at++) {
        struct param *param = &given->items[at];
        struct metric_names names = {0};

        if (strcmp(param->name, "metric") == 0 && strchr(param->value, ','))
            rc = metric_names_parse(&(struct params){param, 1}, &arena, &names, err);
        else
            params_add(spread, param->name, param->value);
        for (size_t i = 0; i < names.count; i++)
            params_add(spread, "metric", names.items[i]);
    }
    arena_free(&arena);
    return rc;
}

struct query_result *query_run(struct store *store, const struct params *params, struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;

    struct query_result *result = xcalloc(1, sizeof *result);
    struct params spread = {0};

    result->notes = json_array();
    if (spread_metrics(params, &spread, err) < 0 ||
        (params_get(params, "name") ? join_run : run_on_capture)(store, &spread, result, err) < 0) {
        query_result_free(result);
        result = NULL;
    }
    params_free(&spread);
    store_end_read(store);
    for (size_t i = 0; result && i < result->plan.output_count; i++)
        if (result->cells[i].estimate)
            notes_add(result->notes, ESTIMATE_NOTE);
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
    join_free(result);
    query_plan_free(&result->plan);
    free(result);
}
