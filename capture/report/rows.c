/* Which counters and metrics a report has a row for. */
#include <inttypes.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "schema/schema.h"

static struct report_row *add_row(struct report *report, const struct series_filter *filter,
                                  const struct selection *group)
{
    const struct series *first = &report->capture->series[group->series[0]];
    struct report_row *row = ARRAY_PUSH(report->rows, report->row_count);

    row->report = report;
    row->cpu = filter->by_cpu ? first->cpu : SERIES_NO_CPU;
    row->device = filter->by_device ? first->device : NULL;
    return row;
}

static void add_counters(struct report *report, const struct series_filter *filter,
                         const struct selection *kept)
{
    struct selection group;
    struct pool pool;

    pool_init(&pool, report->capture, kept);
    for (size_t i = 0; i < pool.counter_count; i++) {
        struct series_groups groups =
            filter_groups(filter, report->capture, &pool.counters[i], &report->arena);

        while (series_groups_next(&groups, &group)) {
            struct report_row *row = add_row(report, filter, &group);

            row->series = pool_first(&pool, &group);
            row->selection = group;
        }
    }
    pool_free(&pool);
}

static int add_metrics(struct store *store, struct report *report,
                       const struct series_filter *filter, const struct selection *kept,
                       struct error *err)
{
    struct metric_binder *binder = metric_binder_new(store, report->capture);
    struct series_groups groups = filter_groups(filter, report->capture, kept, &report->arena);
    struct selection group;
    size_t first = report->row_count;
    int rc = 0;

    while (rc == 0 && series_groups_next(&groups, &group) &&
           (rc = store_check_wanted(store, err)) == 0) {
        rc = metric_bind_all(binder, &group, &report->metrics, err);
        while (report->row_count - first < report->metrics.count)
            add_row(report, filter, &group);
    }
    /* Only now has the list of metrics stopped moving. */
    for (size_t i = 0; i < report->metrics.count; i++)
        report->rows[first + i].metric = &report->metrics.items[i];
    metric_binder_free(binder);
    return rc;
}

static int add_rows(struct store *store, struct report *report, const struct series_filter *filter,
                    const struct counter_set *counters, struct error *err)
{
    const struct capture *capture = report->capture;
    size_t *series = arena_alloc(&report->arena, (capture->series_count + 1) * sizeof *series);
    struct selection kept = {.series = series};

    for (size_t i = 0; i < capture->series_count; i++)
        if (filter_keeps(filter, &capture->series[i]) &&
            counter_set_keeps(counters, &capture->series[i]))
            series[kept.count++] = i;
    if (kept.count == 0 && capture->series_count > 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "capture %" PRId64 " has no series on that CPU or device", capture->id);
    add_counters(report, filter, &kept);
    return add_metrics(store, report, filter, &kept, err);
}

int report_add_rows(struct store *store, const struct params *params, struct report *report,
                    struct error *err)
{
    struct counter_set counters = {0};
    struct series_filter filter;
    int rc = -1;

    if (filter_parse(params, &filter, err) == 0 &&
        counter_set_parse(&counters, report->capture, params, err) == 0)
        rc = add_rows(store, report, &filter, &counters, err);
    counter_set_free(&counters);
    filter_free(&filter);
    return rc;
}
