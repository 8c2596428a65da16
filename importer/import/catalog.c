/* Files and folders in, one catalogue out. docs/catalogue-formats.md describes what is read. */
#include <libgen.h>
#include <string.h>

#include "catalog/change/change.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/import/internal.h"

/* The caller frees it. */
static char *default_name(const char *path)
{
    char *copy = xstrdup(path);
    const char *base = basename(copy);
    char *real = text_equal(base, ".") || text_equal(base, "..") ? realpath(path, NULL) : NULL;

    if (real)
        base = basename(real);

    char *name = text_repair(base, strlen(base));

    free(real);
    free(copy);
    return name;
}

static int check_name(const char *name, struct error *err)
{
    if (text_equal(name, CATALOG_BUILTIN))
        return error_set(err, ERROR_INPUT,
                         "\"%s\" is the built-in catalogue; choose another name with --name", name);
    return catalog_check_name(name, err);
}

static bool is_empty(const struct catalog *catalog)
{
    return catalog->pmus.count + catalog->counter_sets.count + catalog->categories.count +
               catalog->configurations.count + catalog->metrics.count + catalog->elements.count ==
           0;
}

static int read_all(struct reading *reading, const struct catalog_import_options *options,
                    struct error *err)
{
    struct buffer source = {0};

    if (check_name(reading->catalog->name, err) < 0 ||
        walk_paths(reading, options->paths, options->path_count, err) < 0)
        return -1;
    /* Saving nothing would silently replace a catalogue of the same name. */
    if (is_empty(reading->catalog))
        return error_set(err, ERROR_INPUT, "%s: no catalogue records found", options->paths[0]);
    if (reading->warning_count > READING_MAX_WARNINGS)
        reporter_warn(options->reporter, "and %zu more warnings",
                      reading->warning_count - READING_MAX_WARNINGS);
    if (options->strict && reading->warning_count > 0)
        return error_set(err, ERROR_INPUT, "%s (--strict makes warnings fatal; %zu in all)",
                         json_string_value(json_array_get(reading->warnings, 0)),
                         reading->warning_count);

    for (size_t i = 0; i < options->path_count; i++) {
        reading_enter(reading, options->paths[i]);
        buffer_printf(&source, "%s%s", i ? ", " : "", reading->file);
    }
    reading->catalog->source = catalog_text(reading->catalog, source.data);
    buffer_free(&source);
    return 0;
}

struct reading *catalog_import_read(const struct catalog_import_options *options, struct error *err)
{
    char *name = options->name ? xstrdup(options->name) : default_name(options->paths[0]);
    struct reading *reading = reading_new(name, options->reporter);

    free(name);
    if (read_all(reading, options, err) == 0)
        return reading;
    reading_free(reading);
    return NULL;
}

static json_t *counts_json(const struct catalog *catalog)
{
    struct catalog_counts counts = catalog_count(catalog);
    json_int_t unsupported = 0;

    for (size_t i = 0; i < catalog->metrics.count; i++)
        unsupported += catalog->metrics.items[i]->unsupported != NULL;
    return json_pack("{sI sI sI sI sI sI sI}", "cpuids", (json_int_t)counts.cpuids, "uncore_pmus",
                     (json_int_t)counts.uncore_pmus, "events", (json_int_t)counts.events, "options",
                     (json_int_t)counts.options, "configuration_entries",
                     (json_int_t)counts.configuration_entries, "metrics",
                     (json_int_t)counts.metrics, "unsupported_metrics", unsupported);
}

json_t *catalog_import_save(const struct reading *reading, struct store *store, struct error *err)
{
    const struct catalog *catalog = reading->catalog;

    if (catalog_save(store, catalog, err) < 0)
        return NULL;
    return json_pack("{so so sI so sI sO}", "name", json_text(catalog->name), "format",
                     json_text(catalog->format), "files", (json_int_t)reading->file_count, "counts",
                     counts_json(catalog), "warning_count", (json_int_t)reading->warning_count,
                     "warnings", reading->warnings);
}
