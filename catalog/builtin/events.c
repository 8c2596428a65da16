/* The statements of catalog/data/events: tables of described events. */
#include <string.h>

#include "catalog/builtin/internal.h"
#include "common/number/number.h"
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

static int parse_optional_code(const char *text, bool *has, uint64_t *code, struct error *err)
{
    *has = text != NULL;
    return text ? builtin_parse_code(text, code, err) : 0;
}

/* A code may have many names, and a name many codes, so these events go by their place. */
static int read_row(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct event_table *table = reader->in.table;
    struct catalog_event *event = arena_alloc(reader->arena, sizeof(*event));
    uint64_t number = 0;

    if (!reader->in.title)
        return error_set(err, ERROR_INPUT, "an event needs a title line before it");
    if (!number_parse_u64(fields[0], 10, &number) || number != table->events.count + 1)
        return error_set(err, ERROR_INPUT, "row %zu comes next, not %s", table->events.count + 1,
                         fields[0]);
    *event = (struct catalog_event){
        .mnemonic = fields[1], .name = fields[1], .title = reader->in.title, .terms = fields[3]};
    for (size_t i = 5; i < BUILTIN_MAX_FIELDS && fields[i]; i++)
        if (builtin_parse_attribute(reader, fields[i], &event->attributes, err) < 0)
            return -1;
    ARENA_APPEND(reader->arena, &table->events, event);
    if (parse_optional_code(fields[2], &event->has_code, &event->code, err) < 0)
        return -1;
    return parse_optional_code(fields[4], &event->has_config1, &event->config1, err);
}

const struct builtin_statement builtin_event_statements[] = {
    {BUILTIN_CODE_KEYWORD, 1, 4, read_coded_event},
    {"counter", 1, 4, read_counter},
    {"row", 2, BUILTIN_MAX_FIELDS, read_row},
    {"table", 1, 1, read_table},
    {"title", 1, 1, read_title},
    {"attributes", 0, 1, read_attributes},
    {0},
};
