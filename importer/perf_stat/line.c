/* Tells the kinds of line apart. */
#include <string.h>
#include <time.h>

#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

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
