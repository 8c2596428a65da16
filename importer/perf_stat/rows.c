/* Follows perf stat's output line by line: where its runs begin, and which lines are counts. */
#include <inttypes.h>
#include <string.h>

#include "capture/metrics/metrics.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

enum {
    MAX_PREFIX = 127
};

struct perf_reader {
    struct import_job *job;
    struct text_input *input;
    struct perf_runs runs;
    struct perf_line line;
    enum perf_section section;
    char prefix[MAX_PREFIX + 1]; /* what stood before the banner, such as a log's time */
    struct sample *open;         /* of the count that the next line may go on with, or NULL */
    enum decimal_mark mark;      /* that the run has shown, at mark_line */
    int64_t mark_line;
    int64_t foreign_line, foreign_count, rounded_line;
};

/* Whether a last line stops inside its percentage, which would still read as a number. */
static bool ends_inside_number(const char *text)
{
    const char *end = text + strlen(text);
    const char *digits = end;

    while (digits > text && text_is_digit(digits[-1]))
        digits--;
    if (digits == end)
        return digits > text && digits[-1] == '.';
    return end - digits != 2 || digits == text || digits[-1] != '.';
}

/* Plain text may stop inside an event's name, or inside the brackets of its percentage. */
static bool is_cut_short(const struct perf_reader *reader)
{
    const struct perf_count *count = &reader->line.count;
    const char *text = reader->input->line, *bracket = strrchr(text, '(');

    if (!reader->line.is_plain)
        return ends_inside_number(text);
    if (bracket)
        return !strchr(bracket, ')');
    return !strchr(text, '#') && series_table_find(&reader->runs.run.staging.series, count->event,
                                                   count->cpu, count->device) < 0;
}

/* A number's last group shows what its marks mean, unless somebody has rewritten the numbers. */
static int check_mark(struct perf_reader *reader, struct error *err)
{
    enum decimal_mark mark = reader->line.mark;
    int64_t number = reader->input->number;

    if (mark && reader->job->decimal && mark != reader->job->decimal)
        return job_error(reader->job, number, err, "its numbers contradict --decimal");
    if (mark && reader->mark && mark != reader->mark)
        return job_error(reader->job, number, err,
                         "the file shows both decimal conventions, here and on line %" PRId64
                         ", so a point or comma may mark a fraction or thousands; import it as "
                         "perf wrote it",
                         reader->mark_line);
    if (mark) {
        reader->mark = mark;
        reader->mark_line = number;
    }
    return 0;
}

static int end_run(struct perf_reader *reader, struct error *err)
{
    const struct perf_run *run = &reader->runs.run;

    if (reader->section == PERF_SECTION_TOTALS && run->total_count > 0 &&
        job_warn(reader->job, run->totals[run->total_count - 1].line, err,
                 "the totals end without their elapsed time, so some may be missing") < 0)
        return -1;
    reader->section = PERF_SECTION_NONE;
    reader->mark = DECIMAL_UNKNOWN;
    return perf_runs_end(&reader->runs, err);
}

/* "... for './demo' (5 runs):", "for 'system wide':", "for 'CPU(s) 0-3':", "for process id '7':" */
static void read_subject(struct perf_run *run, const char *banner)
{
    const char *first = strchr(strstr(banner, PERF_BANNER), '\''), *last = strrchr(banner, '\'');

    if (!first || first == last || last - first > CAPTURE_MAX_TEXT)
        return;

    const char *subject = arena_strndup(&run->texts, first + 1, (size_t)(last - first - 1));
    char *scope = NULL;
    if (text_equal(subject, "system wide"))
        scope = capture_scope_format(CAPTURE_SCOPE_MACHINE, NULL);
    else if (text_starts_with(subject, "CPU(s) "))
        scope = capture_scope_format(CAPTURE_SCOPE_CPUS, subject + strlen("CPU(s) "));
    else if (strstr(banner, "stats for process id '"))
        scope = capture_scope_format(CAPTURE_SCOPE_PROCESS, subject);
    else if (strstr(banner, "stats for '"))
        run->command = subject;
    run->scope = arena_strdup(&run->texts, scope);
    free(scope);
}

static void read_prefix(struct perf_reader *reader)
{
    const char *text = reader->input->line;
    size_t length = (size_t)(strstr(text, PERF_BANNER) - text);

    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    *(char *)mempcpy(reader->prefix, text, length <= MAX_PREFIX ? length : 0) = '\0';
}

/* The line less the banner's prefix, whose digits may differ. */
static const char *skip_prefix(const struct perf_reader *reader)
{
    const char *text = reader->input->line;

    if (reader->section != PERF_SECTION_TOTALS || strstr(text, PERF_BANNER))
        return text;
    for (const char *p = reader->prefix; *p; p++, text++)
        if (*p != *text && !(text_is_digit(*p) && text_is_digit(*text)))
            return reader->input->line;
    /* Never part of a number. */
    return *text && !isspace((unsigned char)*text) ? reader->input->line : text;
}

static int read_banner(struct perf_reader *reader, struct error *err)
{
    struct perf_run *run = &reader->runs.run;

    if (run->total_count > 0 && end_run(reader, err) < 0)
        return -1;
    read_subject(run, reader->input->line);
    read_prefix(reader);
    run->is_marked = true;
    reader->section = PERF_SECTION_TOTALS;
    return 0;
}

static void note_foreign(struct perf_reader *reader)
{
    if (reader->foreign_count++ == 0)
        reader->foreign_line = reader->input->number;
}

static int read_count(struct perf_reader *reader, struct error *err)
{
    struct perf_line *line = &reader->line;
    const struct perf_run *run = &reader->runs.run;

    /* Totals after intervals are those of --summary. */
    if (line->t_ns == PERF_NO_TIME && run->has_intervals) {
        if (series_table_find(&run->staging.series, line->count.event, line->count.cpu,
                              line->count.device) < 0)
            note_foreign(reader);
        return 0;
    }
    if (line->is_rounded && !reader->rounded_line)
        reader->rounded_line = reader->input->number;
    line->count.line = reader->input->number;
    reader->open = perf_runs_add(&reader->runs, &line->count, line->t_ns, err);
    return reader->open ? check_mark(reader, err) : -1;
}

/* perf prints a count's percentage after the last of its metrics. */
static void read_more(struct perf_reader *reader, struct sample *open)
{
    if (open && open->coverage == 1) {
        open->coverage = reader->line.count.sample.coverage;
        reader->open = open;
    }
}

static int read_line(struct perf_reader *reader, struct error *err)
{
    const struct text_input *input = reader->input;
    struct perf_line *line = &reader->line;
    enum perf_line_kind kind = perf_line_parse(skip_prefix(reader), reader->section, line);
    struct sample *open = reader->open;
    int rc = 0;

    reader->open = NULL;
    if (input->unterminated &&
        (kind == PERF_LINE_BROKEN || (kind == PERF_LINE_COUNT && is_cut_short(reader))))
        return job_warn(reader->job, input->number, err,
                        "the last line is cut short, and is left out");
    switch (kind) {
    case PERF_LINE_COUNT:
        return read_count(reader, err);
    case PERF_LINE_MORE:
        read_more(reader, open);
        break;
    case PERF_LINE_START:
        rc = end_run(reader, err);
        reader->runs.run.started_ns = line->t_ns;
        reader->runs.run.is_marked = true;
        break;
    case PERF_LINE_HEADER:
        reader->section = PERF_SECTION_INTERVALS;
        break;
    case PERF_LINE_BANNER:
        return read_banner(reader, err);
    case PERF_LINE_ELAPSED:
        reader->runs.run.elapsed_ns = line->t_ns;
        reader->section = PERF_SECTION_NONE;
        return check_mark(reader, err) < 0 ? -1 : end_run(reader, err);
    case PERF_LINE_BROKEN:
        return job_error(reader->job, input->number, err, "%s",
                         line->fault ? line->fault
                                     : "this is not a count as `perf stat` writes one; run perf "
                                       "with -o FILE, and without --metric-only");
    case PERF_LINE_FOREIGN:
        note_foreign(reader);
        break;
    case PERF_LINE_EXTRA:
        break;
    }
    return rc;
}

static int read_file(struct perf_reader *reader, struct error *err)
{
    int rc = 0;

    text_input_rewind(reader->input);
    while ((rc = text_input_next(reader->input, err)) > 0)
        if (read_line(reader, err) < 0)
            return -1;
    if (rc < 0 || end_run(reader, err) < 0)
        return -1;
    if (reader->runs.count == 0)
        return job_error(reader->job, 0, err,
                         "this output of perf stat has no counts that can be read; run it without "
                         "--metric-only or --topdown, and keep all its lines, from "
                         "\"Performance counter stats\" on");
    if (reader->foreign_count > 0 &&
        job_warn(reader->job, reader->foreign_line, err,
                 "lines that are not perf's counts (%" PRId64 " in all) are left out",
                 reader->foreign_count) < 0)
        return -1;
    if (reader->rounded_line &&
        job_warn(reader->job, reader->rounded_line, err, CELL_ROUNDED_WARNING) < 0)
        return -1;
    return perf_runs_publish(&reader->runs, err);
}

static int perf_stat_import(struct import_job *job, struct text_input *input, struct error *err)
{
    struct perf_reader reader = {
        .job = job, .input = input, .runs = {.job = job, .ended_ns = input->written_ns}};
    int rc = read_file(&reader, err);

    perf_runs_free(&reader.runs);
    perf_line_free(&reader.line);
    return rc;
}

static enum resemblance recognise(const char *text)
{
    struct perf_line line = {0};
    enum perf_line_kind kind = perf_line_parse(text, PERF_SECTION_NONE, &line);
    bool has_fault = kind == PERF_LINE_BROKEN && line.fault;

    perf_line_free(&line);
    /* A catalogue's text may quote the banner, but no line of it begins so. */
    if (kind == PERF_LINE_COUNT || kind == PERF_LINE_HEADER ||
        text_starts_with(text_skip_spaces(text), PERF_BANNER))
        return RESEMBLES_SURELY;
    return has_fault || kind == PERF_LINE_START || kind == PERF_LINE_BANNER ||
                   strstr(text, "\"counter-value\"") || strstr(text, " seconds time elapsed")
               ? RESEMBLES_CLOSELY
               : RESEMBLES_NOT;
}

const struct capture_format perf_stat_format = {
    .name = CAPTURE_SOURCE_PERF_STAT, .recognise = recognise, .read = perf_stat_import};
