/* A catalogue's records, as rows. Ids follow the records' order, which loading relies on. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "catalog/storage/internal.h"
#include "common/text/text.h"

struct saving {
    struct sql_writer *writer;
    const struct catalog *catalog;
    int64_t id;
    struct map category_ids; /* by the category's address */
};

static const char *encoded(struct sql_writer *writer, const struct attributes *attributes)
{
    return attributes_encode(&writer->arena, attributes);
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

/* owner is 0 for the elements of a root, and parent for those at the top of a tree. */
/* NOLINTNEXTLINE(misc-no-recursion): the readers limit the depth. */
static void write_elements(struct sql_writer *writer, const struct elements *elements, int64_t id,
                           const char *place, int64_t owner, int64_t parent)
{
    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];
        int64_t row = sql_write(writer, "INSERT INTO catalog_element VALUES (NULL,?,?,?,?,?,?,?)",
                                "ltrrttt", id, place, owner, parent, element->name, element->text,
                                encoded(writer, &element->attributes));

        write_elements(writer, &element->children, id, place, owner, row);
    }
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
                  first_cpuid + (int64_t)cpuid->position, id, catalog_cpuid_format(arena, cpuid),
                  !cpuid->value && cpuid->pattern, (int64_t)cpuid->min_revision,
                  encoded(saving->writer, &cpuid->attributes));
    }
    write_elements(saving->writer, &pmu->elements, saving->id, "pmu", id, 0);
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
    int64_t *id = arena_alloc(&saving->writer->arena, sizeof(*id));
    uintptr_t address = (uintptr_t)category;

    *id = sql_write(saving->writer, "INSERT INTO category VALUES (NULL,?,?,?,?,?,?,?)", "lttttrt",
                    saving->id, category->name, category->counter_set,
                    set_key(saving, category->counter_set), category->file, (int64_t)category->line,
                    encoded(saving->writer, &category->attributes));
    *map_slot(&saving->category_ids, &address, sizeof address) = id;
    for (size_t i = 0; i < category->option_sets.count; i++)
        write_option_set(saving->writer, category->option_sets.items[i], *id);
    write_elements(saving->writer, &category->elements, saving->id, "category", *id, 0);
}

static void write_counter_set(struct saving *saving, const struct catalog_counter_set *set)
{
    uintptr_t address = (uintptr_t)set->category;
    const int64_t *parent = map_get(&saving->category_ids, &address, sizeof address);
    int64_t id = sql_write(saving->writer, "INSERT INTO counter_set VALUES (NULL,?,?,?,?,?,?,?,?)",
                           "lrttotrt", saving->id, parent ? *parent : 0, set->name,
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
    write_elements(saving->writer, &configuration->elements, saving->id, "configuration", id, 0);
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

/* Events that read alike share a row of `event_text`. */
struct shared_text {
    const struct catalog_event *event;
    int64_t id;
};

struct shared_texts {
    struct map by_hash;
    int64_t last_id, catalog;
    struct sql_batch batch;
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

static uint64_t hash_event(const struct catalog_event *event)
{
    const char *texts[] = {event->mnemonic, event->counter, event->title, event->name,
                           event->description};
    uint64_t hash = 0;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    for (size_t i = 0; i < event->attributes.count; i++)
        hash = hash_text(hash, event->attributes.items[i].value);
    return hash;
}

static bool is_same_text(const struct catalog_event *a, const struct catalog_event *b)
{
    if (a->attributes.count != b->attributes.count)
        return false;
    for (size_t i = 0; i < a->attributes.count; i++)
        if (strcmp(a->attributes.items[i].name, b->attributes.items[i].name) != 0 ||
            strcmp(a->attributes.items[i].value, b->attributes.items[i].value) != 0)
            return false;
    return text_equal(a->mnemonic, b->mnemonic) && text_equal(a->counter, b->counter) &&
           text_equal(a->title, b->title) && text_equal(a->name, b->name) &&
           text_equal(a->description, b->description);
}

/* The id of the event's text, which is written if it is new. */
static int64_t share_text(struct shared_texts *texts, const struct catalog_event *event)
{
    uint64_t hash = hash_event(event);
    struct shared_text *text;

    /* The key is a hash, so that no text is copied. Another text of that hash takes the next. */
    for (; (text = map_get(&texts->by_hash, &hash, sizeof hash)); hash++)
        if (is_same_text(text->event, event))
            return text->id;

    struct presentation shown = presentation_read(&event->attributes);

    text = arena_alloc(&texts->batch.writer->arena, sizeof(*text));
    *text = (struct shared_text){event, ++texts->last_id};
    *map_slot(&texts->by_hash, &hash, sizeof hash) = text;
    sql_batch_add(&texts->batch, texts->last_id, texts->catalog, event->mnemonic, event->counter,
                  event->title, event->name, event->description, shown.unit, shown.class,
                  shown.display, shown.multiplier,
                  encoded(texts->batch.writer, &event->attributes));
    return texts->last_id;
}

/* Gives the id of each event's text, in the events' order. */
static const int64_t *write_texts(struct sql_writer *writer, const struct catalog *catalog,
                                  int64_t id)
{
    size_t events = catalog_count(catalog).events;
    int64_t *ids = arena_alloc(&writer->arena, events * sizeof(*ids));
    struct shared_texts texts = {.last_id =
                                     sql_writer_get(writer, "SELECT max(id) FROM event_text", 0),
                                 .catalog = id,
                                 .batch = sql_batch_start(writer, "event_text", "llttttttttdt")};
    size_t at = 0;

    for (size_t i = 0; i < catalog->categories.count; i++)
        for (size_t j = 0; j < catalog->categories.items[i]->events.count; j++)
            ids[at++] = share_text(&texts, catalog->categories.items[i]->events.items[j]);
    sql_batch_finish(&texts.batch);
    map_free(&texts.by_hash);
    return ids;
}

/* Nearly all of the rows, so they go in batches. The categories have consecutive ids. */
static void write_events(struct sql_writer *writer, const struct catalog *catalog, int64_t id,
                         int64_t first_category)
{
    const int64_t *texts = write_texts(writer, catalog, id);
    int64_t event_id = sql_writer_get(writer, "SELECT max(id) FROM event", 0);
    struct sql_batch batch = sql_batch_start(writer, "event", "lllccttr");

    for (size_t i = 0; i < catalog->categories.count; i++) {
        const struct catalog_category *category = catalog->categories.items[i];

        for (size_t j = 0; j < category->events.count; j++) {
            const struct catalog_event *event = category->events.items[j];

            sql_batch_add(&batch, ++event_id, first_category + (int64_t)i, *texts++,
                          event->has_code, event->code, event->has_config1, event->config1,
                          event->terms, event->option_set, (int64_t)event->line);
            write_elements(writer, &event->elements, id, "event", event_id, 0);
        }
    }
    sql_batch_finish(&batch);
}

void records_insert(struct sql_writer *writer, const struct catalog *catalog, int64_t id)
{
    struct saving saving = {.writer = writer, .catalog = catalog, .id = id};
    int64_t last_category = sql_writer_get(writer, "SELECT max(id) FROM category", 0);
    int64_t last_cpuid = sql_writer_get(writer, "SELECT max(id) FROM pmu_cpuid", 0);

    for (size_t i = 0; i < catalog->pmus.count; i++)
        write_pmu(&saving, catalog->pmus.items[i], last_cpuid + 1);
    for (size_t i = 0; i < catalog->categories.count; i++)
        write_category(&saving, catalog->categories.items[i]);
    write_events(writer, catalog, id, last_category + 1);
    for (size_t i = 0; i < catalog->counter_sets.count; i++)
        write_counter_set(&saving, catalog->counter_sets.items[i]);
    for (size_t i = 0; i < catalog->configurations.count; i++)
        write_configuration(&saving, catalog->configurations.items[i]);
    write_metrics(&saving);
    write_elements(writer, &catalog->elements, id, "events_root", 0, 0);
    write_elements(writer, &catalog->pmu_elements, id, "pmus_root", 0, 0);
    map_free(&saving.category_ids);
}
