/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_DIFF_INTERNAL_H
#define PMUDB_CATALOG_DIFF_INTERNAL_H

#include "catalog/diff/diff.h"
#include "common/json/json.h"

/* The comparison of two lists of records, whatever they describe. */

enum {
    DIFF_KEYS = 2
};

struct diff_item {
    const char *kind, *label;
    /* Items of one kind pair by the first key, and the rest by the second, which may be NULL. */
    const char *keys[DIFF_KEYS];
    json_t *values;  /* what is compared; absent and null are the same */
    json_t *context; /* shown with them */
    struct diff_item *partner;
};

/* One side. Its items live in the arena, and diff_items_free() releases their JSON. */
struct diff_items {
    struct arena *arena;
    struct diff_item **items;
    size_t count;
};

/* The texts must live as long as the list. */
struct diff_item *diff_item_add(struct diff_items *items, const char *kind, const char *key,
                                const char *label);
void diff_item_text(struct diff_item *item, const char *name, const char *text);
/* Takes value over. */
void diff_item_value(struct diff_item *item, const char *name, json_t *value);
/* Set these last: one that has the name of a value is compared as "@name". */
void diff_item_attributes(struct diff_item *item, const struct attributes *attributes);
void diff_items_free(struct diff_items *items);

/* Sets added[], removed[] and changed[] in body. */
void diff_compare(const struct diff_items *before, const struct diff_items *after, json_t *body);

/* An event for people: its code, and the best name that it has. */
const char *diff_event_label(struct arena *arena, const json_t *values);

/* A catalogue's records as items to compare. Where a record was written is not part of it. */

struct diff_side {
    struct catalog *catalog;
    struct map renamed;        /* the other side's key for a counter set, where it differs */
    struct diff_items records; /* PMUs, events, options and configuration entries */
    struct diff_items other;   /* counter sets, categories, metrics and unknown elements */
};

/* Fills both lists. */
void diff_side_list(struct diff_side *side);

#endif
