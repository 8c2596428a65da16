/* Which series a request's cpu and device parameters keep, and how `by` sets them apart. */
#include <string.h>

#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

static bool add_cpus(struct series_filter *filter, const char *list)
{
    while (list)
        if (!cpu_range_parse(&list, ARRAY_PUSH(filter->cpus, filter->cpu_count)))
            return false;
    return true;
}

static bool add_by(struct series_filter *filter, const char *list)
{
    char *copy = xstrdup(list), *rest = copy;
    bool good = true;

    while (good && rest) {
        const char *item = text_trim(strsep(&rest, ","));

        if (text_equal_nocase(item, "cpu"))
            filter->by_cpu = true;
        else if (text_equal_nocase(item, "device"))
            filter->by_device = true;
        else
            good = false;
    }
    free(copy);
    return good;
}

int filter_parse(const struct params *params, struct series_filter *filter, struct error *err)
{
    const char *value;

    *filter = (struct series_filter){0};
    params_foreach(params, "cpu", value)
        if (!add_cpus(filter, value))
            return error_set(err, ERROR_USAGE,
                             "cpu: '%.100s' is not a CPU's number or a list such as 0-3,8", value);
    params_foreach(params, "by", value)
        if (!add_by(filter, value))
            return error_set(err, ERROR_USAGE, "by: '%.100s' is not cpu or device", value);
    params_foreach(params, "device", value)
        *ARRAY_PUSH(filter->devices, filter->device_count) = value;
    if (filter->cpu_count + filter->device_count > FILTER_MAX_ITEMS)
        return error_set(err, ERROR_LIMIT, "cpu and device cannot list more than %d items",
                         FILTER_MAX_ITEMS);
    return 0;
}

void filter_free(struct series_filter *filter)
{
    free(filter->cpus);
    free((void *)filter->devices);
}

bool filter_keeps(const struct series_filter *filter, const struct series *series)
{
    bool cpu = filter->cpu_count == 0, device = filter->device_count == 0;

    for (size_t i = 0; !cpu && i < filter->cpu_count; i++)
        cpu = series->cpu >= filter->cpus[i].first && series->cpu <= filter->cpus[i].last;
    for (size_t i = 0; !device && i < filter->device_count; i++)
        device = text_equal(series->device, filter->devices[i]);
    return cpu && device;
}

/* 0 for two series that are to be combined. */
static int compare_groups(const struct series_filter *filter, const struct series *a,
                          const struct series *b)
{
    if (filter->by_cpu && a->cpu != b->cpu)
        return a->cpu < b->cpu ? -1 : 1;
    if (!filter->by_device)
        return 0;
    return strverscmp(a->device ? a->device : "", b->device ? b->device : "");
}

static int by_group(const void *left, const void *right, void *context)
{
    const struct series_groups *groups = context;
    const struct series *a = &groups->capture->series[*(const size_t *)left];
    const struct series *b = &groups->capture->series[*(const size_t *)right];
    int order = compare_groups(groups->filter, a, b);

    return order ? order : (a->slot > b->slot) - (a->slot < b->slot);
}

struct series_groups filter_groups(const struct series_filter *filter,
                                   const struct capture *capture, const struct selection *among,
                                   struct arena *arena)
{
    size_t count = among ? among->count : capture->series_count, kept = 0;
    size_t *series = arena_alloc(arena, (count + 1) * sizeof *series);

    for (size_t i = 0; i < count; i++) {
        series[kept] = among ? among->series[i] : i;
        kept += filter_keeps(filter, &capture->series[series[kept]]);
    }

    struct series_groups groups = {.filter = filter, .capture = capture, .rest = {series, kept}};

    qsort_r(series, kept, sizeof *series, by_group, &groups);
    return groups;
}

bool series_groups_next(struct series_groups *groups, struct selection *group)
{
    const struct series *all = groups->capture->series;
    struct selection *rest = &groups->rest;

    *group = (struct selection){.series = rest->series};
    while (group->count < rest->count && compare_groups(groups->filter, &all[rest->series[0]],
                                                        &all[rest->series[group->count]]) == 0)
        group->count++;
    rest->series += group->count;
    rest->count -= group->count;
    return group->count > 0;
}

int task_filter_parse(const struct params *params, struct task_filter *filter, struct error *err)
{
    *filter = (struct task_filter){.pid = -1, .tid = -1, .comm = params_get(params, "comm")};
    if (params_int(params, "pid", 0, INT32_MAX, &filter->pid, err) < 0)
        return -1;
    return params_int(params, "tid", 0, INT32_MAX, &filter->tid, err);
}

bool task_filter_keeps(const struct task_filter *filter, int pid, int tid, const char *comm,
                       const char *process)
{
    return (filter->pid < 0 || filter->pid == pid) && (filter->tid < 0 || filter->tid == tid) &&
           (!filter->comm || text_equal(filter->comm, comm) || text_equal(filter->comm, process));
}
