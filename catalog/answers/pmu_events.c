/* The merged events of one core or PMU. */
#include <stdlib.h>

#include "catalog/answers/internal.h"
#include "common/text/text.h"

/* Appends the event to out if it passes the filter. */
static int offer_event(struct lookup *lookup, const struct lookup_pmu *pmu,
                       const struct filter *filter, struct merged_event *merged, json_t *out,
                       struct error *err)
{
    const char *title = filter->title ? merged_event_title(lookup, merged, filter->title) : NULL;

    if ((filter->title && !title) ||
        (filter->counter && !merged_event_is_named(lookup, merged, filter->counter)))
        return 0;

    const struct lookup_event *event = merged_event_read(lookup, merged, err);

    if (!event)
        return -1;

    const struct lookup_option *option = filter_option(filter, event);
    bool has_bare_code = event->has_code && event->code == filter->code && !event->options.count;
    struct lookup_event shown = *event;

    /* An older catalogue's title still finds the event, which is then shown under it. */
    shown.title = title ? title : event->title;
    if (!filter->has_code || option || has_bare_code)
        json_array_append_new(out, lookup_event_json(lookup, pmu, &shown, option));
    return 0;
}

/* An event is found by the words of any catalogue that has it, and ranks by the best. */
static int search_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                         const struct filter *filter, const char *query,
                         const struct merged_events *events, json_t *out, struct error *err)
{
    bool *taken = arena_alloc(lookup_arena(lookup), events->count * sizeof(*taken));
    struct scan scan =
        LOOKUP_SCAN(lookup, err, SEARCH_HITS("?3") " SELECT text FROM hit ORDER BY score, text",
                    "sss", query, filter->search, filter->option_hits);

    while (scan_next(&scan)) {
        int64_t text = scan_id(&scan);

        for (size_t i = 0; i < events->count; i++) {
            if (taken[i] || !merged_event_has_text(events->items[i], text))
                continue;
            taken[i] = true;
            if (offer_event(lookup, pmu, filter, events->items[i], out, err) < 0)
                return -1;
        }
    }
    return scan.status;
}

/* Appends the PMU's events that pass the filter and, unless it is NULL, the query. */
static int list_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                       const struct filter *filter, const char *query, json_t *out,
                       struct error *err)
{
    const struct merged_events *events = merged_events(lookup, pmu, err);

    if (!events)
        return -1;
    if (query)
        return search_events(lookup, pmu, filter, query, events, out, err);
    for (size_t i = 0; i < events->count; i++)
        if (offer_event(lookup, pmu, filter, events->items[i], out, err) < 0)
            return -1;
    return 0;
}

/* The same for several PMUs. Events that are not the core's own say whose they are. */
static int list_each(struct lookup *lookup, const struct lookup_pmus *pmus,
                     const struct lookup_pmu *core, const struct filter *filter, const char *query,
                     json_t *out, struct error *err)
{
    for (size_t i = 0; i < pmus->count; i++) {
        size_t first = json_array_size(out);

        if (list_events(lookup, pmus->items[i], filter, query, out, err) < 0)
            return -1;
        for (size_t at = first; pmus->items[i] != core && at < json_array_size(out); at++)
            json_object_set_new(json_array_get(out, at), "pmu", json_text(pmus->items[i]->id));
    }
    return 0;
}

/* The uncore PMUs that come with the model. */
static struct lookup_pmus own_uncores(struct lookup *lookup, const struct lookup_pmu *core)
{
    const struct lookup_pmus *all = lookup_uncores(lookup, core);
    struct lookup_pmus uncores = {0};

    for (size_t i = 0; i < all->count; i++)
        if (!pmu_is_core_kind(all->items[i]))
            ARENA_APPEND(lookup_arena(lookup), &uncores, all->items[i]);
    return uncores;
}

/* Where else a search of a core's events should look. */
static struct lookup_pmus searched_uncores(struct lookup *lookup, const struct lookup_pmu *core)
{
    struct lookup_pmus uncores = own_uncores(lookup, core);
    struct error absent;
    uint32_t cpuid;
    int revision;
    const char *id = core->cpuid && cpuid_parse(core->cpuid, &cpuid, &revision)
                         ? arm_core_outer_cache(cpuid)
                         : NULL;
    const struct lookup_pmu *cache = id ? lookup_pmu(lookup, id, &absent) : NULL;

    if (cache)
        ARENA_APPEND(lookup_arena(lookup), &uncores, cache);
    return uncores;
}

static void point_to_uncores(const struct lookup_pmus *uncores, const json_t *found, json_t *body)
{
    const char *first = json_get_text(json_array_get(found, 0), "pmu");

    for (size_t i = 0; first && i < uncores->count; i++)
        if (text_equal(uncores->items[i]->id, first))
            note_add(body,
                     "events outside the core match, such as those of %s, which `pmudb events "
                     "--pmu %s` lists",
                     uncores->items[i]->core ? uncores->items[i]->core : first, first);
}

/* What there is to say of the whole list. */
static void explain(struct lookup *lookup, const struct lookup_pmus *pmus, bool is_empty,
                    json_t *body)
{
    const char *label = pmu_label(pmus->items[0]);
    const char *folder = attributes_get(&pmus->items[0]->attributes, "more_in_linux");

    if (folder && !lookup_pmu_catalogs(lookup, pmus->items[0])[1])
        note_add(
            body,
            "its uncore events and any off-core response matrix are in Linux's tree. To add them: "
            "git clone --depth 1 --filter=blob:none --sparse https://github.com/torvalds/linux && "
            "git -C linux sparse-checkout set tools/perf/pmu-events && "
            "pmudb import linux/tools/perf/pmu-events/arch/%s",
            folder);
    if (pmus->count > 1)
        note_add(body, "%s is a hybrid: an event holds only on the kind of core that its PMU names",
                 label);
    else if (is_empty && lookup_catalog(lookup))
        note_add(body, "catalogue '%s' has no events for %s", lookup_catalog(lookup), label);
    else if (is_empty)
        note_add(body, "%s is known, but no catalogue has events for it", label);
}

/* Adds events[], any note, and what else a search finds for a core. */
static int add_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                      const struct params *params, json_t *body, struct error *err)
{
    const struct lookup_pmus *pmus = lookup_with_kinds(lookup, pmu);
    const struct merged_events *own = merged_events(lookup, pmu, err);
    json_t *events = json_array();
    json_t *outside = NULL;
    struct lookup_pmus uncores = {0};
    struct filter filter;

    json_object_set_new(body, "events", events);
    if (!own || filter_read(lookup, params, &filter, err) < 0)
        return -1;
    if (pmu->kind == PMU_CORE && filter_is_search(&filter)) {
        uncores = searched_uncores(lookup, pmu);
        outside = json_array();
        json_object_set_new(body, "uncore_events", outside);
        if (json_object_set_new(body, "metrics", metrics_search(lookup, pmu, &filter, err)) < 0)
            return -1;
    }
    explain(lookup, pmus, own->count == 0, body);
    for (size_t i = 0; i < filter.query_count; i++) {
        if (list_each(lookup, pmus, pmu, &filter, filter.queries[i], events, err) < 0 ||
            list_each(lookup, &uncores, pmu, &filter, filter.queries[i], outside, err) < 0)
            return -1;
        if (json_array_size(events) + json_array_size(outside) == 0)
            continue;
        point_to_uncores(&uncores, outside, body);
        if (i > 0)
            note_add(body, SEARCH_ANY_WORD_NOTE);
        break;
    }
    return 0;
}

/* Releases body on failure. */
static json_t *with_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                           const struct params *params, json_t *body, struct error *err)
{
    if (add_events(lookup, pmu, params, body, err) == 0)
        return body;
    json_decref(body);
    return NULL;
}

json_t *core_events_json(struct lookup *lookup, const struct lookup_pmu *core,
                         const struct params *params, struct error *err)
{
    struct lookup_pmus uncores = own_uncores(lookup, core);
    json_t *body = lookup_core_json(core);
    json_t *ids = json_array();

    if (core->revision >= 0)
        json_object_set_new(body, "revision", lookup_revision_json(core->revision));
    for (size_t i = 0; i < uncores.count; i++)
        json_array_append_new(ids, json_text(uncores.items[i]->id));
    json_object_set_new(body, "uncore_pmus", ids);
    return with_events(lookup, core, params, body, err);
}

static json_t *answer_core(struct lookup *lookup, const struct params *params, struct error *err)
{
    const struct lookup_pmu *core = param_core(lookup, params, "cpuid", err);

    return core ? core_events_json(lookup, core, params, err) : NULL;
}

json_t *catalog_core_events(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_core, store, params, err);
}

static json_t *answer_pmu(struct lookup *lookup, const struct params *params, struct error *err)
{
    const char *id = param_required(params, "id", err);
    const struct lookup_pmu *pmu = id ? lookup_pmu(lookup, id, err) : NULL;

    if (!pmu)
        return NULL;
    return with_events(lookup, pmu, params, json_pack("{so}", "pmu", lookup_pmu_json(pmu)), err);
}

json_t *catalog_pmu_events(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_pmu, store, params, err);
}
