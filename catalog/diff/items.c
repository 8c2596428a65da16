/* The comparison of two lists of records, whatever they describe. */
#include <string.h>

#include "catalog/diff/internal.h"
#include "common/text/text.h"

/* How far to look among items of one key for the most alike, so that a freak costs no n². */
enum {
    MAX_CANDIDATES = 64
};

struct diff_item *diff_item_add(struct diff_items *items, const char *kind, const char *key,
                                const char *label)
{
    struct diff_item *item = arena_alloc(items->arena, sizeof(*item));

    *item = (struct diff_item){.kind = kind,
                               .label = label,
                               .keys = {key ? key : ""},
                               .values = json_object(),
                               .context = json_object()};
    return ARENA_APPEND(items->arena, items, item);
}

void diff_item_value(struct diff_item *item, const char *name, json_t *value)
{
    json_object_set_new(item->values, name, value);
}

void diff_item_text(struct diff_item *item, const char *name, const char *text)
{
    diff_item_value(item, name, json_text(text));
}

void diff_item_attributes(struct diff_item *item, const struct attributes *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const char *name = attributes->items[i].name;
        char *field = xasprintf("%s%s", json_object_get(item->values, name) ? "@" : "", name);

        diff_item_text(item, field, attributes->items[i].value);
        free(field);
    }
}

void diff_items_free(struct diff_items *items)
{
    for (size_t i = 0; i < items->count; i++) {
        json_decref(items->items[i]->values);
        json_decref(items->items[i]->context);
    }
}

/* The old side's unpaired items of one kind and key. */
struct item_bucket {
    ARENA_LIST(struct diff_item) items;
    size_t first_free;
};

/* Where the bucket of the item's kind and key is. name is scratch. */
static void **bucket_slot(struct map *buckets, const struct diff_item *item, int key,
                          struct buffer *name)
{
    buffer_truncate(name, 0);
    buffer_add(name, item->kind, strlen(item->kind) + 1);
    buffer_add_text(name, item->keys[key]);
    return map_slot(buckets, name->data, name->length);
}

enum item_likeness {
    SAME_VALUES,
    SAME_NAME,
    SAME_KEY,
    LIKENESS_COUNT
};

static bool is_like(const struct diff_item *a, const struct diff_item *b,
                    enum item_likeness likeness)
{
    const char *field = json_get_text(a->values, "mnemonic") ? "mnemonic" : "name";

    if (likeness == SAME_NAME)
        return text_equal_nocase(json_get_text(a->values, field), json_get_text(b->values, field));
    return likeness == SAME_KEY || json_equal(a->values, b->values);
}

static void pair_in_bucket(struct item_bucket *bucket, struct diff_item *item,
                           enum item_likeness likeness)
{
    while (bucket->first_free < bucket->items.count &&
           bucket->items.items[bucket->first_free]->partner)
        bucket->first_free++;
    for (size_t i = bucket->first_free;
         i < bucket->items.count && i < bucket->first_free + MAX_CANDIDATES; i++) {
        struct diff_item *old = bucket->items.items[i];

        if (!old->partner && is_like(old, item, likeness)) {
            old->partner = item;
            item->partner = old;
            return;
        }
    }
}

static void pair_by_key(const struct diff_items *before, const struct diff_items *after, int key)
{
    struct map buckets = {0};
    struct buffer name = {0};

    for (size_t i = 0; i < before->count; i++) {
        struct diff_item *item = before->items[i];

        if (item->partner || !item->keys[key])
            continue;

        void **slot = bucket_slot(&buckets, item, key, &name);
        struct item_bucket *bucket = *slot ? *slot : arena_alloc(before->arena, sizeof(*bucket));

        *slot = bucket;
        ARENA_APPEND(before->arena, &bucket->items, item);
    }
    for (enum item_likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < after->count; i++) {
            struct diff_item *item = after->items[i];
            struct item_bucket *bucket =
                item->partner || !item->keys[key] ? NULL : *bucket_slot(&buckets, item, key, &name);

            if (bucket)
                pair_in_bucket(bucket, item, likeness);
        }
    }
    buffer_free(&name);
    map_free(&buckets);
}

static json_t *changed_fields(json_t *before, json_t *after)
{
    json_t *fields = json_object();
    const char *name;
    json_t *value;

    json_object_foreach(before, name, value) {
        json_t *now = json_object_get(after, name);

        if (!json_equal(value, now ? now : json_null()))
            json_object_set_new(fields, name, json_pack("[O O?]", value, now));
    }
    json_object_foreach(after, name, value)
        if (!json_object_get(before, name) && !json_is_null(value))
            json_object_set_new(fields, name, json_pack("[n O]", value));
    return fields;
}

static json_t *item_json(const struct diff_item *item)
{
    json_t *object = json_pack("{ss so}", "kind", item->kind, "label", json_text(item->label));

    json_object_update_missing(object, item->context);
    json_object_update_missing(object, item->values);
    return object;
}

static json_t *list_unpaired(const struct diff_items *items)
{
    json_t *list = json_array();

    for (size_t i = 0; i < items->count; i++)
        if (!items->items[i]->partner)
            json_array_append_new(list, item_json(items->items[i]));
    return list;
}

void diff_compare(const struct diff_items *before, const struct diff_items *after, json_t *body)
{
    json_t *changed = json_array();

    for (int key = 0; key < DIFF_KEYS; key++)
        pair_by_key(before, after, key);
    for (size_t i = 0; i < after->count; i++) {
        const struct diff_item *item = after->items[i];
        json_t *fields = item->partner ? changed_fields(item->partner->values, item->values) : NULL;

        if (json_object_size(fields) > 0) {
            json_t *object = item_json(item);

            json_object_set(object, "fields", fields);
            json_array_append_new(changed, object);
        }
        json_decref(fields);
    }
    json_object_set_new(body, "added", list_unpaired(after));
    json_object_set_new(body, "removed", list_unpaired(before));
    json_object_set_new(body, "changed", changed);
}

const char *diff_event_label(struct arena *arena, const json_t *values)
{
    const char *code = json_get_text(values, "code");
    const char *title = json_get_text(values, "title");
    const char *name = json_get_text(values, "name");
    const char *best = json_get_text(values, "mnemonic");

    best = best ? best : json_get_text(values, "counter");
    if (!best && title && name)
        best = arena_printf(arena, "%s: %s", title, name);
    best = best ? best : name;
    return arena_printf(arena, "%s%s%s", code ? code : "", code && best ? " " : "",
                        best ? best : "");
}
