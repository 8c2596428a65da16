/* The series that a file's rows have named so far, in order of first mention. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "importer/staging/staging.h"

enum {
    INDEX_SIZE = 2 * CAPTURE_MAX_SERIES
};

static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

/* The entry that holds the series, or the empty one where it belongs. */
static uint16_t *find_entry(const struct series_table *table, const char *counter, int cpu,
                            const char *device)
{
    uint32_t hash = hash_text(hash_text((uint32_t)cpu * 2654435761U, counter), device);

    for (hash ^= hash >> 16;; hash++) {
        uint16_t *entry = &table->index[hash % INDEX_SIZE];
        if (!*entry)
            return entry;
        const struct series *series = &table->items[*entry - 1];
        if (series->cpu == cpu && strcmp(series->counter, counter) == 0 &&
            strcmp(series->device, device) == 0)
            return entry;
    }
}

int series_table_find(const struct series_table *table, const char *counter, int cpu,
                      const char *device)
{
    return table->index ? *find_entry(table, counter, cpu, device) - 1 : -1;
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
    if (!table->index)
        table->index = xcalloc(INDEX_SIZE, sizeof(*table->index));
    *find_entry(table, series->counter, series->cpu, series->device) = (uint16_t)(table->count + 1);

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
    free(table->index);
    arena_free(&table->texts);
}
