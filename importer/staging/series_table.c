/* The series that a file's rows have named so far, in order of first mention. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "importer/staging/staging.h"

enum {
    KEY_SIZE = sizeof(int) + 2L * CAPTURE_MAX_TEXT + 2
};

int slot_map_find(const struct map *map, const void *key, size_t size)
{
    return (int)(uintptr_t)map_get(map, key, size) - 1;
}

void slot_map_add(struct map *map, const void *key, size_t size, size_t slot)
{
    *map_slot(map, key, size) = (void *)(slot + 1); /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives the key's size, or 0 if no series can have such long names. */
static size_t make_key(char key[KEY_SIZE], const char *counter, int cpu, const char *device)
{
    char *end = memccpy(mempcpy(key, &cpu, sizeof(cpu)), counter, '\0', CAPTURE_MAX_TEXT + 1);

    if (end && *device)
        end = memccpy(end, device, '\0', CAPTURE_MAX_TEXT + 1);
    return end ? (size_t)(end - key) : 0;
}

int series_table_find(const struct series_table *table, const char *counter, int cpu,
                      const char *device)
{
    char key[KEY_SIZE];

    return slot_map_find(&table->slots, key, make_key(key, counter, cpu, device));
}

static int check_text(const char *what, const char *text, struct error *err)
{
    size_t size = text ? strlen(text) : 0;

    if (size > CAPTURE_MAX_TEXT)
        return error_set(err, ERROR_LIMIT, "the %s is longer than %d bytes", what,
                         CAPTURE_MAX_TEXT);
    for (size_t at = 0, length = 0; at < size; at += length) {
        length = text_utf8_length(text + at, size - at);
        if (length == 0)
            return error_set(err, ERROR_INPUT,
                             "the %s is not UTF-8; name the file's encoding, as in "
                             "--encoding windows-1252",
                             what);
    }
    return 0;
}

int series_table_add(struct series_table *table, const struct series *series, struct error *err)
{
    if (table->count == CAPTURE_MAX_SERIES)
        return error_set(err, ERROR_LIMIT, "a capture holds at most %d series", CAPTURE_MAX_SERIES);
    if (check_text("counter", series->counter, err) < 0 ||
        check_text("device", series->device, err) < 0 ||
        check_text("event", series->event, err) < 0 || check_text("unit", series->unit, err) < 0)
        return -1;

    char key[KEY_SIZE];
    slot_map_add(&table->slots, key, make_key(key, series->counter, series->cpu, series->device),
                 table->count);

    struct series *copy = ARRAY_PUSH(table->items, table->count);
    *copy = *series;
    copy->counter = arena_strdup(&table->texts, series->counter);
    copy->device = arena_strdup(&table->texts, series->device);
    copy->unit = arena_strdup(&table->texts, series->unit);
    copy->event = arena_strdup(&table->texts, series->event);
    if (!copy->event) {
        char *event = perf_spelling_event(series->counter, &copy->user_only);
        copy->event = arena_strdup(&table->texts, event);
        free(event);
    }
    return (int)table->count - 1;
}

const char *series_table_describe(struct series_table *table, size_t slot)
{
    const struct series *series = &table->items[slot];
    const char *text = series->counter;

    if (*series->device)
        text = arena_printf(&table->texts, "%s of %s", text, series->device);
    if (series->cpu != SERIES_NO_CPU)
        text = arena_printf(&table->texts, "%s on CPU %d", text, series->cpu);
    return text;
}

void series_table_free(struct series_table *table)
{
    free(table->items);
    map_free(&table->slots);
    arena_free(&table->texts);
}
