/* The events that a request wants sampled, and their rate. */
#include <inttypes.h>

#include "sampler/plan/internal.h"

enum {
    DEFAULT_HZ = 999 /* out of step with work that comes every millisecond */
};

static int choose_rate(const struct planner *planner, struct sampling *sampling, struct error *err)
{
    int64_t most = INT64_MAX;

    sysroot_read_int(&most, "%s/proc/sys/kernel/perf_event_max_sample_rate",
                     planner->plan->host->root);
    if (!sampling->hz && !sampling->period)
        sampling->hz = most > 0 && most < DEFAULT_HZ ? (uint64_t)most : DEFAULT_HZ;
    if (sampling->hz > (uint64_t)most)
        return error_set(
            err, ERROR_LIMIT,
            "kernel.perf_event_max_sample_rate allows at most %" PRId64 " hits a second", most);
    return 0;
}

static int add_named(struct planner *planner, struct want want, struct sampling sampling,
                     struct error *err)
{
    enum resolution rc = choose_rate(planner, &sampling, err);

    want.sampling = sampling;
    if (rc != RESOLVE_FAILED)
        rc = planner_resolve(planner, &want, err);
    if (rc == RESOLVE_OTHER_HARDWARE)
        error_set(err, ERROR_NOT_FOUND, OTHER_HARDWARE);
    return rc == RESOLVE_DONE ? 0 : error_prefix(err, CANNOT_SAMPLE, want_label(&want));
}

static bool has_every_pmu(const struct planner *planner)
{
    for (size_t i = 0; i < planner->cluster_count; i++)
        if (!planner->units[i].device)
            return false;
    return true;
}

int planner_add_sampled(struct planner *planner, const struct plan_request *request,
                        struct error *err)
{
    const struct event_list *list = request->sampled;

    for (size_t i = 0; list && i < list->count; i++)
        if (add_named(planner, want_from_spec(&list->items[i]), request->sampling, err) < 0)
            return -1;
    if (!request->profile || planner->plan->sampled_count)
        return 0;
    if (has_every_pmu(planner) &&
        add_named(planner, (struct want){.label = "cycles", .name = "cycles"}, request->sampling,
                  err) == 0)
        return 0;
    return add_named(planner, (struct want){.label = "cpu-clock", .name = "cpu-clock"},
                     request->sampling, err);
}
