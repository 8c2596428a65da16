/* Reads the counts of `perf stat -I` into staging. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"
#include "importer/staging/staging.h"

enum {
    MAX_REPEATS = 1000 /* of one event in an interval */
};

struct perf_reader {
    struct import_job *job;
    struct staging staging;
    int64_t *seen_ns; /* for each slot, the time of its last count */
    size_t seen_count;
    int64_t foreign_line, foreign_count;
};

/* perf writes local time, with no zone. */
static void read_start(struct perf_reader *reader, const char *text)
{
    struct tm local = {.tm_isdst = -1};

    if (!reader->staging.started_ns && strptime(text, "# started on %a %b %d %T %Y", &local)) {
        int64_t seconds = mktime(&local);
        if (seconds > 0 && seconds < CAPTURE_MAX_TIME_NS / NS_PER_S * 2)
            reader->staging.started_ns = seconds * NS_PER_S;
    }
}

/* An event that perf counted twice, as it does in two groups, becomes NAME and NAME#2. */
static int find_slot(struct perf_reader *reader, const struct perf_line *line, struct error *err)
{
    struct series_table *table = &reader->staging.series;
    char repeat[PERF_LINE_TEXT_SIZE + 16];
    const char *counter = line->event;

    for (int n = 2; n <= MAX_REPEATS + 1; n++) {
        int slot = series_table_find(table, counter, line->cpu, line->device);
        if (slot < 0) {
            struct series series = {
                .counter = counter, .cpu = line->cpu, .device = line->device, .unit = line->unit};
            *ARRAY_PUSH(reader->seen_ns, reader->seen_count) = line->t_ns;
            return series_table_add(table, &series, err);
        }
        if (!text_equal(table->items[slot].unit, line->unit))
            return error_set(err, ERROR_INPUT, "the unit of %s changes", counter);
        if (reader->seen_ns[slot] != line->t_ns) {
            reader->seen_ns[slot] = line->t_ns;
            return slot;
        }
        snprintf(repeat, sizeof(repeat), "%s#%d", line->event, n);
        counter = repeat;
    }
    return error_set(err, ERROR_LIMIT, "%s comes more than %d times in one interval", line->event,
                     MAX_REPEATS);
}

static int add_count(struct perf_reader *reader, const struct perf_line *line, int64_t number,
                     struct error *err)
{
    if (line->t_ns < reader->staging.last_ns)
        return job_error(reader->job, number, err,
                         "the time goes back, so a second run begins here; import each run "
                         "from a file of its own");
    int slot = find_slot(reader, line, err);
    if (slot < 0)
        return job_locate(reader->job, number, err);
    struct staged_row row = {.t_ns = line->t_ns,
                             .dt_ns = ROW_NO_DT,
                             .sample = line->sample,
                             .line = number,
                             .slot = (uint32_t)slot};
    return staging_add(&reader->staging, &row, err);
}

/* Whether a last line stops inside its percentage, which would still read as a number. */
static bool is_cut_short(const char *text)
{
    const char *end = text + strlen(text);
    const char *digits = end;

    while (digits > text && text_is_digit(digits[-1]))
        digits--;
    if (digits == end)
        return digits > text && digits[-1] == '.';
    return end - digits != 2 || digits == text || digits[-1] != '.';
}

static int read_line(struct perf_reader *reader, const struct text_input *input, struct error *err)
{
    struct perf_line line;
    enum perf_line_kind kind = perf_line_parse(input->line, &line);

    if (input->unterminated &&
        (kind == PERF_LINE_BROKEN || (kind == PERF_LINE_COUNT && is_cut_short(input->line))))
        return job_warn(reader->job, input->number, err,
                        "the last line is cut short, and is left out");
    switch (kind) {
    case PERF_LINE_COUNT:
        return add_count(reader, &line, input->number, err);
    case PERF_LINE_BROKEN:
        return job_error(reader->job, input->number, err,
                         "this is not a count as `perf stat -I` writes one; run perf with "
                         "LC_ALL=C and -o FILE, and without --metric-only");
    case PERF_LINE_FOREIGN:
        if (reader->foreign_count++ == 0)
            reader->foreign_line = input->number;
        break;
    case PERF_LINE_EXTRA:
        read_start(reader, input->line);
        break;
    }
    return 0;
}

static int read_file(struct perf_reader *reader, struct text_input *input, struct error *err)
{
    int rc = 0;

    text_input_rewind(input);
    while ((rc = text_input_next(input, err)) > 0)
        if (read_line(reader, input, err) < 0)
            return -1;
    if (rc < 0)
        return -1;
    if (reader->staging.rows == 0)
        return job_error(reader->job, 0, err,
                         "this output of perf has no intervals that can be read; run perf stat "
                         "with -I, and with -x, or -j");
    if (reader->foreign_count > 0 &&
        job_warn(reader->job, reader->foreign_line, err,
                 "lines that are not perf's counts (%" PRId64 " in all) are left out",
                 reader->foreign_count) < 0)
        return -1;
    return staging_store(&reader->staging, "perf-stat", input->written_ns, err);
}

static int perf_stat_import(struct import_job *job, struct text_input *input, struct error *err)
{
    struct perf_reader reader = {.job = job};

    staging_init(&reader.staging, job);
    reader.staging.one_clock = true;
    int rc = read_file(&reader, input, err);
    staging_free(&reader.staging);
    free(reader.seen_ns);
    return rc;
}

static bool has_banner(const char *line)
{
    return text_starts_with(line, "# started on ") || strstr(line, "\"counter-value\"") ||
           strstr(line, "Performance counter stats") ||
           (*line == '#' && strstr(line, "counts unit events"));
}

static enum resemblance recognise(const char *text)
{
    struct perf_line line;

    if (perf_line_parse(text, &line) == PERF_LINE_COUNT)
        return RESEMBLES_SURELY;
    return has_banner(text) ? RESEMBLES_CLOSELY : RESEMBLES_NOT;
}

const struct capture_format perf_stat_format = {
    .name = "perf-stat", .recognise = recognise, .read = perf_stat_import};
