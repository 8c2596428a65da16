/* A catalogue's events and their shared texts: nearly all of its rows, so they go in batches. */
#include <string.h>

#include "catalog/model/model.h"
#include "catalog/storage/internal.h"
#include "common/base/base.h"
#include "common/text/text.h"

struct shared_text {
    const struct catalog_event *event;
    uint64_t hash;
    int64_t id;
};

/* An open-addressed table, sized so that it is never more than half full. */
struct texts {
    struct shared_text *slots;
    size_t size;
    int64_t last_id, catalog;
    struct sql_batch batch;
};

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_event(const struct catalog_event *event)
{
    const char *texts[] = {event->mnemonic, event->counter, event->title, event->name,
                           event->description};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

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
static int64_t share_text(struct texts *texts, const struct catalog_event *event)
{
    uint64_t hash = hash_event(event);
    size_t at = (size_t)(hash % texts->size);

    for (; texts->slots[at].event; at = (at + 1) % texts->size)
        if (texts->slots[at].hash == hash && is_same_text(texts->slots[at].event, event))
            return texts->slots[at].id;

    struct presentation shown = presentation_read(&event->attributes);

    texts->slots[at] = (struct shared_text){event, hash, ++texts->last_id};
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
    struct texts texts = {.size = 2 * events + 1,
                          .last_id = sql_writer_get(writer, "SELECT max(id) FROM event_text", 0),
                          .catalog = id,
                          .batch = sql_batch_start(writer, "event_text", "llttttttttdt")};
    size_t at = 0;

    texts.slots = xcalloc(texts.size, sizeof(*texts.slots));
    for (size_t i = 0; i < catalog->categories.count; i++)
        for (size_t j = 0; j < catalog->categories.items[i]->events.count; j++)
            ids[at++] = share_text(&texts, catalog->categories.items[i]->events.items[j]);
    sql_batch_finish(&texts.batch);
    free(texts.slots);
    return ids;
}

void events_write(struct sql_writer *writer, const struct catalog *catalog, int64_t id,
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
            elements_write(writer, &event->elements, id, "event", event_id);
        }
    }
    sql_batch_finish(&batch);
}
