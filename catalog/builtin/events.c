/* The statements of catalog/data/events: tables of described events. */
#include <string.h>

#include "catalog/builtin/internal.h"
#include "common/text/text.h"

static int read_table(struct builtin_reader *reader, char **fields, struct error *err)
{
    void **table = map_slot(&reader->tables, fields[0], strlen(fields[0]));

    (void)err;
    *table = reader->in.table =
        *table ? *table : arena_alloc(reader->arena, sizeof(*reader->in.table));
    reader->in.table->name = fields[0];
    reader->in.title = NULL;
    return 0;
}

static int read_title(struct builtin_reader *reader, char **fields, struct error *err)
{
    if (!reader->in.table)
        return error_set(err, ERROR_INPUT, "a title needs a table line before it");
    reader->in.title = fields[0];
    reader->in.attributes = (struct attributes){0};
    return 0;
}

static int read_attributes(struct builtin_reader *reader, char **fields, struct error *err)
{
    if (!reader->in.title)
        return error_set(err, ERROR_INPUT, "attributes need a title line before them");
    reader->in.attributes = (struct attributes){0};
    return builtin_parse_attributes(reader, fields[0], &reader->in.attributes, err);
}

static bool same_key(const struct catalog_event *a, const struct catalog_event *b)
{
    return a->has_code && b->has_code ? a->code == b->code : text_equal(a->counter, b->counter);
}

/* `event` has its code or its counter name; the fields give the rest. */
static int add_event(struct builtin_reader *reader, struct catalog_event event, char **fields,
                     struct error *err)
{
    struct event_table *table = reader->in.table;

    if (!reader->in.title)
        return error_set(err, ERROR_INPUT, "an event needs a title line before it");
    if (!fields[2])
        return error_set(err, ERROR_INPUT, "%s has no name", fields[0]);
    for (size_t i = 0; i < table->events.count; i++)
        if (same_key(table->events.items[i], &event))
            return error_set(err, ERROR_INPUT, "table %s has %s twice", table->name, fields[0]);

    struct catalog_event *kept = arena_alloc(reader->arena, sizeof(*kept));

    *kept = event;
    kept->mnemonic = fields[1];
    kept->title = reader->in.title;
    kept->name = fields[2];
    kept->description = fields[3];
    kept->attributes = reader->in.attributes;
    ARENA_APPEND(reader->arena, &table->events, kept);
    return 0;
}

static int read_coded_event(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct catalog_event event = {.has_code = true};

    if (builtin_parse_code(fields[0], &event.code, err) < 0)
        return -1;
    return add_event(reader, event, fields, err);
}

static int read_counter(struct builtin_reader *reader, char **fields, struct error *err)
{
    return add_event(reader, (struct catalog_event){.counter = fields[0]}, fields, err);
}

const struct builtin_statement builtin_event_statements[] = {
    {BUILTIN_CODE_KEYWORD, 1, 4, read_coded_event},
    {"counter", 1, 4, read_counter},
    {"table", 1, 1, read_table},
    {"title", 1, 1, read_title},
    {"attributes", 0, 1, read_attributes},
    {0},
};
