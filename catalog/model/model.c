/* A catalogue in memory. */
#include <stdlib.h>
#include <string.h>

#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

struct configuration *configuration_new(const char *file)
{
    struct configuration *configuration = xcalloc(1, sizeof(*configuration));

    configuration->file = arena_strdup(&configuration->arena, file);
    configuration->revision = -1;
    return configuration;
}

struct configuration_entry *configuration_add(struct configuration *configuration,
                                              const char *counter)
{
    struct configuration_entry *entry = arena_alloc(&configuration->arena, sizeof(*entry));

    entry->counter = arena_strdup(&configuration->arena, counter);
    entry->count = -1;
    entry->cores = -1;
    return ARENA_APPEND(&configuration->arena, &configuration->entries, entry);
}

void configuration_free(struct configuration *configuration)
{
    if (!configuration)
        return;
    arena_free(&configuration->arena);
    free(configuration);
}

struct catalog *catalog_new(const char *name)
{
    struct catalog *catalog = xcalloc(1, sizeof(*catalog));

    catalog->name = catalog_text(catalog, name);
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->configurations.count; i++)
        configuration_free(catalog->configurations.items[i]);
    arena_free(&catalog->arena);
    free(catalog);
}

const char *catalog_text(struct catalog *catalog, const char *text)
{
    return arena_strdup(&catalog->arena, text);
}

struct catalog_pmu *catalog_add_pmu(struct catalog *catalog, enum pmu_kind kind, const char *id)
{
    struct catalog_pmu *pmu = arena_alloc(&catalog->arena, sizeof(*pmu));

    pmu->kind = kind;
    pmu->id = catalog_text(catalog, id);
    pmu->counters = -1;
    pmu->has_cycles = true;
    return ARENA_APPEND(&catalog->arena, &catalog->pmus, pmu);
}

struct catalog_cpuid *catalog_add_cpuid(struct catalog *catalog, struct catalog_pmu *pmu,
                                        uint32_t value, const char *pattern)
{
    struct catalog_cpuid *cpuid = arena_alloc(&catalog->arena, sizeof(*cpuid));

    cpuid->value = value;
    cpuid->pattern = catalog_text(catalog, pattern);
    cpuid->min_revision = -1;
    cpuid->position = catalog->cpuid_count++;
    return ARENA_APPEND(&catalog->arena, &pmu->cpuids, cpuid);
}

struct catalog_counter_set *catalog_add_counter_set(struct catalog *catalog, const char *name)
{
    struct catalog_counter_set *set = arena_alloc(&catalog->arena, sizeof(*set));

    set->name = catalog_text(catalog, name);
    set->count = -1;
    return ARENA_APPEND(&catalog->arena, &catalog->counter_sets, set);
}

struct catalog_slot *catalog_add_slot(struct catalog *catalog, struct catalog_counter_set *set,
                                      const char *name)
{
    struct catalog_slot *slot = arena_alloc(&catalog->arena, sizeof(*slot));

    slot->name = catalog_text(catalog, name);
    return ARENA_APPEND(&catalog->arena, &set->slots, slot);
}

struct catalog_category *catalog_add_category(struct catalog *catalog, const char *name,
                                              const char *counter_set)
{
    struct catalog_category *category = arena_alloc(&catalog->arena, sizeof(*category));

    category->name = catalog_text(catalog, name);
    category->counter_set = catalog_text(catalog, counter_set);
    return ARENA_APPEND(&catalog->arena, &catalog->categories, category);
}

struct catalog_option_set *
catalog_add_option_set(struct catalog *catalog, struct catalog_category *category, const char *name)
{
    struct catalog_option_set *set = arena_alloc(&catalog->arena, sizeof(*set));

    set->name = catalog_text(catalog, name);
    return ARENA_APPEND(&catalog->arena, &category->option_sets, set);
}

struct catalog_option *catalog_add_option(struct catalog *catalog, struct catalog_option_set *set,
                                          const char *name)
{
    struct catalog_option *option = arena_alloc(&catalog->arena, sizeof(*option));

    option->name = catalog_text(catalog, name);
    return ARENA_APPEND(&catalog->arena, &set->options, option);
}

struct catalog_event *catalog_add_event(struct catalog *catalog, struct catalog_category *category)
{
    struct catalog_event *event = arena_alloc(&catalog->arena, sizeof(*event));

    return ARENA_APPEND(&catalog->arena, &category->events, event);
}

struct catalog_metric *catalog_add_metric(struct catalog *catalog, const char *name,
                                          const char *formula)
{
    struct catalog_metric *metric = arena_alloc(&catalog->arena, sizeof(*metric));

    metric->name = catalog_text(catalog, name);
    metric->formula = catalog_text(catalog, formula);
    metric->scale = 1;
    metric->max_revision = CPUID_MAX_REVISION;
    return ARENA_APPEND(&catalog->arena, &catalog->metrics, metric);
}

struct catalog_metric_group *catalog_add_metric_group(struct catalog *catalog, const char *name)
{
    struct catalog_metric_group *group = arena_alloc(&catalog->arena, sizeof(*group));

    group->name = catalog_text(catalog, name);
    return ARENA_APPEND(&catalog->arena, &catalog->metric_groups, group);
}

void catalog_add_configuration(struct catalog *catalog, struct configuration *configuration)
{
    ARENA_APPEND(&catalog->arena, &catalog->configurations, configuration);
}

struct catalog_option_set *catalog_find_option_set(const struct catalog_category *category,
                                                   const char *name)
{
    for (size_t i = 0; name && i < category->option_sets.count; i++) {
        struct catalog_option_set *set = category->option_sets.items[i];

        if (set->name && strcmp(set->name, name) == 0)
            return set;
    }
    return NULL;
}

struct catalog_counts catalog_count(const struct catalog *catalog)
{
    struct catalog_counts counts = {.metrics = catalog->metrics.count};

    for (size_t i = 0; i < catalog->pmus.count; i++) {
        counts.cpuids += catalog->pmus.items[i]->cpuids.count;
        counts.uncore_pmus += catalog->pmus.items[i]->kind != PMU_CORE;
    }
    for (size_t i = 0; i < catalog->categories.count; i++) {
        const struct catalog_category *category = catalog->categories.items[i];

        counts.events += category->events.count;
        for (size_t j = 0; j < category->option_sets.count; j++)
            counts.options += category->option_sets.items[j]->options.count;
    }
    for (size_t i = 0; i < catalog->configurations.count; i++)
        counts.configuration_entries += catalog->configurations.items[i]->entries.count;
    return counts;
}

const char *catalog_cpuid_format(struct arena *arena, const struct catalog_cpuid *cpuid)
{
    return cpuid->value ? cpuid_format(arena, cpuid->value) : cpuid->pattern;
}

const char *pmu_kind_name(enum pmu_kind kind)
{
    static const char *const names[] = {
        [PMU_CORE] = "core", [PMU_UNCORE] = "uncore", [PMU_SMMUV3] = "smmuv3"};

    return names[kind];
}

enum pmu_kind pmu_kind_parse(const char *name)
{
    if (text_equal(name, pmu_kind_name(PMU_CORE)))
        return PMU_CORE;
    return text_equal(name, pmu_kind_name(PMU_SMMUV3)) ? PMU_SMMUV3 : PMU_UNCORE;
}
