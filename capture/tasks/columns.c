/* The counters and metrics that a request for tasks asks for. */
#include <inttypes.h>

#include "capture/tasks/internal.h"
#include "common/json/json.h"
#include "common/text/text.h"

static size_t find_slot(const struct columns *columns, const char *counter)
{
    size_t slot = 0;

    while (slot < columns->stored.count &&
           !text_equal(columns->stored.items[slot].counter, counter))
        slot++;
    return slot;
}

static void find_series(const struct capture *capture, struct columns *columns)
{
    columns->series = arena_alloc(&columns->arena, columns->stored.count * sizeof *columns->series);
    for (size_t i = 0; i < capture->series_count; i++) {
        size_t slot = find_slot(columns, capture->series[i].counter);

        if (slot == columns->stored.count)
            continue;

        struct selection *selection = &columns->series[slot];
        size_t *series = arena_grow(&columns->arena, (size_t *)selection->series, selection->count,
                                    sizeof *series);

        series[selection->count++] = i;
        selection->series = series;
    }
}

/* Names are matched as anywhere else, against a capture that has one series for each counter. */
static int choose_counters(const struct capture *capture, const struct params *params,
                           struct columns *columns, struct error *err)
{
    size_t count = columns->stored.count;
    struct capture named = {.id = capture->id,
                            .series = arena_alloc(&columns->arena, count * sizeof *named.series),
                            .series_count = count};
    struct counter_set wanted = {0};

    for (size_t slot = 0; slot < count; slot++) {
        const char *counter = columns->stored.items[slot].counter;

        named.series[slot] = columns->series[slot].count
                                 ? capture->series[columns->series[slot].series[0]]
                                 : (struct series){.counter = counter, .event = counter};
    }
    int rc = counter_set_parse(&wanted, &named, params, err);

    if (rc < 0)
        error_prefix(err, "among the counters of tasks");
    columns->shown_count = wanted.names.count ? wanted.names.count : count;
    columns->shown = arena_alloc(&columns->arena, count * sizeof *columns->shown);
    for (size_t i = 0; i < columns->shown_count; i++)
        columns->shown[i] = wanted.names.count ? find_slot(columns, wanted.names.items[i]) : i;
    counter_set_free(&wanted);
    return rc;
}

static int find_inputs(const struct capture *capture, struct columns *columns, size_t index,
                       struct error *err)
{
    const struct bound_metric *metric = &columns->metrics.items[index];

    columns->inputs[index] = arena_alloc(&columns->arena, metric->input_count * sizeof(size_t));
    for (size_t i = 0; i < metric->input_count; i++) {
        const char *counter = capture->series[metric->inputs[i].series[0]].counter;
        size_t slot = find_slot(columns, counter);

        if (slot == columns->stored.count || metric->kinds[i] == SERIES_GAUGE)
            return error_set(err, ERROR_NOT_FOUND,
                             "%s needs %s, which was not counted for each task", metric->name,
                             counter);
        if (metric->inputs[i].count != columns->series[slot].count)
            return error_set(err, ERROR_NOT_FOUND,
                             "%s holds for only some of the CPUs, and a task's %s is its sum over "
                             "all; record one cluster, with -C",
                             metric->name, counter);
        columns->inputs[index][i] = slot;
    }
    return 0;
}

static int choose_metrics(struct store *store, const struct capture *capture,
                          const struct params *params, struct columns *columns, struct error *err)
{
    struct metric_binder *binder = metric_binder_new(store, capture);
    struct metric_names names = {0};
    int rc = metric_names_parse(params, &columns->arena, &names, err);

    for (size_t i = 0; rc == 0 && i < names.count; i++)
        rc = metric_bind(binder, names.items[i], NULL, &columns->metrics, err);
    metric_binder_free(binder);
    columns->inputs = arena_alloc(&columns->arena, (columns->metrics.count + 1) * sizeof(size_t *));
    for (size_t i = 0; rc == 0 && i < columns->metrics.count; i++)
        rc = find_inputs(capture, columns, i, err);
    return rc;
}

int columns_choose(struct store *store, const struct capture *capture, const struct params *params,
                   struct columns *columns, struct error *err)
{
    if (capture_read_task_counters(store, capture->id, &columns->arena, &columns->stored, err) < 0)
        return -1;
    if (columns->stored.count == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "capture %" PRId64 " has no tasks; record with --tasks", capture->id);
    find_series(capture, columns);
    if (choose_counters(capture, params, columns, err) < 0)
        return -1;
    return choose_metrics(store, capture, params, columns, err);
}

void columns_free(struct columns *columns)
{
    bound_metrics_free(&columns->metrics);
    arena_free(&columns->arena);
}
