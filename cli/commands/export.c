/* `pmudb export`: a capture as a file, or a catalogue as a folder. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/export/export.h"
#include "capture/select/select.h"
#include "catalog/export/export.h"
#include "catalog/model/model.h"
#include "catalog/storage/storage.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"

static const struct option_spec options[] = {
    {"all", 0, NULL, "every run of the name: in one SQLite file, or else each in the folder -o"},
    {"format", 0, "FORMAT",
     "csv, json, openmetrics, sqlite, folded or pprof (default: by the extension, else csv)"},
    {"output", 'o', "PATH", "a capture's file (default: standard output), or a catalogue's folder"},
    {"event", 'e', "NAME", "for folded and pprof, which sampled event; the rest select its hits"},
    RANGE_OPTIONS,
    TASK_OPTIONS,
    {"cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8"},
    {0},
};

static const char *implied_format(const char *output)
{
    static const struct {
        const char *suffix, *format;
    } formats[] = {
        {".json", "json"},     {".om", "openmetrics"}, {".openmetrics", "openmetrics"},
        {".db", "sqlite"},     {".sqlite", "sqlite"},  {".sqlite3", "sqlite"},
        {".folded", "folded"}, {".pprof", "pprof"},
    };
    const char *suffix = output ? strrchr(output, '.') : NULL;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equal_nocase(suffix, formats[i].suffix))
            return formats[i].format;
    return text_equal_nocase(suffix, ".csv") ? "csv" : NULL;
}

/* As ID.EXTENSION, since a name may hold anything. */
static int export_into(struct store *store, struct invocation *call, int64_t id, const char *folder,
                       struct error *err)
{
    char number[NUMBER_TEXT_MAX];

    number_format_int(number, id);
    params_set(&call->options, "capture", number);

    struct stream *stream = capture_export_open(store, &call->options, err);

    if (!stream)
        return -1;

    char *path = xasprintf("%s/%s%s", folder, number, strrchr(stream->filename, '.'));
    int rc = folder_make(folder, err) < 0 ? -1 : output_check_path(call->db, path, err);

    if (rc == 0)
        rc = output_stream(stream, path, err);
    else
        stream_close(stream);
    free(path);
    return rc;
}

static int export_each(struct store *store, struct invocation *call, const struct capture_ids *runs,
                       const char *folder, struct error *err)
{
    if (!folder || text_equal(folder, "-") || implied_format(folder))
        return error_set(err, ERROR_USAGE,
                         "--all writes an SQLite file (-o runs.db), or else a file for each run "
                         "(-o FOLDER)");
    params_set(&call->options, "all", NULL);
    for (size_t i = 0; i < runs->count; i++)
        if (export_into(store, call, runs->ids[i], folder, err) < 0)
            return -1;
    terminal_note("wrote %zu file%s to %s", runs->count, runs->count == 1 ? "" : "s", folder);
    return 0;
}

static int export_runs(struct store *store, struct invocation *call, const char *output,
                       struct error *err)
{
    bool all = params_get(&call->options, "all");
    struct capture_ids runs;
    int rc = capture_resolve_all(store, call->args[1], &runs, err);

    if (rc == 0 && all && !text_equal_nocase(params_get(&call->options, "format"), "sqlite"))
        rc = export_each(store, call, &runs, output, err);
    else if (rc == 0)
        rc = output_stream(capture_export_open(store, &call->options, err), output, err);
    if (rc == 0 && !all && runs.count > 1)
        terminal_note("that is the newest of %zu runs; --all exports them all", runs.count);
    free(runs.ids);
    return rc;
}

static int export_capture(struct invocation *call, const char *output, struct error *err)
{
    if (output_settle_format(&call->options, call->json, err) < 0 ||
        output_check_path(call->db, output, err) < 0)
        return -1;
    if (!params_get(&call->options, "format"))
        params_set(&call->options, "format",
                   implied_format(output) ? implied_format(output) : "csv");
    params_set(&call->options, "capture", call->args[1]);
    if (!output && isatty(STDOUT_FILENO) &&
        text_equal_nocase(params_get(&call->options, "format"), "pprof"))
        return error_set(err, ERROR_USAGE, "a pprof file is not for the terminal: give -o FILE");
    if (!output && isatty(STDOUT_FILENO) &&
        text_equal_nocase(params_get(&call->options, "format"), "sqlite"))
        return error_set(err, ERROR_USAGE, "an SQLite file is not for the terminal: give -o FILE");

    struct store *store = database_open(call, DATABASE_READ, err);
    int rc = store ? export_runs(store, call, output, err) : -1;
    store_close(store);
    return rc;
}

static void print_files(const json_t *summary)
{
    size_t count = json_array_size(json_object_get(summary, "files"));

    terminal_note("wrote %zu file%s to %s", count, count == 1 ? "" : "s",
                  json_get_text(summary, "folder"));
}

static int export_catalog(struct invocation *call, const char *folder, struct error *err)
{
    struct catalog *catalog = NULL;

    if (!folder)
        return error_set(err, ERROR_USAGE, "a catalogue is several files: give -o FOLDER");
    if (params_get(&call->options, "all"))
        return error_set(err, ERROR_USAGE, "--all is for captures");
    if (params_get(&call->options, "format"))
        return error_set(err, ERROR_USAGE, "--format is for captures; a catalogue is gator XML");
    struct store *store = database_open(call, DATABASE_LOOK_UP, err);
    if (store && store_begin_read(store, err) == 0) {
        catalog = catalog_load(store, call->args[1], err);
        store_end_read(store);
    }
    store_close(store);
    json_t *summary = catalog ? gator_export(catalog, folder, err) : NULL;
    catalog_free(catalog);
    return output_answer(call->json, summary, print_files);
}

static int run(struct invocation *call, struct error *err)
{
    const char *output = params_get(&call->options, "output");
    enum subject subject;

    if (subject_parse(call->args[0], &subject, err) < 0)
        return -1;
    return subject == SUBJECT_CAPTURE ? export_capture(call, output, err)
                                      : export_catalog(call, output, err);
}

const struct command cmd_export = {
    .name = "export",
    .group = GROUP_DATABASE,
    .summary = "Write out a capture, or a catalogue as gator XML",
    .usage = "capture CAPTURE [--format FORMAT] [-o FILE]\ncatalog NAME -o FOLDER",
    .details = "`pmudb import` reads the CSV, the SQLite file, folded stacks and the XML back.",
    .examples = "pmudb export capture latest -o run.csv\n"
                "pmudb export capture build --all -o build.db\n"
                "pmudb export catalog builtin -o xml",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
