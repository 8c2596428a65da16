/* A plan's events as `perf stat -e` takes them. */
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "sampler/plan/internal.h"

/* perf puts Intel's top-down events behind slots only if it knows them, and it goes by name. */
static const char *kernel_name(const struct planned_event *event, uint64_t code)
{
    const struct pmu_device *device = event->device;
    struct error miss;

    for (size_t i = 0; i < device->event_count; i++) {
        struct pmu_config config = {0};

        if (pmu_device_encode(device, device->events[i].terms, &config, NULL, &miss) == 0 &&
            config.word[0] == code)
            return device->events[i].name;
    }
    return NULL;
}

static const char *spell(const struct plan *plan, const struct planned_event *event, uint64_t code,
                         struct arena *arena)
{
    const struct pmu_device *device = event->device;
    const uint64_t *word = event->config.word;
    bool is_named = device && (event->origin != ORIGIN_CORE || plan->host->cluster_count > 1);
    struct perf_encoding encoding = {.type = event->type,
                                     .device = is_named ? device->name : NULL,
                                     .config = {code, word[1], word[2]}};
    const char *name = device && event->type == device->type ? kernel_name(event, code) : NULL;

    /* An Arm core's device has a different name on each machine, and only that takes terms. */
    if (plan->host->arch == HOST_ARCH_ARM && event->origin == ORIGIN_CORE && (word[1] || word[2]))
        return NULL;
    if (!name && (!device || event->type != device->type))
        name = perf_spelling_make(arena, &encoding);
    else if (!name && event->is_cycles && host_is_armv7_driver(device))
        name = "cycles";
    if (!name)
        return perf_spelling_make(arena, &encoding);
    /* Each CPU of an imagined host is one kind of core. */
    if (event->origin == ORIGIN_OTHER && cpu_list_count(&event->cpus) < (int)plan->host->cpu_count)
        name = arena_printf(arena, "%s,cpu=%s", name,
                            plan->host->clusters[cpu_list_next(&event->cpus, -1)].pmu->name);
    return is_named ? arena_printf(arena, "%s/%s/", device->name, name) : name;
}

static bool add_event(const struct plan *plan, const struct planned_event *event, uint64_t code,
                      struct arena *arena, struct buffer *list)
{
    const char *spelt = spell(plan, event, code, arena);

    if (spelt)
        buffer_printf(list, "%s%s", list->length ? "," : "",
                      event_flags_append(arena, spelt, event->flags));
    return spelt;
}

/* Members go in the order in which they would be opened. */
static bool add_group(const struct plan *plan, const struct planned_event *first,
                      struct arena *arena, struct buffer *line)
{
    struct group group = {0};
    struct buffer list = {0};
    bool is_spelt = true;

    for (const struct planned_event *event = first; event != plan_events_end(plan); event++)
        if (event->group == first->group)
            group_add(&group, event, NULL, false);
    for (const struct group_member *member = group.members; member < group.members + group.count;
         member++)
        is_spelt &= add_event(
            plan, member->event,
            member->is_stand_in ? INTEL_SLOTS_CONFIG : member->event->config.word[0], arena, &list);
    buffer_printf(line, group.count > 1 && first->device ? "%s{%s}" : "%s%s",
                  line->length ? "," : "", buffer_text(&list));
    buffer_free(&list);
    group_free(&group);
    return is_spelt;
}

char *plan_perf_events(const struct plan *plan)
{
    struct arena arena = {0};
    struct buffer line = {0};
    bool is_spelt = plan->event_count > 0;

    for (size_t i = 0; is_spelt && i < plan->event_count; i++)
        if (plan_leads_group(plan, &plan->events[i]))
            is_spelt = add_group(plan, &plan->events[i], &arena, &line);
    arena_free(&arena);
    if (is_spelt)
        return buffer_take(&line);
    buffer_free(&line);
    return NULL;
}
