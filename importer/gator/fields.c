/* Taking an element's attributes one by one, so that what is left can be kept as it is. */
#include <stdlib.h>
#include <string.h>

#include "catalog/export/export.h"
#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/gator/internal.h"

struct fields fields_of(struct reading *reading, struct xml_node *node)
{
    return (struct fields){reading, &reading->catalog->arena, node};
}

static struct attribute *find(const struct fields *fields, const char *name)
{
    const struct attributes *attributes = &fields->node->attributes;

    for (size_t i = 0; i < attributes->count; i++)
        if (attributes->items[i].name && strcmp(attributes->items[i].name, name) == 0)
            return &attributes->items[i];
    return NULL;
}

const char *fields_peek(const struct fields *fields, const char *name)
{
    const struct attribute *attribute = find(fields, name);

    return attribute ? attribute->value : NULL;
}

const char *fields_take(const struct fields *fields, const char *name)
{
    struct attribute *attribute = find(fields, name);

    if (!attribute)
        return NULL;
    attribute->name = NULL;
    return attribute->value;
}

const char *fields_text(const struct fields *fields, const char *name)
{
    return arena_strdup(fields->arena, fields_take(fields, name));
}

const char *fields_required(const struct fields *fields, const char *name)
{
    const char *text = fields_text(fields, name);

    if (!text)
        reading_warn(fields->reading, fields->node->line, "<%s> has no %s", fields->node->name,
                     name);
    return text;
}

void fields_warn_value(const struct fields *fields, const char *name, const char *wanted)
{
    reading_warn(fields->reading, fields->node->line, "%s=\"%.80s\" is not %s", name,
                 fields_peek(fields, name), wanted);
}

bool fields_number(const struct fields *fields, const char *name, int base, uint64_t max,
                   uint64_t *value)
{
    const char *text = fields_peek(fields, name);
    uint64_t number;

    if (!text)
        return false;
    if (!number_parse_u64(text, base, &number)) {
        fields_warn_value(fields, name,
                          base == 16   ? "a hex number of up to 64 bits"
                          : base == 10 ? "a decimal number"
                                       : "a number (decimal, 0x hex or 0 octal, up to 64 bits)");
        return false;
    }
    if (number > max) {
        fields_warn_value(fields, name, "in range");
        return false;
    }
    fields_take(fields, name);
    *value = number;
    return true;
}

int fields_int(const struct fields *fields, const char *name, int max, int fallback)
{
    uint64_t value;

    return fields_number(fields, name, 0, (uint64_t)max, &value) ? (int)value : fallback;
}

bool fields_flag(const struct fields *fields, const char *name, bool fallback)
{
    const char *text = fields_peek(fields, name);
    bool value;

    if (text && number_parse_bool(text, &value)) {
        fields_take(fields, name);
        return value;
    }
    if (text)
        fields_warn_value(fields, name, "yes or no");
    return fallback;
}

const char *fields_pattern(const struct fields *fields, const char *name)
{
    const char *text = fields_peek(fields, name);

    if (!text || pattern_is_usable(text))
        return fields_text(fields, name);
    fields_warn_value(fields, name, "a simple POSIX regular expression");
    return NULL;
}

/* The name that an export had to escape, to be freed; NULL for any other name. */
static char *unescape(const char *name)
{
    if (!text_starts_with(name, GATOR_ESCAPED_NAME))
        return NULL;

    struct buffer bytes = {0};
    const char *hex = name + strlen(GATOR_ESCAPED_NAME);
    uint64_t byte;

    for (; hex[0] && hex[1] && number_parse_u64((char[]){hex[0], hex[1], 0}, 16, &byte); hex += 2)
        buffer_add_char(&bytes, (char)byte);

    char *text = *hex ? NULL : text_repair(buffer_text(&bytes), bytes.length);

    buffer_free(&bytes);
    return text;
}

static void copy_attributes(struct arena *arena, const struct xml_node *node,
                            struct attributes *attributes)
{
    for (size_t i = 0; i < node->attributes.count; i++) {
        const struct attribute *attribute = &node->attributes.items[i];

        if (!attribute->name)
            continue;

        char *original = unescape(attribute->name);

        attributes_set(arena, attributes, original ? original : attribute->name, attribute->value);
        free(original);
    }
}

void fields_rest(const struct fields *fields, struct attributes *attributes)
{
    const struct xml_node *node = fields->node;

    copy_attributes(fields->arena, node, attributes);
    attributes_set(fields->arena, attributes, "#text", node->text);
    if (node->text)
        reading_warn(fields->reading, node->line, "the text \"%.40s\" inside <%s> is kept unread",
                     node->text, node->name);
}

static void copy_element(struct arena *arena, const struct xml_node *node,
                         struct elements *elements)
{
    struct element *element = elements_add(arena, elements, node->name);

    element->text = arena_strdup(arena, node->text);
    copy_attributes(arena, node, &element->attributes);
    for (const struct xml_node *child = node->children; child; child = child->next)
        copy_element(arena, child, &element->children);
}

void fields_keep(const struct fields *fields, struct xml_node *child, struct elements *elements)
{
    bool is_known = text_equal(child->name, "spe") || text_equal(child->name, "template") ||
                    text_equal(child->name, "pmudb_json");

    copy_element(fields->arena, child, elements);
    if (!is_known)
        reading_warn(fields->reading, child->line,
                     "<%.80s> has no meaning here, and is kept unread", child->name);
}

void fields_finish(const struct fields *fields, const char *known, struct attributes *attributes)
{
    struct elements unknown = {0};

    fields_rest(fields, attributes);
    for (struct xml_node *child = fields->node->children; child; child = child->next)
        if (!text_equal(child->name, known))
            fields_keep(fields, child, &unknown);
    if (unknown.count == 0)
        return;

    json_t *list = elements_to_json(&unknown);
    char *text = json_dumps(list, JSON_COMPACT);

    attributes_set(fields->arena, attributes, "#children", text);
    free(text);
    json_decref(list);
}
