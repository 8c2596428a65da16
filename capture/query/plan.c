/* The series that a query answers with, and what goes into each. */
#include <string.h>

#include "capture/query/query.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "schema/schema.h"

struct planner {
    struct store *store;
    struct query_plan *plan;
    struct series_filter filter;
    enum agg agg;
    bool all_loaded;
    size_t series_used; /* each counted as often as it is used */
    json_t *counters;   /* for each counter loaded, the indexes of its series */
    struct metric_binder *binder;
};

static bool is_formula(const char *parameter)
{
    return strcmp(parameter, "metric") == 0 || strcmp(parameter, "expr") == 0;
}

/* Loads one counter's series, or all for NULL. Loading only what is asked for keeps it quick. */
static int load_series(struct planner *planner, const char *counter, struct error *err)
{
    struct capture *capture = planner->plan->capture;
    const struct series_filter *filter = &planner->filter;
    size_t next = capture->series_count;

    if (planner->all_loaded || (counter && json_object_get(planner->counters, counter)))
        return 0;
    planner->all_loaded = !counter;
    if (counter && filter->cpu_count == 1 && filter->cpus->first == filter->cpus->last &&
        capture_load_lone_series(planner->store, capture, counter, filter->cpus->first, err) < 0)
        return -1;
    /* Otherwise all, which is how the scan knows whether a selection is the whole counter. */
    if (capture->series_count == next &&
        capture_load_series(planner->store, capture, counter, err) < 0)
        return -1;
    for (; next < capture->series_count; next++) {
        const char *name = capture->series[next].counter;

        if (!json_object_get(planner->counters, name))
            json_object_set_new_nocheck(planner->counters, name, json_array());
        json_array_append_new(json_object_get(planner->counters, name),
                              json_integer((json_int_t)next));
    }
    return 0;
}

static int compare_series(const void *a, const void *b, void *context)
{
    const struct planner *planner = context;
    const struct series *series = planner->plan->capture->series;
    const struct series *left = &series[*(const size_t *)a], *right = &series[*(const size_t *)b];
    int order = filter_compare(&planner->filter, left, right);

    return order ? order : (left->slot > right->slot) - (left->slot < right->slot);
}

/* The series of a counter (NULL: of all) that the filter keeps, with each group's together. */
static struct selection select_series(struct planner *planner, const char *counter)
{
    const struct capture *capture = planner->plan->capture;
    const json_t *indexes = counter ? json_object_get(planner->counters, counter) : NULL;
    size_t count = counter ? json_array_size(indexes) : capture->series_count, kept = 0;
    size_t *series = arena_alloc(&planner->plan->arena, (count + 1) * sizeof *series);

    for (size_t i = 0; i < count; i++) {
        series[kept] = counter ? (size_t)json_integer_value(json_array_get(indexes, i)) : i;
        kept += filter_keeps(&planner->filter, &capture->series[series[kept]]);
    }
    qsort_r(series, kept, sizeof *series, compare_series, planner);
    return (struct selection){.series = series, .count = kept};
}

/* Takes the first group off `rest`. Returns false when none is left. */
static bool next_group(const struct planner *planner, struct selection *rest,
                       struct selection *group)
{
    const struct series *series = planner->plan->capture->series;

    *group = (struct selection){.series = rest->series};
    while (group->count < rest->count && filter_compare(&planner->filter, &series[rest->series[0]],
                                                        &series[rest->series[group->count]]) == 0)
        group->count++;
    rest->series += group->count;
    rest->count -= group->count;
    return group->count > 0;
}

/* Adds an output for a group, with its CPU and device where the request singles them out. */
static struct query_output *add_output(struct planner *planner, const struct selection *group)
{
    const struct series_filter *filter = &planner->filter;
    const struct series *series = planner->plan->capture->series, *first = &series[*group->series];
    struct query_output *output = ARRAY_PUSH(planner->plan->outputs, planner->plan->output_count);

    output->metric = NO_METRIC;
    output->cpu = filter->by_cpu || filter->cpu_count > 0 ? first->cpu : SERIES_NO_CPU;
    output->device = filter->by_device || filter->device_count > 0 ? first->device : NULL;
    for (size_t i = 0; i < group->count; i++) {
        const struct series *part = &series[group->series[i]];

        output->cpu = part->cpu == output->cpu ? output->cpu : SERIES_NO_CPU;
        output->device = text_equal(part->device, output->device) ? output->device : NULL;
        output->user_only = output->user_only || part->user_only;
    }
    return output;
}

static void add_counter(struct planner *planner, const char *counter)
{
    struct selection rest = select_series(planner, counter), group;

    while (next_group(planner, &rest, &group)) {
        const struct series *first = &planner->plan->capture->series[*group.series];
        struct query_output *output = add_output(planner, &group);

        output->counter = first->counter;
        output->title = first->title;
        output->unit = first->unit;
        planner->series_used += group.count;
        output->selection = group;
        output->kind = first->kind;
        output->agg = planner->agg == AGG_DEFAULT ? first->agg : planner->agg;
    }
}

static int nothing_selected(const char *what, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "%.200s has no series for that cpu and device", what);
}

static int add_all_counters(struct planner *planner, struct error *err)
{
    const char *counter;
    json_t *indexes;

    json_object_foreach(planner->counters, counter, indexes)
        add_counter(planner, counter);
    if (planner->plan->output_count == 0 && planner->plan->capture->series_count > 0)
        return nothing_selected("the capture", err);
    return 0;
}

static int no_such_counter(struct planner *planner, const char *name, struct error *err)
{
    struct capture *whole = capture_load(planner->store, planner->plan->capture->id, err);

    if (whole)
        filter_check_counter(whole, name, err);
    capture_free(whole);
    return -1;
}

/* Adds the counters that have this name in another letter case, or count an event of this name. */
static int add_counters_like(struct planner *planner, const char *name, struct error *err)
{
    sqlite3_stmt *select =
        store_query(planner->store, err,
                    "SELECT counter FROM stored_series WHERE capture = ?1"
                    " AND (counter = ?2 COLLATE NOCASE OR event = ?2 COLLATE NOCASE)"
                    " GROUP BY counter ORDER BY min(slot)",
                    "ls", planner->plan->capture->id, name);
    bool found = false;
    int rc;

    while ((rc = store_step(planner->store, select, err)) > 0) {
        if (load_series(planner, column_text(select, 0), err) < 0)
            return -1;
        add_counter(planner, column_text(select, 0));
        found = true;
    }
    return rc == 0 && !found ? no_such_counter(planner, name, err) : rc;
}

static int add_named_counter(struct planner *planner, const char *name, struct error *err)
{
    size_t before = planner->plan->output_count;

    if (load_series(planner, name, err) < 0)
        return -1;
    if (json_object_get(planner->counters, name))
        add_counter(planner, name);
    else if (add_counters_like(planner, name, err) < 0)
        return -1;
    return planner->plan->output_count > before ? 0 : nothing_selected(name, err);
}

static void add_bound_metrics(struct planner *planner, const struct selection *group, size_t first)
{
    for (size_t i = first; i < planner->plan->metrics.count; i++) {
        const struct bound_metric *metric = &planner->plan->metrics.items[i];
        struct query_output *output = add_output(planner, group);

        for (size_t input = 0; input < metric->input_count; input++)
            planner->series_used += metric->inputs[input].count;
        output->metric = i;
        output->counter = metric->name;
        output->title = metric->title;
        output->unit = metric->unit;
        output->user_only = metric->user_only;
    }
}

/* A group that lacks the formula's inputs is passed over, as long as another has them. */
static int add_formula(struct planner *planner, const struct param *param, struct error *err)
{
    struct bound_metrics *metrics = &planner->plan->metrics;
    struct selection rest = select_series(planner, NULL), group;
    size_t before = metrics->count;

    if (!planner->binder)
        planner->binder = metric_binder_new(planner->store, planner->plan->capture);
    nothing_selected("the capture", err);
    while (next_group(planner, &rest, &group)) {
        size_t first = metrics->count;
        int rc = strcmp(param->name, "metric") == 0
                     ? metric_bind(planner->binder, param->value, &group, metrics, err)
                     : metric_bind_formula(planner->binder, param->value, &group, metrics, err);

        if (rc < 0 && err->kind != ERROR_NOT_FOUND)
            return error_prefix(err, "%s", param->name);
        add_bound_metrics(planner, &group, first);
    }
    return metrics->count > before ? 0 : -1;
}

static int add_outputs(struct planner *planner, const struct params *params, struct error *err)
{
    size_t formulas = params_count(params, "metric") + params_count(params, "expr");
    size_t counters = params_count(params, "counter");

    if (formulas > QUERY_MAX_FORMULAS)
        return error_set(err, ERROR_LIMIT, "a query cannot have more than %d formulas",
                         QUERY_MAX_FORMULAS);
    if ((formulas > 0 || counters == 0) && load_series(planner, NULL, err) < 0)
        return -1;
    if (formulas + counters == 0)
        return add_all_counters(planner, err);
    for (size_t i = 0; i < params->count; i++) {
        const struct param *param = &params->items[i];

        if (strcmp(param->name, "counter") == 0 &&
            add_named_counter(planner, param->value, err) < 0)
            return -1;
        if (is_formula(param->name) && add_formula(planner, param, err) < 0)
            return -1;
        if (planner->series_used > QUERY_MAX_SERIES)
            return error_set(err, ERROR_LIMIT, "a query cannot draw on more than %d series",
                             QUERY_MAX_SERIES);
    }
    return 0;
}

static int read_agg(const struct params *params, enum agg *agg, struct error *err)
{
    const char *name = params_get(params, "agg");

    *agg = agg_from_name(name);
    if (name && *agg == AGG_DEFAULT)
        return error_set(err, ERROR_USAGE,
                         "agg: '%.100s' is not sum, rate, mean, min, max, last or time_mean", name);
    return 0;
}

static int load_capture(struct planner *planner, const char *reference, struct error *err)
{
    int64_t id = capture_resolve(planner->store, reference, err);

    planner->plan->capture = id < 0 ? NULL : capture_load_header(planner->store, id, err);
    return planner->plan->capture ? 0 : -1;
}

int query_plan_make(struct store *store, const struct params *params, struct query_plan *plan,
                    struct error *err)
{
    struct planner planner = {.store = store, .plan = plan, .counters = json_object()};
    int rc = -1;

    *plan = (struct query_plan){0};
    if (filter_parse(params, &planner.filter, err) == 0 &&
        read_agg(params, &planner.agg, err) == 0 &&
        load_capture(&planner, params_get(params, "capture"), err) == 0)
        rc = add_outputs(&planner, params, err);
    metric_binder_free(planner.binder);
    json_decref(planner.counters);
    filter_free(&planner.filter);
    return rc;
}

void query_plan_free(struct query_plan *plan)
{
    bound_metrics_free(&plan->metrics);
    free(plan->outputs);
    arena_free(&plan->arena);
    capture_free(plan->capture);
}
