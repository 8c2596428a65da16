/* Which counters and metrics a report has a row for. */
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"

struct planner {
    const struct capture *capture;
    struct series_filter filter;
    struct metric_binder *binder;
    struct report_rows *rows;
};

static int by_group(const void *left, const void *right, void *context)
{
    const struct planner *planner = context;
    const struct series *all = planner->capture->series;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = filter_compare(&planner->filter, &all[a], &all[b]);

    return order ? order : (a > b) - (a < b);
}

typedef int group_function(struct planner *planner, const struct selection *group,
                           struct report_row row, struct error *err);

/* Sorts the series, and calls `add` for each run that `by` sets apart. */
static int for_each_group(struct planner *planner, size_t *series, size_t count,
                          group_function *add, struct error *err)
{
    const struct series *all = planner->capture->series;
    const struct series_filter *filter = &planner->filter;

    qsort_r(series, count, sizeof *series, by_group, planner);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        const struct series *first = &all[series[begin]];
        struct report_row row = {.cpu = filter->by_cpu ? first->cpu : SERIES_NO_CPU,
                                 .device = filter->by_device ? first->device : NULL};

        while (end < count && filter_compare(filter, first, &all[series[end]]) == 0)
            end++;
        if (add(planner, &(struct selection){series + begin, end - begin}, row, err) < 0)
            return -1;
    }
    return 0;
}

static int add_counter(struct planner *planner, const struct selection *group,
                       struct report_row row, struct error *err)
{
    (void)err;
    row.series = &planner->capture->series[group->series[0]];
    row.selection = *group;
    *ARRAY_PUSH(planner->rows->items, planner->rows->count) = row;
    return 0;
}

static int add_metrics(struct planner *planner, const struct selection *group,
                       struct report_row row, struct error *err)
{
    struct report_rows *rows = planner->rows;

    row.metric = rows->metrics.count;
    if (metric_bind_all(planner->binder, group, &rows->metrics, err) < 0)
        return -1;
    for (; row.metric < rows->metrics.count; row.metric++)
        *ARRAY_PUSH(rows->items, rows->count) = row;
    return 0;
}

static bool is_wanted(const struct params *params, const struct series *series)
{
    const char *name;

    params_foreach(params, "counter", name)
        if (filter_is_called(series, name))
            return true;
    return !params_get(params, "counter");
}

static int keep_series(struct planner *planner, const struct params *params, size_t *series,
                       size_t *count, struct error *err)
{
    const struct capture *capture = planner->capture;
    const char *name;

    if (filter_parse(params, &planner->filter, err) < 0)
        return -1;
    params_foreach(params, "counter", name)
        if (filter_check_counter(capture, name, err) < 0)
            return -1;
    for (size_t i = 0; i < capture->series_count; i++)
        if (filter_keeps(&planner->filter, &capture->series[i]) &&
            is_wanted(params, &capture->series[i]))
            series[(*count)++] = i;
    if (*count == 0 && capture->series_count > 0)
        return error_set(err, ERROR_NOT_FOUND, "capture %lld has no series on that CPU or device",
                         (long long)capture->id);
    return 0;
}

int report_rows_plan(struct store *store, const struct capture *capture,
                     const struct params *params, struct report_rows *rows, struct error *err)
{
    struct planner planner = {
        .capture = capture, .binder = metric_binder_new(store, capture), .rows = rows};
    size_t *series = xcalloc(capture->series_count, sizeof *series);
    struct pool *kept = &rows->kept;
    size_t count = 0;

    *rows = (struct report_rows){0};
    int rc = keep_series(&planner, params, series, &count, err);
    pool_init(kept, capture, &(struct selection){series, count});
    for (size_t i = 0; rc == 0 && i < kept->counter_count; i++) {
        size_t *run = kept->series + (kept->counters[i].series - kept->series);

        rc = for_each_group(&planner, run, kept->counters[i].count, add_counter, err);
    }
    if (rc == 0)
        rc = for_each_group(&planner, series, count, add_metrics, err);
    free(series);
    filter_free(&planner.filter);
    metric_binder_free(planner.binder);
    return rc;
}

void report_rows_free(struct report_rows *rows)
{
    free(rows->items);
    bound_metrics_free(&rows->metrics);
    pool_free(&rows->kept);
}
