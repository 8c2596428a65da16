/* The lists of catalogues and of PMUs. */
#include "catalog/answers/answers.h"
#include "common/text/text.h"

static json_t *describe_catalog(sqlite3_stmt *statement)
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

    sqlite3_stmt *statement = store_statement(
        store,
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
        err);
    json_t *catalogs = json_array();
    int status;

    while ((status = store_step(store, statement, err)) > 0)
        json_array_append_new(catalogs, describe_catalog(statement));
    if (status == 0)
        return describe_page("catalogs", catalogs, &page);
    json_decref(catalogs);
    return NULL;
}

static json_t *describe_with_cpuids(const struct lookup_pmu *pmu)
{
    json_t *object = describe_pmu(pmu);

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
    json_t *by_id = json_object();

    for (size_t i = 0; i < cores->count; i++) {
        const struct lookup_pmu *core = cores->items[i];
        const char *id = core->id ? core->id : core->cpuid;
        json_t *pmu = json_object_get(by_id, id);

        if (!pmu) {
            pmu = describe_with_cpuids(core);
            json_array_append_new(pmus, pmu);
            json_object_set_nocheck(by_id, id, pmu);
        }
        add_cpuid(pmu, core->cpuid, core->core);
    }
    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];
        struct pmu_rows alone = {.items = &lookup->visible.items[i], .count = 1};

        if (row->kind == PMU_CORE && !row->cpuid && row->name && !json_object_get(by_id, row->name))
            json_array_append_new(
                pmus, describe_with_cpuids(pmu_from_rows(lookup, alone, row, NULL, -1)));
    }
    json_decref(by_id);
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
            json_array_append_new(pmus, describe_with_cpuids(uncores->items[i]));
    return describe_page("pmus", pmus, &page);
}

json_t *catalog_pmus(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_pmus, store, params, err);
}

/* Every cpuid that any catalogue gives that id, with the newest name for it. */
static void add_cpuids_of_id(const struct lookup *lookup, const char *id, json_t *pmu)
{
    const struct pmu_rows *rows = lookup->visible.count ? &lookup->visible : &lookup->rows;
    json_t *seen = json_object();

    for (size_t i = 0; i < rows->count; i++) {
        const struct pmu_row *row = rows->items[i];

        if (row->cpuid && text_equal_nocase(row->name, id) && !json_object_get(seen, row->cpuid)) {
            json_object_set_new_nocheck(seen, row->cpuid, json_true());
            add_cpuid(pmu, row->cpuid, row->core);
        }
    }
    json_decref(seen);
}

static json_t *answer_pmu(struct lookup *lookup, const struct params *params, struct error *err)
{
    const char *id = param_required(params, "id", err);
    const struct lookup_pmu *pmu = id ? lookup_pmu(lookup, id, err) : NULL;
    const struct merged_events *events = pmu ? merged_events(lookup, pmu, err) : NULL;

    if (!events)
        return NULL;

    const struct pmu_rows *rows = &pmu->links->rows;
    json_t *body = describe_with_cpuids(pmu);
    json_t *catalogs = json_array();

    add_cpuids_of_id(lookup, pmu->id, body);
    for (size_t i = 0; i < rows->count; i++)
        if (i == 0 || rows->items[i]->catalog_id != rows->items[i - 1]->catalog_id)
            json_array_append_new(catalogs, json_text(rows->items[i]->catalog));
    json_object_set_new(body, "catalogs", catalogs);
    json_object_set_new(body, "event_count", json_integer((json_int_t)events->count));
    return body;
}

json_t *catalog_pmu_detail(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_pmu, store, params, err);
}
