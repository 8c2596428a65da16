/* Captures in: the capture CSV, perf's output, folded stacks and other pmudb databases. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/model/model.h"
#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/csv/csv.h"
#include "importer/database/database.h"
#include "importer/foreign/foreign.h"
#include "importer/import/internal.h"
#include "importer/perf_stat/perf_stat.h"
#include "importer/stacks/stacks.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

static const struct capture_format *const formats[] = {&csv_format,     &perf_stat_format,
                                                       &foreign_format, &perf_script_format,
                                                       &folded_format,  &database_format};

/* perf's counts may follow any amount of a command's output, so a file's end is looked at too. */
enum {
    SNIFF_BYTES = 4 * TEXT_MAX_LINE
};

/* Every text format shows itself in ASCII, so a file is recognised without knowing its encoding. */
static void keep_ascii(char *head, size_t size)
{
    char *out = head;

    for (size_t i = 0; i < size; i++)
        if (head[i] && !(head[i] & 0x80))
            *out++ = head[i];
    *out = '\0';
}

/* In the first `doubtful` lines a near miss counts too. */
static const struct capture_format *recognise_text(char *text, int doubtful, enum resemblance *best)
{
    const struct capture_format *format = NULL;
    char *state = NULL;

    for (char *line = strtok_r(text, "\r\n", &state); line && *best != RESEMBLES_SURELY;
         line = strtok_r(NULL, "\r\n", &state), doubtful--) {
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            enum resemblance found =
                formats[i]->recognise ? formats[i]->recognise(line) : RESEMBLES_NOT;

            if (found > *best && (doubtful > 0 || found == RESEMBLES_SURELY)) {
                *best = found;
                format = formats[i];
            }
        }
    }
    return format;
}

static const struct capture_format *sniff_text(int fd, char *bytes, size_t size)
{
    enum resemblance best = RESEMBLES_NOT;
    struct stat status;

    keep_ascii(bytes, size);
    if (*text_skip_spaces(bytes) == '<' && !text_starts_with(text_skip_spaces(bytes), "<not "))
        return NULL;

    const struct capture_format *format = recognise_text(bytes, READER_MAX_PREAMBLE, &best);
    if (best == RESEMBLES_SURELY || fstat(fd, &status) < 0 || status.st_size <= SNIFF_BYTES ||
        pread(fd, bytes, SNIFF_BYTES, status.st_size - SNIFF_BYTES) != SNIFF_BYTES)
        return format;
    keep_ascii(bytes, SNIFF_BYTES);

    const struct capture_format *late = recognise_text(bytes + strcspn(bytes, "\r\n"), 0, &best);
    return late ? late : format;
}

const struct capture_format *capture_sniff(int fd)
{
    char *head = xcalloc(SNIFF_BYTES + 1, 1);
    ssize_t size = pread(fd, head, SNIFF_BYTES, 0);
    const struct capture_format *format = foreign_is_binary(head) ? &foreign_format : NULL;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equal(head, formats[i]->magic))
            format = formats[i];
    if (!format && size > 0)
        format = sniff_text(fd, head, (size_t)size);
    free(head);
    return format;
}

/* Stacks of one frame each look like any list of words and numbers, so their name must tell. */
static const struct capture_format *recognise_file(int fd, const char *path)
{
    const struct capture_format *format = capture_sniff(fd);

    return !format && text_equal_nocase(strrchr(path, '.'), ".folded") ? &folded_format : format;
}

static bool is_standard_input(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdin");
}

bool capture_import_recognises(const char *path)
{
    struct stat status;

    if (text_equal(path, "-"))
        return true;
    if (stat(path, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool recognised = recognise_file(fd, path) != NULL;
    close(fd);
    return recognised;
}

/* The file's name less its extension, made into a valid name if it is none. To be freed. */
static char *default_name(const char *path)
{
    struct error ignored;

    if (is_standard_input(path) || text_starts_with(path, "/dev/fd/"))
        return xstrdup("stdin");
    const char *base = path_base(path);
    const char *dot = strrchr(base, '.');
    char *stem = text_repair(base, dot && dot != base ? (size_t)(dot - base) : strlen(base));
    if (capture_check_name(stem, &ignored) == 0)
        return stem;
    char *name = xasprintf("capture-%s", stem);
    free(stem);
    return name;
}

static int read_params(struct import_job *job, const struct params *params, struct error *err)
{
    static const char *const marks[] = {"point", "comma", NULL};
    static const char *const orders[] = {"dmy", "mdy", NULL};
    int mark = -1;
    int order = -1;

    job->name = params_get(params, "name");
    if (params_bool(params, "strict", &job->strict, err) < 0 ||
        params_choice(params, "decimal", marks, &mark, err) < 0 ||
        params_choice(params, "date-order", orders, &order, err) < 0)
        return -1;
    job->decimal = (enum decimal_mark)(DECIMAL_POINT + mark);
    job->date_order = (enum date_order)(DATE_DAY_FIRST + order);
    return job->name ? capture_check_name(job->name, err) : 0;
}

/* Opening the database as a plain file, and closing it, would drop SQLite's locks. */
static bool is_own_database(const struct store *store, const char *path)
{
    return store_path(store) &&
           file_is_same(store_path(store), is_standard_input(path) ? "/dev/stdin" : path);
}

static int read_text(struct import_job *job, struct text_input *input,
                     const struct capture_format *format, const char *path, struct error *err)
{
    if (!format)
        return job_error(job, 1, err, "%s: " CAPTURE_FORMATS,
                         input->size ? "unknown format" : "it is empty");
    char *name = default_name(path);
    if (!job->name)
        job->name = name;
    int rc = format->read(job, input, err);
    job->name = NULL;
    free(name);
    return rc;
}

static int read_path(struct import_job *job, const char *path, const char *encoding,
                     const struct capture_format **format, struct error *err)
{
    struct text_input input;
    struct stat status;

    if (is_own_database(job->store, path))
        return job_error(job, 0, err, "this is the database that it would be imported into");
    int fd = is_standard_input(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open %s", job->path);
    int rc = text_input_open(&input, job, fd, encoding, err);
    *format = rc < 0 ? NULL : recognise_file(input.fd, path);
    bool is_binary = *format && (*format)->magic;
    if (rc == 0 && !is_binary)
        rc = read_text(job, &input, *format, path, err);
    text_input_close(&input);

    if (!is_binary)
        return rc;
    if (is_standard_input(path) || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return job_error(job, 0, err, "a database must be named by its file, not piped");
    return (*format)->read(job, NULL, err);
}

json_t *capture_import(struct store *store, const char *path, const struct params *params,
                       const struct reporter *reporter, struct error *err)
{
    struct import_job job = {.store = store,
                             .path = is_standard_input(path) ? "stdin" : path,
                             .reporter = reporter,
                             .captures = json_array()};
    const struct capture_format *format = NULL;
    struct arena arena = {0};
    int rc =
        read_params(&job, params, err) < 0 ? -1 : labels_parse(params, &arena, &job.labels, err);

    if (rc == 0)
        rc = read_path(&job, path, params_get(params, "encoding"), &format, err);
    reporter_progress(reporter, NULL, 0, 0);
    arena_free(&arena);
    if (rc < 0 || !format) {
        json_decref(job.captures);
        return NULL;
    }
    return json_pack("{ss so si}", "format", format->name, "captures", job.captures, "warnings",
                     job.warnings);
}
