/* Labels: what a user may say about a capture, as KEY=VALUE. */
#include <string.h>

#include "capture/model/model.h"
#include "common/json/json.h"
#include "common/text/text.h"

#define KEY_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

size_t label_key_length(const char *text)
{
    return *text && strchr(KEY_START, *text) ? strspn(text, KEY_START "0123456789.-") : 0;
}

/* In KEY=VALUE,KEY=VALUE, where the second label starts; or NULL. Other commas are a value's. */
static const char *next_in_list(const char *text)
{
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        size_t length = label_key_length(comma + 1);

        if (length && comma[1 + length] == '=')
            return comma + 1;
    }
    return NULL;
}

int label_check_key(const char *key, struct error *err)
{
    if (!*key || key[label_key_length(key)] || strlen(key) > LABEL_MAX_KEY)
        return error_set(err, ERROR_USAGE,
                         "'%.80s' is no label's key: that is a letter or _, then letters, digits, "
                         "_, . or -, up to %d in all",
                         key, LABEL_MAX_KEY);
    return 0;
}

static int check_value(const char *key, const char *value, struct error *err)
{
    if (!*text_skip_spaces(value))
        return error_set(err, ERROR_USAGE, "the label %s has no value", key);
    if (strlen(value) > LABEL_MAX_VALUE)
        return error_set(err, ERROR_USAGE, "the label %s is longer than %d bytes", key,
                         LABEL_MAX_VALUE);
    if (!text_is_printable(value))
        return error_set(err, ERROR_USAGE,
                         "the label %s must be UTF-8 text without control characters", key);
    /* NAME@KEY=VALUE,... could not select it. */
    if (next_in_list(value))
        return error_set(err, ERROR_USAGE, "'%s=%s' reads as several labels; give each by itself",
                         key, value);
    return 0;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    for (size_t i = 0; i < labels->count; i++)
        if (text_equal(labels->items[i].key, key))
            return labels->items[i].value;
    return NULL;
}

void labels_set(struct labels *labels, struct arena *arena, const char *key, const char *value)
{
    size_t at = 0;

    if (!value)
        return;
    while (at < labels->count && !text_equal(labels->items[at].key, key))
        at++;
    if (at == labels->count) {
        labels->items = arena_grow(arena, labels->items, labels->count++, sizeof *labels->items);
        labels->items[at].key = arena_strdup(arena, key);
    }
    labels->items[at].value = arena_strdup(arena, value);
}

int labels_add(struct labels *labels, struct arena *arena, const char *text, struct error *err)
{
    const char *equals = strchr(text, '=');

    if (!equals)
        return error_set(err, ERROR_USAGE, "a label is KEY=VALUE, not '%.80s'", text);

    const char *key = arena_strndup(arena, text, (size_t)(equals - text));
    const char *known = labels_get(labels, key);

    if (label_check_key(key, err) < 0 || check_value(key, equals + 1, err) < 0)
        return -1;
    if (known && !text_equal(known, equals + 1))
        return error_set(err, ERROR_USAGE, "the label %s is given two values", key);
    if (!known && labels->count == CAPTURE_MAX_LABELS)
        return error_set(err, ERROR_LIMIT, "there are more than %d labels", CAPTURE_MAX_LABELS);
    labels_set(labels, arena, key, equals + 1);
    return 0;
}

int labels_add_list(struct labels *labels, struct arena *arena, const char *text, struct error *err)
{
    for (const char *next; text; text = next) {
        next = next_in_list(text);
        if (labels_add(labels, arena,
                       next ? arena_strndup(arena, text, (size_t)(next - 1 - text)) : text,
                       err) < 0)
            return -1;
    }
    return 0;
}

int labels_parse(const struct params *params, struct arena *arena, struct labels *labels,
                 struct error *err)
{
    const char *text;

    params_foreach(params, "label", text)
        if (labels_add(labels, arena, text, err) < 0)
            return -1;
    return 0;
}

json_t *labels_json(const struct labels *labels)
{
    json_t *object = json_object();

    for (size_t i = 0; i < labels->count; i++)
        json_object_set_new(object, labels->items[i].key, json_text(labels->items[i].value));
    return object;
}
