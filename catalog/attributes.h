/* What a record holds beyond its typed fields: attributes as written, and unknown elements. */
#ifndef PMUDB_CATALOG_ATTRIBUTES_H
#define PMUDB_CATALOG_ATTRIBUTES_H

#include <jansson.h>
#include <stdbool.h>

#include "common/arena.h"

struct attribute {
    const char *name, *value; /* UTF-8, never NULL */
};

/* In the input's order; a name occurs once. Zeroed, it is empty. */
struct attributes {
    struct attribute *items;
    size_t count;
};

struct elements {
    struct element **items;
    size_t count;
};

/* An element that pmudb keeps without acting on it: <spe>, <template>, anything unknown. */
struct element {
    const char *name;
    const char *text; /* character data, or NULL */
    struct attributes attributes;
    struct elements children;
};

/* Copies both texts. A name that is there already gets the new value; a NULL value is skipped. */
void attributes_set(struct arena *arena, struct attributes *attributes, const char *name,
                    const char *value);
/* NULL if absent. */
const char *attributes_get(const struct attributes *attributes, const char *name);
/* Reads a boolean as gator does; fallback if it is absent or neither true nor false. */
bool attributes_flag(const struct attributes *attributes, const char *name, bool fallback);

/* A new JSON object of strings. */
json_t *attributes_to_json(const struct attributes *attributes);
/* The stored form, which is that object's text. Both take and give NULL for "none". */
const char *attributes_encode(struct arena *arena, const struct attributes *attributes);
struct attributes attributes_decode(struct arena *arena, const char *text);

/* Appends an empty element. The name is copied. */
struct element *elements_add(struct arena *arena, struct elements *elements, const char *name);
/* A new array of {element, attributes, text, children}, or null if there are none. */
json_t *elements_to_json(const struct elements *elements);

#endif
