/* Every catalogue's events, listed or searched, each with the hardware that has it. */
#include <inttypes.h>
#include <string.h>

#include "catalog/answers/internal.h"
#include "common/text/text.h"

/* Both statements give an event's id, its category, and all its like's as a JSON array. */
#define FILTERED_EVENTS                                                              \
    " event e JOIN event_text t ON t.id = e.text JOIN catalog c ON c.id = t.catalog" \
    " WHERE ?3 IN (0, c.id) AND (?4 IS NULL OR trim(t.title) = ?4 COLLATE NOCASE)"   \
    " AND (?5 IS NULL OR ?5 COLLATE NOCASE IN (t.counter, t.mnemonic))"              \
    " AND (?8 IS NULL OR e.category IN (SELECT id FROM category WHERE name = ?8))"   \
    " AND (NOT ?6 OR coalesce((SELECT max(o.delta + e.code IS ?7) FROM option_set s" \
    "  JOIN event_option o ON o.option_set = s.id"                                   \
    "  WHERE s.category = e.category AND s.name = e.option_set), e.code = ?7))"

#define LIST_SQL                                                             \
    "SELECT e.id, e.category, '[' || e.category || ']' FROM" FILTERED_EVENTS \
    " ORDER BY recency DESC, e.id"

/*
 * A search gives an event once, in its best-matching words, however many cores and catalogues
 * repeat it. So the other texts of a mnemonic that was hit take part, for their cores' sake.
 * Of the events with exactly the name typed (a score below 0), the commonest is first;
 * among the rest, being common is worth up to 6 points.
 */
// clang-format off
#define SEARCH_SQL \
    SEARCH_HITS("?9") ", candidate AS MATERIALIZED (SELECT text, score FROM hit UNION ALL" \
    "  SELECT id, NULL FROM event_text WHERE id NOT IN (SELECT text FROM hit) AND mnemonic IN" \
    "   (SELECT mnemonic FROM hit JOIN event_text ON id = text))" \
    " SELECT e.id, e.category, json_group_array(e.category), min(score) AS best FROM candidate CROSS JOIN" \
    FILTERED_EVENTS " AND e.text = candidate.text" \
    " GROUP BY coalesce(t.mnemonic, t.id), iif(e.code IS NULL, t.counter, NULL)," \
    "  e.code, e.config1 HAVING best IS NOT NULL" \
    " ORDER BY iif(best < 0, -count(*), 0), best - 6.0 * count(*) / (count(*) + 8), e.id"
// clang-format on

struct event_listing {
    struct lookup *lookup;
    struct filter filter;
    const char *category;
    struct page page;
    int64_t total;
    json_t *events;
    json_t *owners;      /* {cores, pmus} by categories, since most events share theirs */
    struct map spellers; /* what find_speller gave, for the same reason */
};

/* A confined listing names other catalogues' PMUs only where its own has none for the category. */
static json_t *read_owners(struct lookup *lookup, const char *categories, struct error *err)
{
    json_t *cores = json_array();
    json_t *pmus = json_array();
    json_t *owners = json_pack("{so so}", "cores", cores, "pmus", pmus);
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT i.cpuid, iif(i.cpuid IS NULL, p.name, iif(p.catalog = ?2, p.core, k.core))"
        " FROM json_each(?1) j CROSS JOIN pmu_category l ON l.category = j.value"
        " JOIN pmu p ON p.id = l.pmu LEFT JOIN pmu_cpuid i ON i.pmu = p.id"
        " LEFT JOIN merged_core k ON k.cpuid = i.cpuid"
        " WHERE (i.cpuid IS NOT NULL OR p.kind <> 'core') AND (?2 IN (0, p.catalog) OR NOT EXISTS"
        "  (SELECT 1 FROM pmu_category m JOIN pmu o ON o.id = m.pmu"
        "   WHERE m.category = l.category AND o.catalog = ?2))"
        " GROUP BY coalesce(i.cpuid, p.name) ORDER BY 1, 2",
        "sl", categories, lookup_catalog_id(lookup));

    while (scan_next(&scan)) {
        const char *cpuid = column_text(scan.statement, 0);
        json_t *name = column_json(scan.statement, 1);

        if (cpuid)
            json_array_append_new(cores,
                                  json_pack("{so so}", "cpuid", json_text(cpuid), "core", name));
        else
            json_array_append_new(pmus, name);
    }
    if (scan.status == 0)
        return owners;
    json_decref(owners);
    return NULL;
}

/* The PMU for which to spell the event: its own if it can be, and one that Linux has a driver for.
 */
static int find_speller(struct event_listing *listing, int64_t category, const char *categories,
                        const struct lookup_pmu **pmu, struct error *err)
{
    struct lookup *lookup = listing->lookup;
    const char *key = arena_printf(lookup_arena(lookup), "%" PRId64 "%s", category, categories);
    int64_t row = 0;

    *pmu = map_get(&listing->spellers, key, strlen(key));
    if (*pmu)
        return 0;
    if (store_get_int(
            lookup_store(lookup), err, &row,
            "SELECT p.id FROM json_each(?) j CROSS JOIN pmu_category l ON l.category = j.value"
            " JOIN pmu p ON p.id = l.pmu"
            " ORDER BY (json_extract(p.attributes, '$.profile') LIKE '%m') IS 1, l.category <> ?, "
            "p.id LIMIT 1",
            "sl", categories, category) < 0)
        return -1;
    *pmu = lookup_pmu_of_row(lookup, row);
    *map_slot(&listing->spellers, key, strlen(key)) = (void *)*pmu;
    return 0;
}

static int add_event(struct event_listing *listing, struct scan *scan, struct error *err)
{
    const struct lookup_event *event = lookup_event_by_id(listing->lookup, scan_id(scan), err);
    int64_t category = scan_id(scan);
    const char *categories = scan_text(scan);
    const struct lookup_pmu *pmu;
    json_t *owners = json_object_get(listing->owners, categories);

    if (!event || find_speller(listing, category, categories, &pmu, err) < 0)
        return -1;
    if (!owners) {
        owners = read_owners(listing->lookup, categories, err);
        if (!owners)
            return -1;
        json_object_set_new(listing->owners, categories, owners);
    }

    json_t *object =
        lookup_event_json(listing->lookup, pmu, event, filter_option(&listing->filter, event));
    json_t *own_cores = json_object_get(object, "cores");

    /* gator has an attribute of that name too: the number of a GPU's units. */
    if (own_cores)
        json_object_set(object, "core_count", own_cores);
    json_object_update(object, owners);
    return json_array_append_new(listing->events, object);
}

static int run_listing(struct event_listing *listing, const char *query, struct error *err)
{
    const struct filter *filter = &listing->filter;
    struct scan scan = LOOKUP_SCAN(
        listing->lookup, err, query ? SEARCH_SQL : LIST_SQL, query ? "sslssilss" : "sslssils",
        query, filter->search, lookup_catalog_id(listing->lookup), filter->title, filter->counter,
        (int)filter->has_code, (int64_t)filter->code, listing->category, filter->option_hits);

    while (scan_next(&scan)) {
        int64_t at = listing->total++ - listing->page.offset;

        if (at >= 0 && at < listing->page.limit && add_event(listing, &scan, err) < 0)
            return -1;
    }
    return scan.status;
}

/* One box takes the names of cores and of events alike, so a search says which core it names. */
static int add_named_core(struct lookup *lookup, const char *text, json_t *body, struct error *err)
{
    const struct lookup_pmu *core = lookup_core(lookup, text, err);

    if (!core && err->kind != ERROR_NOT_FOUND)
        return -1;
    json_object_set_new(body, "core", core ? lookup_core_json(core) : json_null());
    if (core)
        return 0;

    json_t *near = json_array();

    for (int i = 0; i < err->n_near; i++)
        json_array_append_new(near, json_text(err->near[i]));
    return json_object_set_new(
        body, "no_core", json_pack("{so so}", "message", json_text(err->message), "near", near));
}

static json_t *answer_events(struct lookup *lookup, const struct params *params, struct error *err)
{
    struct event_listing listing = {.category = params_get(params, "category"), .lookup = lookup};

    if (params_page(params, &listing.page, err) < 0 ||
        filter_read(lookup, params, &listing.filter, err) < 0)
        return NULL;
    /* CSV has no place for `next`, so it is whole unless a part was asked for. */
    bool is_whole =
        text_equal_nocase(params_get(params, "format"), "csv") && !params_get(params, "limit");

    listing.page.limit = is_whole ? PAGE_MAX_LIMIT : listing.page.limit;
    listing.events = json_array();
    listing.owners = json_object();

    json_t *body = json_pack("{so}", "events", listing.events);
    int status = 0;

    for (size_t i = 0; status == 0 && listing.total == 0 && i < listing.filter.query_count; i++) {
        status = run_listing(&listing, listing.filter.queries[i], err);
        if (i > 0 && listing.total > 0)
            note_add(body, SEARCH_ANY_WORD_NOTE);
    }
    if (status == 0 && is_whole && listing.total - listing.page.offset > PAGE_MAX_LIMIT)
        status =
            error_set(err, ERROR_LIMIT, "there are more than %d events: give a limit and an offset",
                      PAGE_MAX_LIMIT);
    if (status == 0 && filter_is_search(&listing.filter))
        status = json_object_set_new(body, "metrics",
                                     metrics_search(lookup, NULL, &listing.filter, err));
    if (status == 0 && params_get(params, "q"))
        status = add_named_core(lookup, params_get(params, "q"), body, err);
    page_describe(&listing.page, listing.total, body);
    json_decref(listing.owners);
    map_free(&listing.spellers);
    if (status == 0)
        return body;
    json_decref(body);
    return NULL;
}

json_t *catalog_events(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_events, store, params, err);
}
