/* A catalogue's records, as rows. Ids follow the records' order, which loading relies on. */
#include <search.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "catalog/storage/internal.h"
#include "common/text/text.h"

struct saving {
    struct sql_writer *writer;
    const struct catalog *catalog;
    int64_t id;
    void *categories; /* a tsearch tree of struct category_row */
};

struct category_row {
    const struct catalog_category *category;
    int64_t id;
};

static int compare_categories(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct category_row *)left)->category;
    uintptr_t b = (uintptr_t)((const struct category_row *)right)->category;

    return (a > b) - (a < b);
}

/* A local stem's key starts with a capital, so it is never a key under the rule. */
static const char *local_key(struct saving *saving, const char *stem)
{
    return stem ? arena_printf(&saving->writer->arena, "L%zu:%s:%s", strlen(saving->catalog->name),
                               saving->catalog->name, stem)
                : NULL;
}

static const char *set_key(struct saving *saving, const char *counter_set)
{
    const char *stem = counter_set_stem(&saving->writer->arena, counter_set);

    for (size_t i = 0; stem && i < saving->catalog->pmus.count; i++) {
        const struct catalog_pmu *pmu = saving->catalog->pmus.items[i];

        if (pmu->local && text_equal(pmu->counter_set, stem))
            return local_key(saving, stem);
    }
    return counter_key(&saving->writer->arena, stem);
}

/* NOLINTNEXTLINE(misc-no-recursion): the readers limit the depth. */
static void write_tree(struct sql_writer *writer, const struct elements *elements, int64_t id,
                       const char *place, int64_t owner, int64_t parent)
{
    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];
        int64_t row = sql_write(writer, "INSERT INTO catalog_element VALUES (NULL,?,?,?,?,?,?,?)",
                                "ltrrttt", id, place, owner, parent, element->name, element->text,
                                encoded(writer, &element->attributes));

        write_tree(writer, &element->children, id, place, owner, row);
    }
}

void elements_write(struct sql_writer *writer, const struct elements *elements, int64_t id,
                    const char *place, int64_t owner)
{
    write_tree(writer, elements, id, place, owner, 0);
}

static void write_pmu(struct saving *saving, const struct catalog_pmu *pmu, int64_t first_cpuid)
{
    struct arena *arena = &saving->writer->arena;
    const char *key =
        pmu->local ? local_key(saving, pmu->counter_set) : counter_key(arena, pmu->counter_set);
    int64_t id = sql_write(
        saving->writer, "INSERT INTO pmu VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        "lttttttoiiiittttrt", saving->id, pmu_kind_name(pmu->kind), pmu->id,
        counter_key(arena, pmu->id), pmu->core, pmu->counter_set, key, (int64_t)pmu->counters,
        pmu->has_cycles, pmu->version, !pmu->unstated, pmu->local, pmu->device, pmu->parent,
        pmu->compat, pmu->file, (int64_t)pmu->line, encoded(saving->writer, &pmu->attributes));

    for (size_t i = 0; i < pmu->cpuids.count; i++) {
        const struct catalog_cpuid *cpuid = pmu->cpuids.items[i];

        sql_write(saving->writer, "INSERT INTO pmu_cpuid VALUES (?,?,?,?,?,?)", "lltiot",
                  first_cpuid + (int64_t)cpuid->position, id,
                  cpuid->value ? cpuid_format(arena, cpuid->value) : cpuid->pattern,
                  !cpuid->value && cpuid->pattern, (int64_t)cpuid->min_revision,
                  encoded(saving->writer, &cpuid->attributes));
    }
    elements_write(saving->writer, &pmu->elements, saving->id, "pmu", id);
}

static void write_pmus(struct saving *saving)
{
    int64_t last = sql_writer_get(saving->writer, "SELECT max(id) FROM pmu_cpuid", 0);

    for (size_t i = 0; i < saving->catalog->pmus.count; i++)
        write_pmu(saving, saving->catalog->pmus.items[i], last + 1);
}

static void write_option_set(struct sql_writer *writer, const struct catalog_option_set *set,
                             int64_t category)
{
    int64_t id = sql_write(writer, "INSERT INTO option_set VALUES (NULL,?,?,?)", "ltt", category,
                           set->name, encoded(writer, &set->attributes));

    for (size_t i = 0; i < set->options.count; i++) {
        const struct catalog_option *option = set->options.items[i];

        sql_write(writer, "INSERT INTO event_option VALUES (?,?,?,?,?,?)", "lltctt", id, (int64_t)i,
                  option->name, option->has_delta, option->delta, option->description,
                  encoded(writer, &option->attributes));
    }
}

static void write_category(struct saving *saving, const struct catalog_category *category)
{
    struct category_row *row = arena_alloc(&saving->writer->arena, sizeof(*row));

    row->category = category;
    row->id = sql_write(saving->writer, "INSERT INTO category VALUES (NULL,?,?,?,?,?,?,?)",
                        "lttttrt", saving->id, category->name, category->counter_set,
                        set_key(saving, category->counter_set), category->file,
                        (int64_t)category->line, encoded(saving->writer, &category->attributes));
    (void)tsearch(row, &saving->categories, compare_categories);
    for (size_t i = 0; i < category->option_sets.count; i++)
        write_option_set(saving->writer, category->option_sets.items[i], row->id);
    elements_write(saving->writer, &category->elements, saving->id, "category", row->id);
}

static void write_counter_set(struct saving *saving, const struct catalog_counter_set *set)
{
    struct category_row wanted = {.category = set->category};
    struct category_row **parent = tfind(&wanted, &saving->categories, compare_categories);
    int64_t id = sql_write(saving->writer, "INSERT INTO counter_set VALUES (NULL,?,?,?,?,?,?,?,?)",
                           "lrttotrt", saving->id, parent ? (*parent)->id : 0, set->name,
                           set_key(saving, set->name), (int64_t)set->count, set->file,
                           (int64_t)set->line, encoded(saving->writer, &set->attributes));

    for (size_t i = 0; i < set->slots.count; i++)
        sql_write(saving->writer, "INSERT INTO counter_slot VALUES (?,?,?,?)", "lltt", id,
                  (int64_t)i, set->slots.items[i]->name,
                  encoded(saving->writer, &set->slots.items[i]->attributes));
}

static void write_configuration(struct saving *saving, const struct configuration *configuration)
{
    int64_t id =
        sql_write(saving->writer, "INSERT INTO configuration VALUES (NULL,?,?,?,?)", "lott",
                  saving->id, (int64_t)configuration->revision, configuration->file,
                  encoded(saving->writer, &configuration->attributes));

    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];

        sql_write(saving->writer, "INSERT INTO configuration_entry VALUES (?,?,?,?,?,?,?,?)",
                  "lltcoort", id, (int64_t)i, entry->counter, entry->has_code, entry->code,
                  entry->count, entry->cores, (int64_t)entry->line,
                  encoded(saving->writer, &entry->attributes));
    }
    elements_write(saving->writer, &configuration->elements, saving->id, "configuration", id);
}

static void write_metrics(struct saving *saving)
{
    for (size_t i = 0; i < saving->catalog->metrics.count; i++) {
        const struct catalog_metric *metric = saving->catalog->metrics.items[i];

        sql_write(saving->writer, "INSERT INTO metric VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                  "ltttttttdttiitt", saving->id, metric->counter_set,
                  set_key(saving, metric->counter_set), metric->name, metric->title,
                  metric->description, metric->formula, metric->unit, metric->scale, metric->groups,
                  metric->unsupported, metric->min_revision, metric->max_revision, metric->file,
                  encoded(saving->writer, &metric->attributes));
    }
    for (size_t i = 0; i < saving->catalog->metric_groups.count; i++) {
        const struct catalog_metric_group *group = saving->catalog->metric_groups.items[i];

        sql_write(saving->writer, "INSERT INTO metric_group VALUES (NULL,?,?,?,?,?,?)", "lttttt",
                  saving->id, group->counter_set, group->name, group->title, group->description,
                  encoded(saving->writer, &group->attributes));
    }
}

void records_write(struct sql_writer *writer, const struct catalog *catalog, int64_t id)
{
    struct saving saving = {.writer = writer, .catalog = catalog, .id = id};
    int64_t last_category = sql_writer_get(writer, "SELECT max(id) FROM category", 0);

    write_pmus(&saving);
    for (size_t i = 0; i < catalog->categories.count; i++)
        write_category(&saving, catalog->categories.items[i]);
    events_write(writer, catalog, id, last_category + 1);
    for (size_t i = 0; i < catalog->counter_sets.count; i++)
        write_counter_set(&saving, catalog->counter_sets.items[i]);
    for (size_t i = 0; i < catalog->configurations.count; i++)
        write_configuration(&saving, catalog->configurations.items[i]);
    write_metrics(&saving);
    elements_write(writer, &catalog->elements, id, "events_root", 0);
    elements_write(writer, &catalog->pmu_elements, id, "pmus_root", 0);
    arena_tree_free(saving.categories);
}
