#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/export.h"
#include "catalog/model.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/subject.h"
#include "cli/terminal.h"
#include "common/json.h"
#include "common/text.h"
#include "importer/gator/export.h"

static const struct option_spec options[] = {
    {"format", 0, "FORMAT",
     "csv, json, openmetrics or sqlite (default: by the file's extension, else csv)"},
    {"output", 'o', "PATH", "a capture's file (default: standard output), or a catalogue's folder"},
    {0},
};

static const char *implied_format(const struct invocation *call, const char *output)
{
    static const struct {
        const char *suffix, *format;
    } formats[] = {
        {".json", "json"},     {".om", "openmetrics"}, {".db", "sqlite"},
        {".sqlite", "sqlite"}, {".sqlite3", "sqlite"},
    };

    for (size_t i = 0; output && i < COUNT_OF(formats); i++)
        if (text_ends_with(output, formats[i].suffix))
            return formats[i].format;
    return call->json ? "json" : "csv";
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* SQLite would replay another database's log into the new file. */
static bool has_database_log(const char *path)
{
    char *log = xasprintf("%s-wal", path);
    bool found = access(log, F_OK) == 0;

    free(log);
    return found;
}

static int export_capture(struct invocation *call, const char *output, struct error *err)
{
    if (!params_get(&call->options, "format"))
        params_set(&call->options, "format", implied_format(call, output));
    params_set(&call->options, "capture", call->args[1]);
    if (output && same_file(output, call->db))
        return error_set(err, ERROR_USAGE, "%s is the database itself", output);
    if (output && has_database_log(output))
        return error_set(err, ERROR_FAILED,
                         "%s is a database that may be in use, since %s-wal exists; remove both, "
                         "or choose another name",
                         output, output);
    if (!output && isatty(STDOUT_FILENO) &&
        text_equal_nocase(params_get(&call->options, "format"), "sqlite"))
        return error_set(err, ERROR_USAGE, "an SQLite file is not for the terminal: give -o FILE");

    struct store *store = database_open(call, DATABASE_READ, err);
    int rc =
        store ? output_stream(capture_export_open(store, &call->options, err), output, err) : -1;
    store_close(store);
    return rc;
}

static void print_files(const json_t *summary)
{
    size_t count = json_array_size(json_object_get(summary, "files"));

    terminal_note("Wrote %zu file%s to %s.", count, count == 1 ? "" : "s",
                  json_get_text(summary, "folder"));
}

static int export_catalog(struct invocation *call, const char *folder, struct error *err)
{
    struct catalog *catalog = NULL;

    if (!folder)
        return error_set(err, ERROR_USAGE, "a catalogue is several files: give -o FOLDER");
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
    return output_answer(call, summary, print_files);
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
    .details = "`pmudb import` reads the CSV, the SQLite file and the XML back.",
    .examples = "pmudb export capture latest -o run.csv\n"
                "pmudb export capture build --format sqlite -o build.db\n"
                "pmudb export catalog builtin -o xml",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
