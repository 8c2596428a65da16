/* `pmudb import`: a catalogue or a capture, from files. */
#include <stdio.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "importer/import/import.h"

static const struct option_spec options[] = {
    {"name", 0, "NAME", "the catalogue's or capture's name (default: the first path's)"},
    LABEL_OPTION,
    {"strict", 0, NULL, "fail on any warning"},
    {"decimal", 0, "MARK", "point or comma, for a CSV file whose numbers could be either"},
    {"date-order", 0, "ORDER", "dmy or mdy, for a CSV file whose dates could be either"},
    {"encoding", 0, "NAME", "of a capture file that is neither UTF-8 nor UTF-16, as in latin1"},
    {0},
};

static void add_count(struct buffer *line, const json_t *object, const char *key, const char *one,
                      const char *many)
{
    json_int_t count = json_get_integer(object, key);

    if (count)
        buffer_printf(line, "%s%lld %s", line->length ? ", " : "", count, count == 1 ? one : many);
}

static void print_catalog(const json_t *summary)
{
    const json_t *counts = json_object_get(summary, "counts");
    struct buffer line = {0};

    add_count(&line, counts, "cpuids", "cpuid", "cpuids");
    add_count(&line, counts, "uncore_pmus", "uncore PMU", "uncore PMUs");
    add_count(&line, counts, "events", "event", "events");
    add_count(&line, counts, "options", "option", "options");
    add_count(&line, counts, "configuration_entries", "configuration entry",
              "configuration entries");
    add_count(&line, counts, "metrics", "metric", "metrics");
    add_count(&line, counts, "unsupported_metrics", "of them unsupported", "of them unsupported");
    terminal_line(stdout, "Imported catalogue '%s': %s", json_get_text(summary, "name"),
                  line.length ? line.data : "empty");
    buffer_free(&line);
}

static void print_captures(const json_t *summary)
{
    const json_t *capture;
    size_t i;

    json_array_foreach(json_object_get(summary, "captures"), i, capture) {
        char duration[TIMESTAMP_TEXT_MAX];
        struct buffer line = {0};

        duration_format(duration, json_get_integer(capture, "duration_ns"));
        buffer_add_text(&line, json_get_text(capture, "status"));
        add_count(&line, capture, "series_count", "series", "series");
        add_count(&line, capture, "ticks", "tick", "ticks");
        terminal_line(stdout, "Capture %lld '%s': %s, %s", json_get_integer(capture, "id"),
                      json_get_text(capture, "name"), line.data, duration);
        buffer_free(&line);
    }
}

static int import_capture(struct invocation *call, struct error *err)
{
    struct store *store = database_open(call, DATABASE_CREATE, err);
    json_t *summary =
        store ? capture_import(store, call->args[0], &call->options, &terminal_reporter, err)
              : NULL;

    store_close(store);
    return output_answer(call->json, summary, print_captures);
}

static int import_catalog(struct invocation *call, struct error *err)
{
    const struct catalog_import_options settings = {
        .paths = (const char *const *)call->args,
        .path_count = (size_t)call->n_args,
        .name = params_get(&call->options, "name"),
        .strict = params_get(&call->options, "strict") != NULL,
        .reporter = &terminal_reporter,
    };
    /* Read first, so that bad input creates no database and holds up no recorder. */
    struct reading *reading = catalog_import_read(&settings, err);
    struct store *store = reading ? database_open(call, DATABASE_CREATE, err) : NULL;
    json_t *summary = store ? catalog_import_save(reading, store, err) : NULL;

    store_close(store);
    reading_free(reading);
    return output_answer(call->json, summary, print_catalog);
}

static int run(struct invocation *call, struct error *err)
{
    static const char *const for_captures[] = {"decimal", "date-order", "encoding"};

    for (int i = 0; i < call->n_args; i++) {
        if (!capture_import_recognises(call->args[i]))
            continue;
        if (call->n_args > 1)
            return error_set(err, ERROR_USAGE, "%s holds a capture; import it on its own",
                             call->args[i]);
        return import_capture(call, err);
    }
    /* One of these says that the file is a capture, even if its first bytes do not. */
    for (size_t i = 0; i < COUNT_OF(for_captures); i++) {
        if (!params_get(&call->options, for_captures[i]))
            continue;
        if (call->n_args > 1)
            return error_set(err, ERROR_USAGE, "--%s is for one capture file", for_captures[i]);
        return import_capture(call, err);
    }
    if (params_get(&call->options, "label"))
        return error_set(err, ERROR_USAGE, "--label is for a capture, and %s holds none",
                         call->args[0]);
    return import_catalog(call, err);
}

const struct command cmd_import = {
    .name = "import",
    .group = GROUP_DATABASE,
    .summary = "Load files or folders as one catalogue, or one capture",
    .usage = "[--name NAME] [--strict] PATH...",
    .details = "The format is recognised from the content. Catalogues: gator's XML, Arm's PMU data "
               "and telemetry specifications, Intel's perfmon and Linux's pmu-events. Captures: "
               "CSV, the output of `perf stat` or `perf script`, folded stacks, "
               "and another pmudb database; `-` reads one from "
               "standard input.\n\n"
               "An import is all or nothing. A catalogue replaces one of the same name.",
    .examples = "pmudb import --name gator ~/src/gator\n"
                "pmudb import ~/src/linux/tools/perf/pmu-events\n"
                "perf stat -o perf.txt -- make && pmudb import perf.txt\n"
                "pmudb import board.db",
    .options = options,
    .min_args = 1,
    .max_args = ARGS_UNLIMITED,
    .prints_json = true,
    .run = run,
};
