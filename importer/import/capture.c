/* Captures in: the capture CSV, `perf stat -I` output and other pmudb databases. */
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
#include "importer/import/internal.h"
#include "importer/perf_stat/perf_stat.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

static const struct capture_format *const formats[] = {&csv_format, &perf_stat_format,
                                                       &database_format};

/* Every text format shows itself in ASCII, so a file is recognised without knowing its encoding. */
static void keep_ascii(char *head, size_t size)
{
    char *out = head;

    for (size_t i = 0; i < size; i++)
        if (head[i] && !(head[i] & 0x80))
            *out++ = head[i];
    *out = '\0';
}

static const struct capture_format *recognise_text(char *head)
{
    const struct capture_format *format = NULL;
    enum resemblance best = RESEMBLES_NOT;
    char *state = NULL;
    char *line = strtok_r(head, "\r\n", &state);

    for (int n = 0; line && n < READER_MAX_PREAMBLE; n++, line = strtok_r(NULL, "\r\n", &state)) {
        for (size_t i = 0; i < COUNT_OF(formats) && best != RESEMBLES_SURELY; i++) {
            enum resemblance found =
                formats[i]->recognise ? formats[i]->recognise(line) : RESEMBLES_NOT;

            if (found > best) {
                best = found;
                format = formats[i];
            }
        }
    }
    return format;
}

const struct capture_format *capture_sniff(int fd)
{
    char *head = xcalloc(TEXT_MAX_LINE + 1, 1);
    ssize_t size = pread(fd, head, TEXT_MAX_LINE, 0);
    const struct capture_format *format = NULL;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equal(head, formats[i]->magic))
            format = formats[i];
    if (!format && size > 0) {
        keep_ascii(head, (size_t)size);
        if (*text_skip_spaces(head) != '<')
            format = recognise_text(head);
    }
    free(head);
    return format;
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
    bool recognised = capture_sniff(fd) != NULL;
    close(fd);
    return recognised;
}

/* The file's name less its extension, made into a valid name if it is none. To be freed. */
static char *default_name(const char *path)
{
    struct error ignored;

    if (is_standard_input(path) || text_starts_with(path, "/dev/fd/"))
        return xstrdup("stdin");
    const char *base = basename(path);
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
        return job_error(job, 1, err,
                         "%s: not a CSV file with the header time,counter,cpu,value, output of "
                         "`perf stat -I` with -x or -j, or a pmudb database",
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
    *format = rc < 0 ? NULL : capture_sniff(input.fd);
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
    int rc = read_params(&job, params, err);

    if (rc == 0)
        rc = read_path(&job, path, params_get(params, "encoding"), &format, err);
    reporter_progress(reporter, NULL, 0, 0);
    if (rc < 0 || !format) {
        json_decref(job.captures);
        return NULL;
    }
    return json_pack("{ss so si}", "format", format->name, "captures", job.captures, "warnings",
                     job.warnings);
}
