/* What the events of one want start from. */
#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/plan/internal.h"

struct want want_from_spec(const struct event_spec *spec)
{
    return (struct want){
        .label = spec->label, .name = spec->name, .terms = spec->terms, .flags = spec->flags};
}

const char *want_label(const struct want *want)
{
    return want->label ? want->label : want->name;
}

struct planned_event *parts_add(struct parts *parts, const struct want *want,
                                const struct cpu_list *cpus)
{
    struct planned_event *event = ARRAY_PUSH(parts->items, parts->count);

    event->flags = want->flags;
    event->scale = 1;
    event->counters = UINT64_MAX;
    event->cpus = *cpus;
    return event;
}

void series_take_texts(struct planner *planner, struct series *series,
                       const struct lookup_event *record)
{
    if (!record)
        return;
    series->title = arena_strdup(&planner->plan->arena, record->title);
    series->name = arena_strdup(&planner->plan->arena, record->name);
}

bool unit_cpus(const struct pmu_unit *unit, const struct want *want, struct cpu_list *cpus)
{
    *cpus = unit->cpus;
    if (want->cpus && !(unit->device && unit->device->kind == PMU_DEVICE_UNCORE))
        cpu_list_intersect(cpus, want->cpus);
    return cpu_list_next(cpus, -1) >= 0;
}
