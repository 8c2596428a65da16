/* What a record holds beyond its typed fields: attributes as written, and unknown elements. */
#include <stdlib.h>
#include <string.h>

#include "catalog/model/model.h"
#include "common/json/json.h"
#include "common/number/number.h"

static struct attribute *find(const struct attributes *attributes, const char *name)
{
    for (size_t i = 0; i < attributes->count; i++)
        if (strcmp(attributes->items[i].name, name) == 0)
            return &attributes->items[i];
    return NULL;
}

void attributes_set(struct arena *arena, struct attributes *attributes, const char *name,
                    const char *value)
{
    if (!value)
        return;

    struct attribute *attribute = find(attributes, name);

    if (!attribute) {
        attributes->items =
            arena_grow(arena, attributes->items, attributes->count, sizeof(*attribute));
        attribute = &attributes->items[attributes->count++];
        attribute->name = arena_strdup(arena, name);
    }
    attribute->value = arena_strdup(arena, value);
}

const char *attributes_get(const struct attributes *attributes, const char *name)
{
    const struct attribute *attribute = find(attributes, name);

    return attribute ? attribute->value : NULL;
}

bool attributes_flag(const struct attributes *attributes, const char *name, bool fallback)
{
    const char *text = attributes_get(attributes, name);
    bool value;

    return text && number_parse_bool(text, &value) ? value : fallback;
}

json_t *optional_code_json(bool has_code, uint64_t code)
{
    return has_code ? json_code(code) : json_null();
}

json_t *optional_count_json(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *attributes_to_json(const struct attributes *attributes)
{
    json_t *object = json_object();

    for (size_t i = 0; i < attributes->count; i++)
        json_object_set_new(object, attributes->items[i].name,
                            json_text(attributes->items[i].value));
    return object;
}

const char *attributes_encode(struct arena *arena, const struct attributes *attributes)
{
    if (attributes->count == 0)
        return NULL;

    json_t *object = attributes_to_json(attributes);
    char *text = json_dumps(object, JSON_COMPACT);
    const char *copy = arena_strdup(arena, text);

    free(text);
    json_decref(object);
    return copy;
}

struct attributes attributes_decode(struct arena *arena, const char *text)
{
    struct attributes attributes = {0};
    json_t *object = text ? json_loads(text, 0, NULL) : NULL;
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value)
        attributes_set(arena, &attributes, name, json_string_value(value));
    json_decref(object);
    return attributes;
}

struct element *elements_add(struct arena *arena, struct elements *elements, const char *name)
{
    struct element *element = arena_alloc(arena, sizeof(*element));

    element->name = arena_strdup(arena, name);
    return ARENA_APPEND(arena, elements, element);
}

/* NOLINTNEXTLINE(misc-no-recursion): the readers limit the depth. */
json_t *elements_to_json(const struct elements *elements)
{
    json_t *list = elements->count ? json_array() : json_null();

    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];

        json_array_append_new(list,
                              json_pack("{so so so so}", "element", json_text(element->name),
                                        "attributes", attributes_to_json(&element->attributes),
                                        "text", json_text(element->text), "children",
                                        elements_to_json(&element->children)));
    }
    return list;
}
