/* What a machine can count, also where no catalogue knows its CPU. */
#include <string.h>

#include "catalog/answers/internal.h"
#include "common/text/text.h"

/* 1 if the core, or one of its kinds, has an event; 0 if not, or -1. */
static int has_events(struct lookup *lookup, const struct lookup_pmu *core, struct error *err)
{
    const struct lookup_pmus *pmus = lookup_with_kinds(lookup, core);

    for (size_t i = 0; i < pmus->count; i++) {
        const struct merged_events *events = merged_events(lookup, pmus->items[i], err);

        if (!events || events->count > 0)
            return events ? 1 : -1;
    }
    return 0;
}

/* The events that the recorder falls back to, under what is known of the core. */
static json_t *stand_in_events(struct lookup *lookup, const struct params *params,
                               const struct host_facts *host, const struct lookup_pmu *core,
                               struct error *err)
{
    const char *set = host->has_arm_events ? "Other" : "Perf_Hardware";
    const struct lookup_pmu *found = lookup_pmu(lookup, set, err);
    const char *cpuid = host->cpuids.count ? host->cpuids.items[0] : NULL;

    if (!found)
        return NULL;

    struct lookup_pmu pmu = *found;

    pmu.kind = PMU_CORE;
    pmu.id = set;
    pmu.core = core ? core->core : NULL;
    pmu.cpuid = core ? core->cpuid : cpuid;
    pmu.device = NULL;
    pmu.counters = -1;
    pmu.attributes = (struct attributes){0};

    json_t *body = core_events_json(lookup, &pmu, params, err);

    if (body)
        note_add(body, "no catalogue has the events of %s, so these are %s",
                 cpuid ? cpuid : "this CPU",
                 host->has_arm_events ? "Arm's architectural ones" : "perf's generic ones");
    return body;
}

static void add_kinds(json_t *body, const struct host_facts *host)
{
    struct buffer text = {0};

    buffer_printf(&text, "'host' is read as %s",
                  host->cpuids.count ? host->cpuids.items[0] : "a CPU that gives no id");
    for (size_t i = 1; i < host->cpuids.count; i++) {
        json_array_append_new(json_object_get(body, "others"), json_text(host->cpuids.items[i]));
        buffer_printf(&text, "%s%s", i == 1 ? ", its biggest core; it also has " : ", ",
                      host->cpuids.items[i]);
    }
    json_object_set_new(body, "resolved", json_text(text.data));
    buffer_free(&text);
}

static int add_tracepoints(struct lookup *lookup, const struct params *params,
                           const struct host_facts *host, json_t *events, struct error *err)
{
    struct arena *arena = lookup_arena(lookup);
    struct filter filter;

    if (filter_read(lookup, params, &filter, err) < 0)
        return -1;
    for (size_t i = 0; !filter.has_code && i < host->tracepoint_count; i++) {
        const char *name = host->tracepoints[i];
        struct lookup_event event = {.catalog = "kernel",
                                     .category = "Tracepoints",
                                     .mnemonic = name,
                                     .title = arena_strndup(arena, name, strcspn(name, ":")),
                                     .name = name,
                                     .class = "delta",
                                     .display = "accumulate",
                                     .multiplier = 1,
                                     .per_cpu = true};

        attributes_set(arena, &event.attributes, "tracepoint", name);
        if ((!filter.title || text_equal_nocase(filter.title, event.title)) &&
            (!filter.counter || text_equal_nocase(filter.counter, name)) &&
            (!filter.search || filter_has_words(&filter, &name, 1)))
            json_array_append_new(events, lookup_event_json(lookup, NULL, &event, NULL));
    }
    return 0;
}

static json_t *host_events_json(struct lookup *lookup, const struct params *params,
                                const struct host_facts *host, struct error *err)
{
    const struct lookup_pmu *core = host->id ? lookup_core(lookup, host->id, err) : NULL;

    if (host->id && !core && (err->kind != ERROR_NOT_FOUND || lookup_catalog(lookup)))
        return NULL;

    int is_known = core && !lookup_catalog(lookup) ? has_events(lookup, core, err) : core != NULL;

    if (is_known < 0)
        return NULL;
    return is_known ? core_events_json(lookup, core, params, err)
                    : stand_in_events(lookup, params, host, core, err);
}

json_t *catalog_host_events(struct store *store, const struct params *params,
                            const struct host_facts *host, struct error *err)
{
    struct lookup *lookup = lookup_open(store, params_get(params, "catalog"), err);
    json_t *tracepoints = json_array();
    struct params own = {0};
    json_t *body = NULL;

    for (size_t i = 0; i < params->count; i++)
        params_add(&own, params->items[i].name, params->items[i].value);
    if (lookup && add_tracepoints(lookup, params, host, tracepoints, err) == 0) {
        /* A tracepoint that has all of a search's words beats events that have only some. */
        params_set(&own, EVERY_WORD_PARAMETER, json_array_size(tracepoints) ? "true" : NULL);
        body = host_events_json(lookup, &own, host, err);
    }
    if (body) {
        add_kinds(body, host);
        json_array_extend(json_object_get(body, "events"), tracepoints);
        if (host->obstacle)
            note_add(body, "%s, so hardware events cannot be counted here", host->obstacle);
    }
    params_free(&own);
    json_decref(tracepoints);
    lookup_close(lookup);
    return body;
}
