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

/* One CPU or device may lack what a metric needs, as long as the capture has it. */
static int bind_named(struct metric_binder *binder, const struct metric_names *names,
                      const struct selection *group, bool may_lack, struct bound_metrics *out,
                      struct error *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (metric_bind(binder, names->items[i], group, out, err) < 0 &&
            !(may_lack && err->kind == ERROR_NOT_FOUND))
            return -1;
    return 0;
}

/* Without names, all that the series allow. */
static int add_metrics(struct store *store, struct report *report, const struct metric_names *names,
                       const struct series_filter *filter, const struct selection *kept,
                       struct error *err)
{
    struct metric_binder *binder = metric_binder_new(store, report->capture);
    struct series_groups groups = filter_groups(filter, report->capture, kept, &report->arena);
    struct selection group;
    size_t first = report->row_count;
    struct bound_metrics trial = {0};
    int rc = bind_named(binder, names, kept, false, &trial, err);

    bound_metrics_free(&trial);
    while (rc == 0 && series_groups_next(&groups, &group) &&
           (rc = store_check_wanted(store, err)) == 0) {
        rc = names->count ? bind_named(binder, names, &group, true, &report->metrics, err)
                          : metric_bind_all(binder, &group, &report->metrics, err);
        while (report->row_count - first < report->metrics.count)
            add_row(report, filter, &group);
    }
    /* Only now has the list of metrics stopped moving. */
    for (size_t i = 0; i < report->metrics.count; i++)
        report->rows[first + i].metric = &report->metrics.items[i];
    metric_binder_free(binder);
    return rc;
}

/* counters may be NULL, for all. */
static struct selection keep_series(struct report *report, const struct series_filter *filter,
                                    const struct counter_set *counters)
{
    const struct capture *capture = report->capture;
    size_t *series = arena_alloc(&report->arena, (capture->series_count + 1) * sizeof *series);
    struct selection kept = {.series = series};

    for (size_t i = 0; i < capture->series_count; i++)
        if (filter_keeps(filter, &capture->series[i]) &&
            (!counters || counter_set_keeps(counters, &capture->series[i])))
            series[kept.count++] = i;
    return kept;
}

/* A metric that is named takes its inputs from all the counters, and shows none of them. */
static int add_rows(struct store *store, struct report *report, const struct series_filter *filter,
                    const struct counter_set *counters, const struct metric_names *metrics,
                    struct error *err)
{
    struct selection kept = keep_series(report, filter, counters);

    if (kept.count == 0 && report->capture->series_count > 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "capture %" PRId64 " has no series on that CPU or device",
                         report->capture->id);
    if (!metrics->count || counters->names.count)
        add_counters(report, filter, &kept);
    if (metrics->count)
        kept = keep_series(report, filter, NULL);
    return add_metrics(store, report, metrics, filter, &kept, err);
}

int report_add_rows(struct store *store, const struct params *params, struct report *report,
                    struct error *err)
{
    struct counter_set counters = {0};
    struct metric_names metrics = {0};
    struct series_filter filter;
    int rc = -1;

    if (filter_parse(params, &filter, err) == 0 &&
        counter_set_parse(&counters, report->capture, params, err) == 0 &&
        metric_names_parse(params, &report->arena, &metrics, err) == 0)
        rc = add_rows(store, report, &filter, &counters, &metrics, err);
    counter_set_free(&counters);
    filter_free(&filter);
    return rc;
}
