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
        LOOKUP_SCAN(lookup, err, SEARCH_HITS " SELECT text FROM hit ORDER BY score, text", "ss",
                    query, filter->search);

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

/* The same for a PMU and the kinds of core that follow it, whose events say whose they are. */
static int list_with_kinds(struct lookup *lookup, const struct lookup_pmus *pmus,
                           const struct filter *filter, const char *query, json_t *out,
                           struct error *err)
{
    for (size_t i = 0; i < pmus->count; i++) {
        size_t first = json_array_size(out);

        if (list_events(lookup, pmus->items[i], filter, query, out, err) < 0)
            return -1;
        for (size_t at = first; i > 0 && at < json_array_size(out); at++)
            json_object_set_new(json_array_get(out, at), "pmu", json_text(pmus->items[i]->id));
    }
    return 0;
}

/* What there is to say of the whole list, or NULL. */
static const char *explain(struct lookup *lookup, const struct lookup_pmus *pmus, bool is_empty)
{
    const char *label = pmu_label(pmus->items[0]);

    if (pmus->count > 1)
        return arena_printf(lookup_arena(lookup),
                            "%s is a hybrid: an event holds only on the kind of core that its PMU "
                            "names",
                            label);
    if (!is_empty)
        return NULL;
    if (lookup_catalog(lookup))
        return arena_printf(lookup_arena(lookup), "catalogue '%s' has no events for %s",
                            lookup_catalog(lookup), label);
    return arena_printf(lookup_arena(lookup), "%s is known, but no catalogue has events for it",
                        label);
}

/* Adds events[] and any note to body, which it releases on failure. */
static json_t *with_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                           const struct params *params, json_t *body, struct error *err)
{
    const struct lookup_pmus *pmus = lookup_with_kinds(lookup, pmu);
    const struct merged_events *own = merged_events(lookup, pmu, err);
    json_t *out = json_array();
    struct filter filter;

    json_object_set_new(body, "events", out);
    if (!own || filter_read(lookup_arena(lookup), params, &filter, err) < 0)
        goto fail;

    const char *note = explain(lookup, pmus, own->count == 0);

    for (size_t i = 0; i < filter.query_count && json_array_size(out) == 0; i++) {
        if (list_with_kinds(lookup, pmus, &filter, filter.queries[i], out, err) < 0)
            goto fail;
        if (i > 0 && json_array_size(out) > 0)
            note = SEARCH_ANY_WORD_NOTE;
    }
    if (note)
        json_object_set_new(body, "note", json_text(note));
    return body;
fail:
    json_decref(body);
    return NULL;
}

static json_t *answer_core(struct lookup *lookup, const struct params *params, struct error *err)
{
    const struct lookup_pmu *core = param_core(lookup, params, "cpuid", err);

    if (!core)
        return NULL;

    const struct lookup_pmus *uncores = lookup_uncores(lookup, core);
    json_t *body = lookup_core_json(core);
    json_t *ids = json_array();

    if (core->revision >= 0)
        json_object_set_new(body, "revision", lookup_revision_json(core->revision));
    for (size_t i = 0; i < uncores->count; i++)
        if (!pmu_is_core_kind(uncores->items[i]))
            json_array_append_new(ids, json_text(uncores->items[i]->id));
    json_object_set_new(body, "uncore_pmus", ids);
    return with_events(lookup, core, params, body, err);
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
