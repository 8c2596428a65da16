/* Irregularities that only show between records. Records of the JSON formats have no line. */
#include <inttypes.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "importer/gator/internal.h"

/* Adds a name to a set, and gives whether it was there. */
static bool is_repeated(struct map *seen, const char *name)
{
    if (!name)
        return false;
    void **slot = map_slot(seen, name, strlen(name));
    bool repeated = *slot != NULL;

    *slot = seen;
    return repeated;
}

static bool has_stem(struct reading *reading, const struct map *sets, const char *stem)
{
    const char *name = stem ? arena_printf(&reading->scratch, "%s_cnt", stem) : NULL;

    return name && map_get(sets, name, strlen(name));
}

static void check_pmu(struct reading *reading, struct catalog_pmu *pmu, const struct map *sets,
                      struct map *cpuids)
{
    /* Release 6.7 alone names an uncore's set after pmnc_name. */
    if (pmu->kind == PMU_UNCORE && pmu->version == 1 &&
        !has_stem(reading, sets, pmu->counter_set) && has_stem(reading, sets, pmu->id))
        pmu->counter_set = pmu->id;
    if (pmu->kind == PMU_CORE && pmu->cpuids.count == 0 && !pmu->local)
        reading_warn(reading, pmu->line, "<pmu> has no cpuid");
    for (size_t i = 0; i < pmu->cpuids.count; i++) {
        const struct catalog_cpuid *cpuid = pmu->cpuids.items[i];
        const char *key =
            arena_printf(&reading->scratch, "%" PRIx32 " %d", cpuid->value, cpuid->min_revision);

        if (cpuid->value && !pmu->local && is_repeated(cpuids, key))
            reading_warn(reading, pmu->line, "the cpuid %s is repeated",
                         cpuid_format(&reading->scratch, cpuid->value));
    }
}

static void check_options(struct reading *reading, const struct catalog_category *category,
                          const struct catalog_event *event)
{
    const struct catalog_option_set *set = catalog_find_option_set(category, event->option_set);

    if (!set) {
        reading_warn(reading, event->line, "the category has no option set \"%.80s\"",
                     event->option_set);
        return;
    }
    for (size_t i = 0; i < set->options.count; i++) {
        uint64_t delta = set->options.items[i]->delta;

        if (event->code & delta) {
            reading_warn(reading, event->line,
                         "the code 0x%02" PRIx64 " and its option's delta 0x%02" PRIx64
                         " overlap; they are added",
                         event->code, delta);
            return;
        }
    }
}

static void check_category(struct reading *reading, const struct catalog_category *category,
                           const struct map *sets, struct map *counters)
{
    if (category->counter_set &&
        !map_get(sets, category->counter_set, strlen(category->counter_set)))
        reading_warn(reading, category->line, "no file declares the counter set \"%.80s\"",
                     category->counter_set);
    for (size_t i = 0; i < category->events.count; i++) {
        const struct catalog_event *event = category->events.items[i];

        if (is_repeated(counters, event->counter))
            reading_warn(reading, event->line, "the counter \"%.80s\" is repeated", event->counter);
        if (event->option_set)
            check_options(reading, category, event);
    }
}

static void check_configuration(struct reading *reading, const struct configuration *configuration)
{
    struct map seen = {0};

    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        char *key = arena_strdup(&reading->scratch, entry->counter);

        if (key && is_repeated(&seen, text_lower(key)))
            reading_warn(reading, entry->line, "the counter \"%.80s\" is repeated", entry->counter);
    }
    map_free(&seen);
}

void gator_check(struct reading *reading, void *state)
{
    (void)state;
    const struct catalog *catalog = reading->catalog;
    struct map sets = {0}, cpuids = {0}, counters = {0};

    for (size_t i = 0; i < catalog->counter_sets.count; i++) {
        const struct catalog_counter_set *set = catalog->counter_sets.items[i];

        reading->file = set->file;
        if (is_repeated(&sets, set->name) && set->line)
            reading_warn(reading, set->line, "the counter set \"%.80s\" is repeated", set->name);
    }
    for (size_t i = 0; i < catalog->pmus.count; i++) {
        reading->file = catalog->pmus.items[i]->file;
        check_pmu(reading, catalog->pmus.items[i], &sets, &cpuids);
    }
    for (size_t i = 0; i < catalog->categories.count; i++) {
        reading->file = catalog->categories.items[i]->file;
        check_category(reading, catalog->categories.items[i], &sets, &counters);
    }
    for (size_t i = 0; i < catalog->configurations.count; i++) {
        reading->file = catalog->configurations.items[i]->file;
        check_configuration(reading, catalog->configurations.items[i]);
    }
    map_free(&sets);
    map_free(&cpuids);
    map_free(&counters);
}
