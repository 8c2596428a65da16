/* Which series a request's cpu and device parameters keep, and how `by` sets them apart. */
#include <inttypes.h>
#include <string.h>

#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define NEAR_DISTANCE 3

static bool add_cpus(struct series_filter *filter, char *item)
{
    const char *first = strsep(&item, "-");
    struct cpu_range *range = ARRAY_PUSH(filter->cpus, filter->cpu_count);

    return number_parse_int(first, &range->first) &&
           number_parse_int(item ? item : first, &range->last) && range->first <= range->last;
}

static bool add_by(struct series_filter *filter, char *item)
{
    bool cpu = text_equal_nocase(text_trim(item), "cpu");
    bool device = text_equal_nocase(text_trim(item), "device");

    filter->by_cpu = filter->by_cpu || cpu;
    filter->by_device = filter->by_device || device;
    return cpu || device;
}

/* Hands each item of a comma-separated list to `add`, and returns whether it took them all. */
static bool add_list(struct series_filter *filter, const char *list,
                     bool (*add)(struct series_filter *, char *))
{
    char *copy = xstrdup(list), *rest = copy;
    bool good = true;

    while (good && rest)
        good = add(filter, strsep(&rest, ","));
    free(copy);
    return good;
}

int filter_parse(const struct params *params, struct series_filter *filter, struct error *err)
{
    const char *value;

    *filter = (struct series_filter){0};
    params_foreach(params, "cpu", value)
        if (!add_list(filter, value, add_cpus))
            return error_set(err, ERROR_USAGE,
                             "cpu: '%.100s' is not a CPU's number or a list such as 0-3,8", value);
    params_foreach(params, "by", value)
        if (!add_list(filter, value, add_by))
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

int filter_compare(const struct series_filter *filter, const struct series *a,
                   const struct series *b)
{
    if (filter->by_cpu && a->cpu != b->cpu)
        return a->cpu < b->cpu ? -1 : 1;
    if (!filter->by_device)
        return 0;
    return strverscmp(a->device ? a->device : "", b->device ? b->device : "");
}

bool filter_is_called(const struct series *series, const char *name)
{
    return text_equal_nocase(series->counter, name) || text_equal_nocase(series->event, name);
}

int filter_check_counter(const struct capture *capture, const char *name, struct error *err)
{
    for (size_t i = 0; i < capture->series_count; i++)
        if (filter_is_called(&capture->series[i], name))
            return 0;

    json_t *offered = json_object();

    error_format(err, ERROR_NOT_FOUND, "capture %" PRId64 " has no counter '%.200s'%s", capture->id,
                 name, strchr(name, ',') ? "; for several, repeat the option" : "");
    for (size_t i = 0; i < capture->series_count; i++) {
        const char *counter = capture->series[i].counter;

        if (!json_object_get(offered, counter) &&
            (text_distance(name, counter) <= NEAR_DISTANCE || (*name && strcasestr(counter, name))))
            error_add_near(err, "%s", counter);
        json_object_set_new_nocheck(offered, counter, json_true());
    }
    json_decref(offered);
    return -1;
}
