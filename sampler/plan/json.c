/* A plan as `record --dry-run` shows it. */
#include <string.h>

#include "common/json/json.h"
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"

static json_t *owned_text(char *text)
{
    json_t *value = json_text(text);

    free(text);
    return value;
}

static const char *pmu_name(const struct planned_event *event)
{
    if (event->device)
        return event->device->name;
    return event->type == PERF_TYPE_TRACEPOINT ? "tracepoint" : "software";
}

static json_t *event_json(const struct plan *plan, const struct planned_event *event)
{
    bool on_any_cpu = plan->imagined || (event_follows_tasks(event, &plan->scope) && !event->bound);
    bool has_type = !plan->imagined || event->type < PERF_TYPE_MAX;
    const struct series *series = &plan->row.series[event->slot];
    const uint64_t *word = event->config.word;

    return json_pack(
        "{so so so so so so so so si ss so so so}", "counter", json_text(event->series.counter),
        "event", json_text(event->series.event), "pmu", json_text(pmu_name(event)), "type",
        has_type ? json_integer(event->type) : json_null(), "config", json_code(word[0]), "config1",
        json_code(word[1]), "config2", json_code(word[2]), "cpus",
        on_any_cpu ? json_null() : owned_text(cpu_list_format(&event->cpus)), "group", event->group,
        "mode", series->user_only ? "user" : "all", "cpuid", json_text(series->cpuid), "unit",
        json_text(series->unit), "scale", json_finite(event->scale));
}

static json_t *rate_json(uint64_t rate)
{
    return rate ? json_integer((json_int_t)rate) : json_null();
}

static json_t *sampled_json(const struct plan *plan)
{
    json_t *list = json_array();

    for (size_t i = 0; i < plan->sampled_count; i++) {
        const struct planned_event *event = &plan->sampled[i];

        json_array_append_new(
            list,
            json_pack("{so so so so so ss so so ss}", "counter", json_text(event->series.counter),
                      "event", json_text(event->series.event), "pmu", json_text(pmu_name(event)),
                      "config", json_code(event->config.word[0]), "cpus",
                      owned_text(cpu_list_format(&event->cpus)), "mode",
                      event->series.user_only ? "user" : "all", "hz", rate_json(event->sampling.hz),
                      "period", rate_json(event->sampling.period), "stacks",
                      stack_mode_names[event->sampling.stacks]));
    }
    return list;
}

static json_t *file_json(const struct plan *plan, const struct series *series)
{
    return json_pack("{so so so so ss? so}", "counter", json_text(series->counter), "event",
                     json_text(series->event), "cpu",
                     series->cpu == SERIES_NO_CPU ? json_null() : json_integer(series->cpu),
                     "device", json_text(series->device), "kind",
                     plan->imagined ? NULL : series_kind_name(series->kind), "unit",
                     json_text(series->unit));
}

static json_t *group_json(const struct plan *plan, const struct planned_event *first)
{
    struct counter_use use = plan_group_use(plan, first);
    json_t *names = json_array();
    struct map seen = {0};

    /* Clusters that share a PMU each have their own event of a name. */
    for (const struct planned_event *event = first; event != plan_events_end(plan); event++) {
        const char *name = event->series.counter;

        if (event->group != first->group || map_get(&seen, name, strlen(name)))
            continue;
        *map_slot(&seen, name, strlen(name)) = names;
        json_array_insert_new(names, event->is_slots ? 0 : json_array_size(names), json_text(name));
    }
    map_free(&seen);
    return json_pack("{si so so si si}", "group", first->group, "pmu", json_text(pmu_name(first)),
                     "events", names, "general", use.general, "fixed", use.fixed);
}

static void add_groups(const struct plan *plan, json_t *body)
{
    json_t *groups = json_array(), *counters = json_array(), *any = json_false();
    struct pmu_load load;

    for (size_t i = 0; i < plan->event_count; i++)
        if (plan_leads_group(plan, &plan->events[i]))
            json_array_append_new(groups, group_json(plan, &plan->events[i]));
    for (size_t i = 0; i < plan->host->device_count; i++) {
        const struct pmu_device *device = &plan->host->devices[i];

        if (device->kind == PMU_DEVICE_OTHER || !plan_pmu_load(plan, device, &load))
            continue;

        json_t *turns =
            load.slots || load.groups == 1 ? json_boolean(load.takes_turns) : json_null();

        any = json_is_true(any) || json_is_false(turns) ? any : turns;
        json_array_append_new(
            counters, json_pack("{so so si si so}", "pmu", json_text(device->name), "general",
                                load.slots ? json_integer(load.slots) : json_null(), "needed",
                                load.use.general, "groups", load.groups, "multiplexed", turns));
    }
    json_object_set_new(body, "groups", groups);
    json_object_set_new(body, "counters", counters);
    json_object_set_new(body, "multiplexed", any);
}

json_t *plan_json(const struct plan *plan)
{
    json_t *events = json_array(), *files = json_array(), *left_out = json_array();

    for (size_t i = 0; i < plan->event_count; i++)
        json_array_append_new(events, event_json(plan, &plan->events[i]));
    for (size_t slot = 0; slot < plan->first_event_slot; slot++)
        json_array_append_new(files, file_json(plan, &plan->row.series[slot]));
    for (size_t i = 0; i < plan->omission_count; i++) {
        const struct plan_omission *omission = &plan->omissions[i];

        json_array_append_new(
            left_out, json_pack("{so so}", "counter", json_text(omission->counter), "reason",
                                json_text(omission->reason ? omission->reason : OTHER_HARDWARE)));
    }

    json_t *body = plan->imagined ? json_copy(plan->imagined) : json_object();

    json_object_update_new(body, json_pack("{so sI so so so}", "scope",
                                           owned_text(scope_describe(&plan->scope)), "series_count",
                                           (json_int_t)plan->row.count, "events", events, "files",
                                           files, "left_out", left_out));
    if (plan->sampled_count)
        json_object_set_new(body, "sampled", sampled_json(plan));
    add_groups(plan, body);
    return body;
}
