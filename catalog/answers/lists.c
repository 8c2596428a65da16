/* The lists of catalogues and of PMUs. */
#include <string.h>

#include "catalog/answers/internal.h"

static json_t *catalog_json(sqlite3_stmt *statement)
{
    static const char *const counted[] = {"cpuids", "uncore_pmus", "events", "options",
                                          "configuration_entries"};
    json_t *catalog = row_json(statement);
    json_t *counts = json_object();

    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        json_object_set(counts, counted[i], json_object_get(catalog, counted[i]));
        json_object_del(catalog, counted[i]);
    }
    json_object_set_new(catalog, "counts", counts);
    return catalog;
}

json_t *catalog_list(struct store *store, const struct params *params, struct error *err)
{
    struct page page;

    if (params_page(params, &page, err) < 0)
        return NULL;

    struct scan scan =
        SCAN(store, NULL, err,
             "SELECT name, format, source, imported_at,"
             " (SELECT count(DISTINCT cpuid) FROM pmu p JOIN pmu_cpuid i ON i.pmu = p.id"
             "  WHERE catalog = c.id) AS cpuids,"
             " (SELECT count(*) FROM pmu WHERE catalog = c.id AND kind <> 'core') AS uncore_pmus,"
             " (SELECT count(*) FROM category g JOIN event e ON e.category = g.id"
             "  WHERE catalog = c.id) AS events,"
             " (SELECT count(*) FROM category g JOIN option_set s ON s.category = g.id"
             "  JOIN event_option o ON o.option_set = s.id WHERE catalog = c.id) AS options,"
             " (SELECT count(*) FROM configuration f JOIN configuration_entry e"
             "  ON e.configuration = f.id WHERE catalog = c.id) AS configuration_entries,"
             " (SELECT count(*) FROM metric WHERE catalog = c.id) AS metrics"
             " FROM catalog c ORDER BY recency",
             "");
    json_t *catalogs = json_array();

    while (scan_next(&scan))
        json_array_append_new(catalogs, catalog_json(scan.statement));
    if (scan.status == 0)
        return paged_json("catalogs", catalogs, &page);
    json_decref(catalogs);
    return NULL;
}

static json_t *pmu_with_cpuids_json(const struct lookup_pmu *pmu)
{
    json_t *object = lookup_pmu_json(pmu);

    json_object_set_new(object, "cpuids", json_array());
    return object;
}

static void add_cpuid(json_t *pmu, const char *cpuid, const char *core)
{
    json_array_append_new(json_object_get(pmu, "cpuids"),
                          json_pack("{so so}", "cpuid", json_text(cpuid), "core", json_text(core)));
}

/* Each cpuid comes once, under the id that a look-up gives it. */
static void list_cores(struct lookup *lookup, json_t *pmus)
{
    const struct lookup_pmus *cores = lookup_cores(lookup);
    const struct lookup_pmus *others = lookup_cores_without_cpuid(lookup);
    struct map by_id = {0};

    for (size_t i = 0; i < cores->count; i++) {
        const struct lookup_pmu *core = cores->items[i];
        const char *id = core->id ? core->id : core->cpuid;
        json_t *pmu = map_get(&by_id, id, strlen(id));

        if (!pmu) {
            pmu = pmu_with_cpuids_json(core);
            json_array_append_new(pmus, pmu);
            *map_slot(&by_id, id, strlen(id)) = pmu;
        }
        add_cpuid(pmu, core->cpuid, core->core);
    }
    for (size_t i = 0; i < others->count; i++)
        if (!map_get(&by_id, others->items[i]->id, strlen(others->items[i]->id)))
            json_array_append_new(pmus, pmu_with_cpuids_json(others->items[i]));
    map_free(&by_id);
}

static json_t *answer_pmus(struct lookup *lookup, const struct params *params, struct error *err)
{
    static const char *const kinds[] = {
        [PMU_CORE] = "core", [PMU_UNCORE] = "uncore", [PMU_SMMUV3] = "smmuv3", NULL};
    const struct lookup_pmus *uncores = lookup_uncores(lookup, NULL);
    struct page page;
    int kind = -1;

    if (params_page(params, &page, err) < 0 || params_choice(params, "kind", kinds, &kind, err) < 0)
        return NULL;

    json_t *pmus = json_array();

    if (kind < 0 || kind == PMU_CORE)
        list_cores(lookup, pmus);
    for (size_t i = 0; i < uncores->count; i++)
        if (kind < 0 || kind == (int)uncores->items[i]->kind)
            json_array_append_new(pmus, pmu_with_cpuids_json(uncores->items[i]));
    return paged_json("pmus", pmus, &page);
}

json_t *catalog_pmus(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_pmus, store, params, err);
}

static json_t *answer_pmu(struct lookup *lookup, const struct params *params, struct error *err)
{
    const char *id = param_required(params, "id", err);
    const struct lookup_pmu *pmu = id ? lookup_pmu(lookup, id, err) : NULL;
    const struct merged_events *events = pmu ? merged_events(lookup, pmu, err) : NULL;

    if (!events)
        return NULL;

    struct lookup_cpuids cpuids = lookup_cpuids(lookup, pmu);
    json_t *body = pmu_with_cpuids_json(pmu);
    json_t *catalogs = json_array();

    for (size_t i = 0; i < cpuids.count; i++)
        add_cpuid(body, cpuids.items[i]->cpuid, cpuids.items[i]->core);
    for (const char *const *name = lookup_pmu_catalogs(lookup, pmu); *name; name++)
        json_array_append_new(catalogs, json_text(*name));
    json_object_set_new(body, "catalogs", catalogs);
    json_object_set_new(body, "event_count", json_integer((json_int_t)events->count));
    return body;
}

json_t *catalog_pmu_detail(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_pmu, store, params, err);
}
