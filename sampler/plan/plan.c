/* The steps that make a plan, and its life afterwards. */
#include "catalog/lookup/lookup.h"
#include "catalog/metrics/metrics.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"
#include "sampler/sources/sources.h"
#include "schema/schema.h"

static int add_events(struct planner *planner, const struct event_list *list, struct error *err)
{
    int first_wish = planner->wish_count;

    planner->wish_count += list->group_count;
    for (const struct event_spec *spec = list->items; spec < list->items + list->count; spec++) {
        struct want want = want_from_spec(spec);

        want.wish = spec->group ? first_wish + spec->group : 0;
        if (planner_add(planner, &want, err) < 0)
            return -1;
    }
    return 0;
}

/* As for the metrics of transactions on a core without them, which their catalogue defines as 0. */
static void add_in_place_of_metrics(struct planner *planner)
{
    reporter_warn(planner->plan->reporter,
                  "those metrics need no counter on this machine, so the default set is counted");
    planner_add_defaults(planner);
}

static int add_request(struct planner *planner, const struct plan_request *request,
                       struct error *err)
{
    bool has_events = request->events && request->events->count;

    if (has_events && add_events(planner, request->events, err) < 0)
        return -1;
    for (size_t i = 0; i < request->metric_count; i++)
        if (planner_add_metric(planner, request->metrics[i], err) < 0)
            return -1;
    if (request->configuration)
        planner_add_configuration(planner, request->configuration);
    else if (!has_events && !request->metric_count)
        planner_add_defaults(planner);
    else if (!planner->plan->event_count && !planner->plan->row.count)
        add_in_place_of_metrics(planner);
    if (planner_add_sampled(planner, request, err) < 0)
        return -1;
    return planner_seat_sampled(planner, err);
}

static bool is_first_of_counter(const struct plan *plan, const struct planned_event *event,
                                bool (*test)(const struct planned_event *))
{
    for (const struct planned_event *old = plan->events; old < event; old++)
        if (test(old) && text_equal(old->series.counter, event->series.counter))
            return false;
    return test(event);
}

/* Warns "NAME, NAME: what", of the counters that pass the test. */
static void warn_of(const struct plan *plan, bool (*test)(const struct planned_event *),
                    const char *what)
{
    struct buffer names = {0};

    for (size_t i = 0; i < plan->event_count; i++)
        if (is_first_of_counter(plan, &plan->events[i], test))
            buffer_printf(&names, "%s%s", names.length ? ", " : "", plan->events[i].series.counter);
    if (names.length)
        reporter_warn(plan->reporter, "%s: %s", names.data, what);
    buffer_free(&names);
}

static bool is_uncore(const struct planned_event *event)
{
    return event->origin == ORIGIN_UNCORE;
}

static bool is_doubted(const struct planned_event *event)
{
    return event->doubted;
}

static void warn_of_surprises(const struct planner *planner)
{
    const struct plan *plan = planner->plan;
    bool is_narrow = !scope_is_whole_cpus(&plan->scope);

    if (planner->fell_back_to_user)
        reporter_warn(plan->reporter,
                      "counting user space only, since perf_event_paranoid is %d; root or "
                      "CAP_PERFMON would count the kernel too",
                      planner->privileges.paranoid);
    warn_of(plan, is_doubted,
            "the catalogue lists this for the core, but the kernel does not; it is NULL for as "
            "long as it counts nothing");
    if (!is_narrow)
        return;
    warn_of(plan, is_uncore, "an uncore PMU counts for the whole machine, whatever the scope");
    if (planner->offered_count)
        reporter_warn(plan->reporter, "%s%s: read from procfs or sysfs, so for the whole machine",
                      planner->offered[0], planner->offered_count > 1 ? " and others" : "");
}

static int check_size(const struct plan *plan, struct error *err)
{
    if (plan->row.count > CAPTURE_MAX_SERIES)
        return error_set(err, ERROR_LIMIT,
                         "a capture holds at most %d series; count fewer events or CPUs",
                         CAPTURE_MAX_SERIES);
    if (plan->row.count)
        return 0;
    for (size_t i = 0; i < plan->omission_count; i++)
        if (plan->omissions[i].reason)
            return error_set(err, ERROR_INPUT, "there is nothing to record: " CANNOT_COUNT ": %s",
                             plan->omissions[i].counter, plan->omissions[i].reason);
    return error_set(err, ERROR_INPUT, "there is nothing to record: %s",
                     plan->omission_count ? "every entry is meant for other hardware"
                                          : "no counter is named");
}

static int fill_plan(struct planner *planner, const struct plan_request *request, struct error *err)
{
    int64_t watchdog = 0;
    int rc;

    if (!planner->plan->host && planner_imagine(planner, request->cpuid, err) < 0)
        return -1;
    sysroot_read_int(&watchdog, "%s/proc/sys/kernel/nmi_watchdog", planner->plan->host->root);
    planner->has_watchdog = watchdog > 0;
    if (host_is_live(planner->plan->host))
        privileges_read(&planner->privileges);
    planner->plan->has_perf =
        host_is_live(planner->plan->host) && planner->privileges.gate == PERF_GATE_OPEN;
    planner_find_units(planner);
    plan_find_constants(planner->plan);
    rc = add_request(planner, request, err);
    if (planner->has_fault) {
        *err = planner->fault;
        return -1;
    }
    if (rc < 0 || planner_group(planner, err) < 0)
        return -1;
    plan_declare_series(planner->plan);
    if (check_size(planner->plan, err) < 0)
        return -1;
    plan_note_scales(planner->plan);
    warn_of_surprises(planner);
    planner_warn_of_turns(planner, request->interval_ns);
    return 0;
}

struct plan *plan_make(struct store *store, const struct host *host, const struct scope *scope,
                       const struct plan_request *request, const struct reporter *reporter,
                       struct error *err)
{
    struct plan *plan = xcalloc(1, sizeof(*plan));
    struct planner planner = {.plan = plan,
                              .store = store,
                              .dry_run = request->dry_run,
                              .confined = request->confined,
                              .no_figures = request->no_figures,
                              .stacks = request->sampling.stacks};
    int rc = store_begin_read(store, err);

    *plan = (struct plan){.host = host, .scope = *scope, .reporter = reporter};
    if (rc == 0) {
        planner.lookup = lookup_open(store, NULL, err);
        rc = planner.lookup ? fill_plan(&planner, request, err) : -1;
        for (size_t i = 0; i < planner.unit_count; i++)
            metric_set_free(planner.units[i].metrics);
        lookup_close(planner.lookup);
        store_end_read(store);
    }
    free(planner.units);
    free(planner.demands);
    free(planner.offered);
    if (rc == 0)
        return plan;
    plan_free(plan);
    return NULL;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    sources_free(&plan->sources);
    json_decref(plan->imagined);
    free(plan->events);
    free(plan->sampled);
    free(plan->omissions);
    free(plan->constants);
    row_free(&plan->row);
    arena_free(&plan->arena);
    free(plan);
}
