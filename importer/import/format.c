/* The catalogue formats. */
#include <string.h>

#include "common/text/text.h"
#include "importer/arm/arm.h"
#include "importer/gator/gator.h"
#include "importer/import/internal.h"
#include "importer/perfmon/perfmon.h"
#include "importer/pmu_events/pmu_events.h"
#include "importer/reading/reading.h"

static const struct catalog_format *const table[] = {
    &gator_format, &arm_data_format, &telemetry_format, &perfmon_format, &pmu_events_format};

/* The index in the table, or -1. */
static int recognise(const struct document *document)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i]->recognises(document))
            return (int)i;
    return -1;
}

static bool has_known_key(const struct document *document)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        for (const char *const *key = table[i]->json_keys; *key; key++)
            if (strstr(document->text.data, *key))
                return true;
    return false;
}

static bool starts_with_any(const struct document *document, const char *characters)
{
    const char *start = text_skip_spaces(document->text.data);

    return *start && strchr(characters, *start);
}

/* A diff or a web page that was saved under a JSON catalogue's name is a fault, not a stranger. */
static bool is_broken_json(const struct document *document)
{
    return !document->json && has_known_key(document) &&
           (starts_with_any(document, "{[") || text_ends_with(document->path, ".json"));
}

bool formats_claim(const struct document *start)
{
    return recognise(start) >= 0 || is_broken_json(start);
}

bool formats_may_claim(const struct document *start)
{
    return starts_with_any(start, "<{[") || text_ends_with(start->path, ".xml");
}

/* A download that went wrong leaves a page under a catalogue's name. */
static int pass_over(struct reading *reading, const struct document *document)
{
    const char *start = text_skip_spaces(document->text.data);

    if ((text_ends_with(document->path, ".xml") || text_ends_with(document->path, ".json")) &&
        text_starts_with_nocase(start, "<!DOCTYPE html")) {
        reading_enter(reading, document->path);
        reading_warn(reading, document_line(document, start), "passed over: it is a web page");
    }
    return 0;
}

static int refuse(const struct document *document, struct error *err)
{
    const char *start = text_skip_spaces(document->text.data);

    if (document_is_pasted(document, err))
        return -1;
    if (!*start)
        return error_set(err, ERROR_INPUT, "%s:1: the file is empty", document->path);
    return error_set(err, ERROR_INPUT,
                     "%s:%d: not a known format (a catalogue is gator XML, Arm's PMU or telemetry "
                     "JSON, Intel's perfmon or Linux's pmu-events; " CAPTURE_FORMATS ")",
                     document->path, document_line(document, start));
}

int formats_read(struct formats *formats, struct reading *reading, struct document *document,
                 struct error *err)
{
    int duplicate_line = 0;

    if (starts_with_any(document, "{[") && json_input_parse(document, &duplicate_line, err) < 0)
        return document->expected || is_broken_json(document) ? -1 : 0;

    int index = recognise(document);

    if (index < 0)
        return document->expected || is_broken_json(document) ? refuse(document, err)
                                                              : pass_over(reading, document);
    if (!formats->states)
        formats->states = arena_alloc(&reading->scratch, COUNT_OF(table) * sizeof(void *));
    if (!formats->states[index])
        formats->states[index] = arena_alloc(&reading->scratch, table[index]->state_size + 1);

    reading_enter(reading, document->path);
    reading->file_count++;
    if (duplicate_line)
        reading_warn(reading, duplicate_line, "a key is repeated; its last value is used");
    if (reading_charge(reading, document->text.length, 0, err) < 0)
        return -1;
    return table[index]->read(reading, document, formats->states[index], err);
}

void formats_finish(struct formats *formats, struct reading *reading)
{
    struct buffer names = {0};

    for (size_t i = 0; formats->states && i < COUNT_OF(table); i++) {
        if (!formats->states[i])
            continue;
        if (table[i]->finish)
            table[i]->finish(reading, formats->states[i]);
        buffer_printf(&names, "%s%s", names.length ? ", " : "", table[i]->name);
    }
    reading->catalog->format = catalog_text(reading->catalog, buffer_text(&names));
    buffer_free(&names);
}
