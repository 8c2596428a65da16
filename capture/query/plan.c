/* The series that a query answers with, and what goes into each. */
#include <string.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "schema/schema.h"

struct query_planner {
    struct store *store;
    struct query_plan *plan;
    struct series_filter filter;
    enum agg agg;
    const char *percentile_name; /* if one is asked for */
    size_t series_used;          /* each counted as often as it is used */
    struct pool all;             /* empty unless every series is loaded */
    struct map loaded;           /* a selection for each counter loaded */
    struct metric_binder *binder;
    size_t asked;
    struct error *misses;
};

static bool is_formula(const char *parameter)
{
    return strcmp(parameter, "metric") == 0 || strcmp(parameter, "expr") == 0;
}

static const struct selection *loaded_counter(const struct query_planner *planner,
                                              const char *counter)
{
    return map_get(&planner->loaded, counter, strlen(counter));
}

static int load_all(struct query_planner *planner, struct error *err)
{
    struct pool *all = &planner->all;

    planner->plan->capture->series_count = 0;
    if (capture_load_series(planner->store, planner->plan->capture, NULL, err) < 0)
        return -1;
    pool_init(all, planner->plan->capture, NULL);
    for (size_t i = 0; i < all->counter_count; i++) {
        const char *counter = pool_first(all, &all->counters[i])->counter;

        *map_slot(&planner->loaded, counter, strlen(counter)) = &all->counters[i];
    }
    return 0;
}

/* Loads the counter with exactly this name, if any. */
static int load_counter(struct query_planner *planner, const char *counter, struct error *err)
{
    struct capture *capture = planner->plan->capture;
    const struct series_filter *filter = &planner->filter;
    size_t first = capture->series_count;

    if (loaded_counter(planner, counter))
        return 0;
    if (filter->cpu_count == 1 && filter->cpus->first == filter->cpus->last &&
        capture_load_lone_series(planner->store, capture, counter, filter->cpus->first, err) < 0)
        return -1;
    /* Otherwise all, which is how the scan knows whether a selection is the whole counter. */
    if (capture->series_count == first &&
        capture_load_series(planner->store, capture, counter, err) < 0)
        return -1;
    if (capture->series_count == first)
        return 0;

    size_t count = capture->series_count - first;
    size_t *series = arena_alloc(&planner->plan->arena, count * sizeof *series);
    struct selection *selection = arena_alloc(&planner->plan->arena, sizeof *selection);

    for (size_t i = 0; i < count; i++)
        series[i] = first + i;
    *selection = (struct selection){series, count};
    *map_slot(&planner->loaded, counter, strlen(counter)) = selection;
    return 0;
}

/* Loading only what is asked for keeps it quick, but only an exact name says what that is. */
static int load_series(struct query_planner *planner, const struct params *params, bool by_name,
                       struct error *err)
{
    const char *name;

    params_foreach(params, "counter", name) {
        if (by_name && load_counter(planner, name, err) < 0)
            return -1;
        by_name = by_name && loaded_counter(planner, name);
    }
    return by_name ? 0 : load_all(planner, err);
}

static struct series_groups groups_of(struct query_planner *planner, const struct selection *among)
{
    return filter_groups(&planner->filter, planner->plan->capture, among, &planner->plan->arena);
}

/* Adds an output for a group, with its CPU and device where the request singles them out. */
static struct query_output *add_output(struct query_planner *planner, const struct selection *group)
{
    const struct series_filter *filter = &planner->filter;
    const struct series *series = planner->plan->capture->series, *first = &series[*group->series];
    struct query_output *output = ARRAY_PUSH(planner->plan->outputs, planner->plan->output_count);

    output->metric = NO_METRIC;
    output->asked = planner->asked;
    output->agg_name = planner->percentile_name;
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

static void add_counter(struct query_planner *planner, const struct selection *counter)
{
    struct series_groups groups = groups_of(planner, counter);
    struct selection group;

    while (series_groups_next(&groups, &group)) {
        const struct series *first = &planner->plan->capture->series[*group.series];
        struct query_output *output = add_output(planner, &group);

        output->counter = first->counter;
        output->title = first->title;
        output->unit = first->unit;
        planner->series_used += group.count;
        output->selection = group;
        output->kind = first->kind;
        output->agg = planner->agg == AGG_DEFAULT ? first->agg : planner->agg;
        if (!output->agg_name)
            output->agg_name = agg_name(output->agg);
    }
}

static int nothing_selected(const char *what, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "%.200s has no series for that cpu and device", what);
}

static int add_all_counters(struct query_planner *planner, struct error *err)
{
    for (size_t i = 0; i < planner->all.counter_count; i++)
        add_counter(planner, &planner->all.counters[i]);
    if (planner->plan->output_count == 0 && planner->plan->capture->series_count > 0)
        return nothing_selected("the capture", err);
    return 0;
}

static int add_named_counter(struct query_planner *planner, const char *name, struct error *err)
{
    size_t before = planner->plan->output_count;
    struct counter_set like = {0};

    if (loaded_counter(planner, name))
        add_counter(planner, loaded_counter(planner, name));
    else if (counter_set_add(&like, &planner->all, name, err) < 0)
        return -1;
    for (size_t i = 0; i < like.names.count; i++)
        add_counter(planner, loaded_counter(planner, like.names.items[i]));
    counter_set_free(&like);
    return planner->plan->output_count > before ? 0 : nothing_selected(name, err);
}

static void add_bound_metrics(struct query_planner *planner, const struct selection *group,
                              size_t first)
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
static int add_formula(struct query_planner *planner, const struct param *param, struct error *err)
{
    struct bound_metrics *metrics = &planner->plan->metrics;
    struct series_groups groups = groups_of(planner, NULL);
    struct selection group;
    size_t before = metrics->count;

    if (!planner->binder)
        planner->binder = metric_binder_new(planner->store, planner->plan->capture);
    nothing_selected("the capture", err);
    while (series_groups_next(&groups, &group)) {
        if (store_check_wanted(planner->store, err) < 0)
            return -1;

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

static int excuse_miss(const struct query_planner *planner, const struct error *err)
{
    if (!planner->misses || err->kind != ERROR_NOT_FOUND)
        return -1;
    planner->misses[planner->asked] = *err;
    return 0;
}

static int add_outputs(struct query_planner *planner, const struct params *params,
                       struct error *err)
{
    size_t formulas = params_count(params, "metric") + params_count(params, "expr");
    size_t counters = params_count(params, "counter");

    if (formulas > QUERY_MAX_FORMULAS)
        return error_set(err, ERROR_LIMIT, "a query cannot have more than %d formulas",
                         QUERY_MAX_FORMULAS);
    if (load_series(planner, params, formulas == 0 && counters > 0, err) < 0)
        return -1;
    planner->asked = params->count;
    if (formulas + counters == 0)
        return add_all_counters(planner, err) < 0 ? excuse_miss(planner, err) : 0;
    for (size_t i = 0; i < params->count; i++) {
        const struct param *param = &params->items[i];

        planner->asked = i;
        if (strcmp(param->name, "counter") == 0 &&
            add_named_counter(planner, param->value, err) < 0 && excuse_miss(planner, err) < 0)
            return -1;
        if (is_formula(param->name) && add_formula(planner, param, err) < 0 &&
            excuse_miss(planner, err) < 0)
            return -1;
        if (planner->series_used > QUERY_MAX_SERIES)
            return error_set(err, ERROR_LIMIT, "a query cannot draw on more than %d series",
                             QUERY_MAX_SERIES);
    }
    return 0;
}

static int read_agg(struct query_planner *planner, const char *name, struct error *err)
{
    struct query_plan *plan = planner->plan;

    planner->agg = agg_from_name(name);
    if (!name || planner->agg != AGG_DEFAULT)
        return 0;
    if (!percentile_parse(name, &plan->percentile))
        return error_set(err, ERROR_USAGE,
                         "agg: '%.100s' is not sum, rate, mean, min, max, last, time_mean or a "
                         "percentile from p0 to p100",
                         name);
    planner->percentile_name = text_lower(arena_strdup(&plan->arena, name));
    return 0;
}

int query_plan_make(struct store *store, const struct params *params, int64_t capture,
                    struct error *misses, struct query_plan *plan, struct error *err)
{
    struct query_planner planner = {.store = store, .plan = plan, .misses = misses};
    int rc = -1;

    *plan = (struct query_plan){.percentile = NO_PERCENTILE};
    if (filter_parse(params, &planner.filter, err) == 0 &&
        read_agg(&planner, params_get(params, "agg"), err) == 0 &&
        (plan->capture = capture_load_header(store, capture, err)))
        rc = add_outputs(&planner, params, err);
    metric_binder_free(planner.binder);
    map_free(&planner.loaded);
    pool_free(&planner.all);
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
