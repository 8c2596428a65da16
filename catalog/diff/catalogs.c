/* Two catalogues, compared record by record. */
#include "catalog/answers/answers.h"
#include "catalog/diff/internal.h"

/* For each cpuid of the catalogue, the key of its counter set. */
static json_t *sets_by_cpuid(struct catalog *catalog)
{
    json_t *sets = json_object();

    for (size_t i = 0; i < catalog->pmus.count; i++) {
        const struct catalog_pmu *pmu = catalog->pmus.items[i];

        for (size_t j = 0; pmu->counter_set && j < pmu->cpuids.count; j++) {
            const struct catalog_cpuid *cpuid = pmu->cpuids.items[j];
            const char *id =
                cpuid->value ? cpuid_format(&catalog->arena, cpuid->value) : cpuid->pattern;

            if (id)
                json_object_set_new(sets, id,
                                    json_text(counter_key(&catalog->arena, pmu->counter_set)));
        }
    }
    return sets;
}

/* The keys of the sets that have a category, as the names of an object. */
static json_t *sets_in_use(struct catalog *catalog)
{
    json_t *sets = json_object();

    for (size_t i = 0; i < catalog->categories.count; i++) {
        const char *stem =
            counter_set_stem(&catalog->arena, catalog->categories.items[i]->counter_set);

        if (stem)
            json_object_set_new(sets, counter_key(&catalog->arena, stem), json_true());
    }
    return sets;
}

/*
 * Two sources name the same core's set differently. A set that only the new side has stands for
 * one that only the old side has, if a cpuid leads to both. Gives the old key for each new one.
 */
static json_t *find_renamed(struct catalog *before, struct catalog *after)
{
    json_t *old_sets = sets_in_use(before);
    json_t *new_sets = sets_in_use(after);
    json_t *old_cores = sets_by_cpuid(before);
    json_t *new_cores = sets_by_cpuid(after);
    json_t *renamed = json_object();
    const char *cpuid;
    json_t *set;

    json_object_foreach(new_cores, cpuid, set) {
        const char *new_key = json_string_value(set);
        const char *old_key = json_get_text(old_cores, cpuid);

        if (!old_key || json_object_get(new_sets, old_key) || json_object_get(old_sets, new_key) ||
            !json_is_true(json_object_get(old_sets, old_key)) || json_object_get(renamed, new_key))
            continue;
        json_object_set_new(renamed, new_key, json_string(old_key));
        json_object_set_new(old_sets, old_key, json_false());
    }
    json_decref(old_sets);
    json_decref(new_sets);
    json_decref(old_cores);
    json_decref(new_cores);
    return renamed;
}

static void free_side(struct diff_side *side)
{
    diff_items_free(&side->records);
    diff_items_free(&side->other);
    json_decref(side->renamed);
    catalog_free(side->catalog);
}

static json_t *diff_whole(struct store *store, const char *a, const char *b, struct error *err)
{
    struct diff_side before = {.catalog = catalog_load(store, a, err)};
    struct diff_side after = {.catalog = before.catalog ? catalog_load(store, b, err) : NULL};
    json_t *body = NULL;

    if (after.catalog) {
        json_t *other = json_object();

        after.renamed = find_renamed(before.catalog, after.catalog);
        diff_side_list(&before);
        diff_side_list(&after);
        body = json_pack("{so so}", "a", json_text(a), "b", json_text(b));
        diff_compare(&before.records, &after.records, body);
        diff_compare(&before.other, &after.other, other);
        json_object_set_new(body, "other", other);
    }
    free_side(&before);
    free_side(&after);
    return body;
}

static json_t *diff_one_core(struct store *store, const char *a, const char *b, const char *cpuid,
                             struct error *err)
{
    struct lookup *before = lookup_open(store, a, err);
    struct lookup *after = before ? lookup_open(store, b, err) : NULL;
    json_t *body = after ? diff_cores(before, cpuid, after, cpuid, err) : NULL;

    lookup_close(before);
    lookup_close(after);
    return body;
}

json_t *catalog_diff(struct store *store, const struct params *params, struct error *err)
{
    const char *a = param_required(params, "a", err);
    const char *b = a ? param_required(params, "b", err) : NULL;
    const char *cpuid = params_get(params, "cpuid");

    if (!b)
        return NULL;
    return cpuid ? diff_one_core(store, a, b, cpuid, err) : diff_whole(store, a, b, err);
}
