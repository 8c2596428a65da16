/* Tells the kinds of line apart, and makes a count of any form's fields. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

char *perf_line_copy(struct perf_line *line, const char *text, size_t length)
{
    buffer_truncate(&line->text, 0);
    buffer_add(&line->text, text, length);
    return line->text.data;
}

/* perf prints 0.00 for an event that ran only for a moment. */
double perf_coverage(double percent)
{
    return fmin(fmax(round(percent * 100), 1), 10000) / 10000;
}

size_t perf_uncounted_length(const char *text)
{
    bool is_one = *text == '<' && (text_starts_with(text, "<not counted>") ||
                                   text_starts_with(text, "<not supported>"));

    return is_one ? strcspn(text, ">") + 1 : 0;
}

size_t perf_group_length(const char *text)
{
    bool is_one = (*text == 'S' || *text == 'N') && text_is_digit(text[1]);

    return is_one ? strspn(text, "SNDCLI-" DIGITS) : 0;
}

bool perf_is_thread(const char *text, const char *end)
{
    const char *id = end;

    while (id > text && text_is_digit(id[-1]))
        id--;
    return id < end && id > text && id[-1] == '-';
}

/* Before 4.20, perf named no unit for its clocks, and only their decimals show it. */
static bool is_in_ms(const struct perf_fields *fields)
{
    return text_equal(fields->unit, "msec") ||
           (!*fields->unit && (!fields->is_counted || fields->value.exponent == -6) &&
            (text_starts_with(fields->event, "task-clock") ||
             text_starts_with(fields->event, "cpu-clock")));
}

enum perf_line_kind perf_take_fields(const struct perf_fields *fields, struct perf_line *line)
{
    struct perf_count *count = &line->count;
    int64_t cpu = SERIES_NO_CPU;

    if (!fields->unit || !fields->event || !*fields->event ||
        (fields->cpu && (!number_parse_int(fields->cpu, &cpu) || cpu < 0)))
        return PERF_LINE_BROKEN;
    if (cpu > SERIES_TABLE_MAX_CPU) {
        line->fault = "the CPU's number is past the limit of 65535";
        return PERF_LINE_BROKEN;
    }
    if (fields->is_empty_group && !fields->is_counted)
        return PERF_LINE_EXTRA;

    bool in_ms = is_in_ms(fields), has_cgroup = fields->cgroup && *fields->cgroup;
    buffer_truncate(&line->device, 0);
    if (fields->group)
        buffer_add_text(&line->device, fields->group);
    if (has_cgroup)
        buffer_printf(&line->device, "%s%s", fields->group ? " " : "", fields->cgroup);
    *count = (struct perf_count){.cpu = (int)cpu,
                                 .device = buffer_text(&line->device),
                                 .event = fields->event,
                                 .unit = in_ms ? "ns" : fields->unit};
    if (!fields->is_counted)
        return PERF_LINE_COUNT;
    /* perf has scaled the count already. */
    count->sample = (struct sample){cell_number_value(&fields->value, in_ms ? 6 : 0),
                                    perf_coverage(fields->percent)};
    line->is_rounded = cell_number_is_rounded(&fields->value, count->sample.value);
    return count->sample.value.type == VALUE_NULL || fields->percent < 0 ? PERF_LINE_BROKEN
                                                                         : PERF_LINE_COUNT;
}

/* perf writes local time, with no zone. */
static int64_t read_start(const char *text)
{
    struct tm local = {.tm_isdst = -1};
    int64_t seconds = strptime(text, "# started on %a %b %d %T %Y", &local) ? mktime(&local) : 0;

    return seconds > 0 && seconds < CAPTURE_MAX_TIME_NS / NS_PER_S * 2 ? seconds * NS_PER_S : 0;
}

static bool is_hint(const char *text)
{
    static const char *const hints[] = {"summary*",
                                        "Some events weren't counted*",
                                        "echo [01] > /proc/sys/kernel/nmi_watchdog*",
                                        "perf stat ...*",
                                        "The events in group usually have to be*",
                                        "Events enabled",
                                        "Events disabled",
                                        NULL};

    return !*text || *text == '#' || text_matches_any(text, hints);
}

enum perf_line_kind perf_line_parse(const char *text, enum perf_section section,
                                    struct perf_line *line)
{
    /* A terminal shows the key that stopped perf. */
    if (text_starts_with(text, "^C"))
        text += strlen("^C");

    const char *start = text_skip_spaces(text);
    line->is_plain = line->is_rounded = false;
    line->mark = DECIMAL_UNKNOWN;
    line->fault = NULL;
    if (*start == '{')
        return perf_parse_json(start, line);
    if (text_starts_with(start, "# started on ")) {
        line->t_ns = read_start(start);
        return PERF_LINE_START;
    }

    enum perf_line_kind kind =
        *start == '#' ? PERF_LINE_FOREIGN : perf_parse_separated(start, line);
    if (kind == PERF_LINE_FOREIGN)
        kind = perf_parse_plain(text, section, line);
    return kind == PERF_LINE_FOREIGN && is_hint(start) ? PERF_LINE_EXTRA : kind;
}

void perf_line_free(struct perf_line *line)
{
    buffer_free(&line->text);
    buffer_free(&line->device);
    json_decref(line->object);
}
