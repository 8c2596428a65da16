/* A plan as `record --dry-run` shows it. */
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
    bool on_any_cpu = event_follows_tasks(event, &plan->scope) && !event->bound;
    const struct series *series = &plan->row.series[event->slot];
    const uint64_t *word = event->config.word;

    return json_pack(
        "{so so so sI so so so so si ss so so so}", "counter", json_text(event->series.counter),
        "event", json_text(event->series.event), "pmu", json_text(pmu_name(event)), "type",
        (json_int_t)event->type, "config", json_code(word[0]), "config1", json_code(word[1]),
        "config2", json_code(word[2]), "cpus",
        on_any_cpu ? json_null() : owned_text(cpu_list_format(&event->cpus)), "group", event->group,
        "mode", series->user_only ? "user" : "all", "cpuid", json_text(series->cpuid), "unit",
        json_text(series->unit), "scale", json_finite(event->scale));
}

static json_t *file_json(const struct series *series)
{
    return json_pack("{so so so so ss so}", "counter", json_text(series->counter), "event",
                     json_text(series->event), "cpu",
                     series->cpu == SERIES_NO_CPU ? json_null() : json_integer(series->cpu),
                     "device", json_text(series->device), "kind", series_kind_name(series->kind),
                     "unit", json_text(series->unit));
}

json_t *plan_json(const struct plan *plan)
{
    json_t *events = json_array(), *files = json_array(), *left_out = json_array();

    for (size_t i = 0; i < plan->event_count; i++)
        json_array_append_new(events, event_json(plan, &plan->events[i]));
    for (size_t slot = 0; slot < plan->first_event_slot; slot++)
        json_array_append_new(files, file_json(&plan->row.series[slot]));
    for (size_t i = 0; i < plan->omission_count; i++) {
        const struct plan_omission *omission = &plan->omissions[i];

        json_array_append_new(
            left_out, json_pack("{so so}", "counter", json_text(omission->counter), "reason",
                                json_text(omission->reason ? omission->reason : OTHER_HARDWARE)));
    }
    return json_pack("{so sI so so so}", "scope", owned_text(scope_describe(&plan->scope)),
                     "series_count", (json_int_t)plan->row.count, "events", events, "files", files,
                     "left_out", left_out);
}
