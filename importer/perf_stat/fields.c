/* What the forms of line share, and the count that their fields make. */
#include <math.h>
#include <string.h>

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
    if (fields->value.mark)
        line->mark = fields->value.mark;
    /* perf has scaled the count already. */
    count->sample = (struct sample){cell_number_value(&fields->value, in_ms ? 6 : 0),
                                    perf_coverage(fields->percent)};
    line->is_rounded = cell_number_is_rounded(&fields->value, count->sample.value);
    return count->sample.value.type == VALUE_NULL || fields->percent < 0 ? PERF_LINE_BROKEN
                                                                         : PERF_LINE_COUNT;
}
