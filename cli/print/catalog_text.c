/* Pieces of text that the catalogue's commands share. */
#include <string.h>

#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"

void catalog_cell_label(struct table *table, const json_t *event)
{
    const char *title = json_get_text(event, "title");
    const char *name = json_get_text(event, "name");

    if (text_equal(name, json_get_text(event, "mnemonic")))
        name = NULL;
    if (title && *title && name)
        table_cellf(table, "%s: %s", title, name);
    else
        table_cell(table, name ? name : title);
}

void catalog_cell_each(struct table *table, const json_t *list, const char *key)
{
    struct buffer joined = {0};
    struct map seen = {0};
    json_t *item;
    size_t i;

    json_array_foreach(list, i, item) {
        const char *text = json_get_text(item, key);

        if (!text || map_get(&seen, text, strlen(text)))
            continue;
        *map_slot(&seen, text, strlen(text)) = item;
        buffer_printf(&joined, "%s%s", joined.length ? ", " : "", text);
    }
    table_cell(table, buffer_text(&joined));
    buffer_free(&joined);
    map_free(&seen);
}

static void add_list(struct buffer *line, const char *lead, const json_t *list)
{
    json_t *item;
    size_t i;

    json_array_foreach(list, i, item)
        if (json_is_string(item))
            buffer_printf(line, "%s%s", i ? ", " : lead, json_string_value(item));
}

void catalog_print_reading(const json_t *body)
{
    if (json_get_text(body, "resolved"))
        terminal_note("%s", json_get_text(body, "resolved"));
}

void catalog_print_subject(const json_t *body)
{
    const json_t *pmu = json_object_get(body, "pmu");
    const json_t *counters = json_object_get(pmu, "counters");
    const char *cpuid = json_get_text(body, "cpuid");
    const char *name = json_get_text(pmu, cpuid ? "core" : "id");
    struct buffer line = {0};

    buffer_add_text(&line, name ? name : "unnamed");
    if (cpuid)
        buffer_printf(&line, " (%s)", cpuid);
    if (json_is_integer(counters))
        buffer_printf(&line, ", %" JSON_INTEGER_FORMAT " counters", json_integer_value(counters));
    if (!json_get_text(body, "resolved"))
        add_list(&line, "; the name also fits ", json_object_get(body, "others"));
    add_list(&line, "; its uncore PMUs are ", json_object_get(body, "uncore_pmus"));
    catalog_print_reading(body);
    terminal_note("%s", buffer_text(&line));
    buffer_free(&line);
}

void catalog_print_notes(const json_t *body, const char *key)
{
    const json_t *next = json_object_get(body, "next");

    if (json_get_text(body, "note"))
        terminal_note("%s", json_get_text(body, "note"));
    if (json_is_integer(next))
        terminal_note("%zu of %" JSON_INTEGER_FORMAT " shown; --offset %" JSON_INTEGER_FORMAT
                      " or a higher --limit gives more",
                      json_array_size(json_object_get(body, key)), json_get_integer(body, "total"),
                      json_integer_value(next));
}
