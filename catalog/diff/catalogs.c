/* Two catalogues, compared record by record. */
#include <string.h>

#include "catalog/diff/internal.h"
#include "catalog/spelling/spelling.h"
#include "catalog/storage/storage.h"

/* A catalogue's counter sets, each as its key. */
struct set_keys {
    ARENA_LIST(const char) cpuids;
    struct map by_cpuid;
    struct map in_use; /* those that have a category */
};

static const char *get(const struct map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

static void put(struct map *map, const char *key, const char *value)
{
    *map_slot(map, key, strlen(key)) = (void *)value;
}

static struct set_keys read_set_keys(struct catalog *catalog)
{
    struct arena *arena = &catalog->arena;
    struct set_keys sets = {0};

    for (size_t i = 0; i < catalog->pmus.count; i++) {
        const struct catalog_pmu *pmu = catalog->pmus.items[i];

        for (size_t j = 0; pmu->counter_set && j < pmu->cpuids.count; j++) {
            const char *id = catalog_cpuid_format(arena, pmu->cpuids.items[j]);

            if (!id)
                continue;
            ARENA_APPEND(arena, &sets.cpuids, id);
            put(&sets.by_cpuid, id, counter_key(arena, pmu->counter_set));
        }
    }
    for (size_t i = 0; i < catalog->categories.count; i++) {
        const char *key =
            counter_key(arena, counter_set_stem(arena, catalog->categories.items[i]->counter_set));

        if (key)
            put(&sets.in_use, key, key);
    }
    return sets;
}

/*
 * Two sources name the same core's set differently. A set that only the new side has stands for
 * one that only the old side has, if a cpuid leads to both. Notes the old key for each new one.
 */
static void find_renamed(struct catalog *before, struct catalog *after, struct map *renamed)
{
    struct set_keys old = read_set_keys(before);
    struct set_keys new = read_set_keys(after);
    struct map taken = {0};

    for (size_t i = 0; i < new.cpuids.count; i++) {
        const char *new_key = get(&new.by_cpuid, new.cpuids.items[i]);
        const char *old_key = get(&old.by_cpuid, new.cpuids.items[i]);

        if (!old_key || get(&new.in_use, old_key) || get(&old.in_use, new_key) ||
            !get(&old.in_use, old_key) || get(&taken, old_key) || get(renamed, new_key))
            continue;
        put(renamed, new_key, old_key);
        put(&taken, old_key, new_key);
    }
    map_free(&old.by_cpuid);
    map_free(&old.in_use);
    map_free(&new.by_cpuid);
    map_free(&new.in_use);
    map_free(&taken);
}

static void free_side(struct diff_side *side)
{
    diff_items_free(&side->records);
    diff_items_free(&side->other);
    map_free(&side->renamed);
    catalog_free(side->catalog);
}

json_t *diff_catalogs(struct store *store, const char *a, const char *b, struct error *err)
{
    struct diff_side before = {.catalog = catalog_load(store, a, err)};
    struct diff_side after = {.catalog = before.catalog ? catalog_load(store, b, err) : NULL};
    json_t *body = NULL;

    if (after.catalog) {
        json_t *other = json_object();

        find_renamed(before.catalog, after.catalog, &after.renamed);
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
