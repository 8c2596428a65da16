/* Parses one line of `perf stat -I`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"
#include "importer/staging/staging.h"

#define DIGITS "0123456789"
#define SEPARATORS ",;:|!@~^\t"

enum {
    MAX_FIELDS = 64,
    MAX_SEPARATOR = 8
};

/* A count's parts as text, whichever form they came in. */
struct perf_fields {
    const char *cpu, *group, *cgroup; /* each may be NULL */
    const char *value, *unit, *event;
    double percent;
};

static bool is_whole(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

static bool is_uncounted(const char *text)
{
    return text_equal(text, "<not counted>") || text_equal(text, "<not supported>");
}

/* perf never groups thousands in these forms, but its decimal mark follows the locale. */
static bool read_number(const char *text, int shift, struct value *value)
{
    struct cell_number number;

    if (!cell_number_parse(text, DECIMAL_UNKNOWN, &number))
        return false;
    *value = cell_number_value(&number, shift);
    return value->type != VALUE_NULL;
}

static bool copy_text(char *to, const char *first, const char *second)
{
    return snprintf(to, PERF_LINE_TEXT_SIZE, "%s%s%s", first ? first : "",
                    first && second ? " " : "", second ? second : "") < PERF_LINE_TEXT_SIZE;
}

static enum perf_line_kind take_fields(const struct perf_fields *fields, struct perf_line *line)
{
    int64_t cpu = SERIES_NO_CPU;

    if (!fields->value || !fields->unit || !fields->event || !*fields->event ||
        (fields->cpu && (!number_parse_int(fields->cpu, &cpu) || cpu < 0)) ||
        cpu > SERIES_TABLE_MAX_CPU)
        return PERF_LINE_BROKEN;
    bool in_ms = text_equal(fields->unit, "msec");
    line->cpu = (int)cpu;
    line->sample = sample_null();
    if (!copy_text(line->event, fields->event, NULL) ||
        !copy_text(line->unit, in_ms ? "ns" : fields->unit, NULL) ||
        !copy_text(line->device, fields->group, fields->cgroup))
        return PERF_LINE_BROKEN;
    if (is_uncounted(fields->value))
        return PERF_LINE_COUNT;
    if (!read_number(fields->value, in_ms ? 6 : 0, &line->sample.value) || fields->percent < 0)
        return PERF_LINE_BROKEN;
    /* perf has scaled the count already. It prints 0.00 for one that ran only for a moment. */
    line->sample.coverage = fmin(fmax(round(fields->percent * 100), 1), 10000) / 10000;
    return PERF_LINE_COUNT;
}

static enum perf_line_kind read_object(const json_t *object, struct perf_line *line)
{
    static const char *const groups[] = {"core", "cache",  "cluster", "die",
                                         "node", "socket", "thread"};
    const json_t *interval = json_object_get(object, "interval");
    const json_t *percent = json_object_get(object, "pcnt-running");
    struct perf_fields fields = {.cpu = json_get_text(object, "cpu"),
                                 .cgroup = json_get_text(object, "cgroup"),
                                 .value = json_get_text(object, "counter-value"),
                                 .unit = json_get_text(object, "unit"),
                                 .event = json_get_text(object, "event"),
                                 .percent =
                                     json_is_number(percent) ? json_number_value(percent) : -1};
    char seconds[NUMBER_TEXT_MAX];

    if (!json_object_get(object, "counter-value"))
        return interval || json_object_get(object, "metric-value") ? PERF_LINE_EXTRA
                                                                   : PERF_LINE_FOREIGN;
    if (!interval)
        return PERF_LINE_EXTRA;
    for (size_t i = 0; i < COUNT_OF(groups) && !fields.group; i++)
        fields.group = json_get_text(object, groups[i]);
    if (fields.cgroup && !*fields.cgroup)
        fields.cgroup = NULL;
    /* Back to the digits that perf wrote, which a double holds for captures of up to 11 days. */
    number_format_real(seconds, json_number_value(interval));
    if (!json_is_number(interval) || !seconds_parse(seconds, &line->t_ns) || line->t_ns < 0 ||
        (!fields.cpu && json_object_get(object, "cpu")))
        return PERF_LINE_BROKEN;
    return take_fields(&fields, line);
}

static enum perf_line_kind parse_json(const char *text, struct perf_line *line)
{
    json_t *object = json_loads(text, 0, NULL);

    /* Without a metric, perf 6.1 leaves the object open after a comma. */
    const char *comma = strrchr(text, ',');
    if (!object && comma && !*text_skip_spaces(comma + 1)) {
        char *closed = xasprintf("%.*s}", (int)(comma - text), text);
        object = json_loads(closed, 0, NULL);
        free(closed);
    }
    if (!object)
        return text_starts_with(text, "{\"interval\"") ? PERF_LINE_BROKEN : PERF_LINE_FOREIGN;
    enum perf_line_kind kind = read_object(object, line);
    json_decref(object);
    return kind;
}

/* A separated line's fields after the time, and the next one to take. */
struct perf_cursor {
    char *fields[MAX_FIELDS];
    size_t count, at;
    const char *separator;
};

static void split(char *text, struct perf_cursor *cursor)
{
    while (text && cursor->count < MAX_FIELDS) {
        cursor->fields[cursor->count++] = text;
        text = strstr(text, cursor->separator);
        if (text) {
            *text = '\0';
            text += strlen(cursor->separator);
        }
    }
}

static const char *peek(const struct perf_cursor *cursor, size_t ahead)
{
    return cursor->at + ahead < cursor->count ? cursor->fields[cursor->at + ahead] : "";
}

static const char *take(struct perf_cursor *cursor)
{
    const char *field = peek(cursor, 0);

    cursor->at++;
    return field;
}

/* Puts back the separator after the field just taken: perf quotes nothing. */
static void take_more(struct perf_cursor *cursor)
{
    cursor->fields[cursor->at++][-(ptrdiff_t)strlen(cursor->separator)] = *cursor->separator;
}

/* With -x, in a locale that has a decimal comma, a number falls in two. */
static const char *take_number(struct perf_cursor *cursor)
{
    const char *number = take(cursor);

    if (text_equal(cursor->separator, ",") && is_whole(number) && is_whole(peek(cursor, 0)) &&
        strlen(peek(cursor, 0)) == 2)
        take_more(cursor);
    return number;
}

static const char *take_event(struct perf_cursor *cursor)
{
    const char *event = take(cursor);
    const char *slash = strchr(event, '/');

    /* As in cpu/event=0x3c,umask=0/ */
    while (slash && !strchr(slash + 1, '/') && cursor->at < cursor->count)
        take_more(cursor);
    return event;
}

/* [CPU | thread | group, size], value, unit, event, [cgroup], [spread], run time, percent, ... */
static enum perf_line_kind read_fields(struct perf_cursor *cursor, struct perf_line *line)
{
    struct perf_fields fields = {0};
    struct value number;
    const char *first = peek(cursor, 0);

    if (text_starts_with(first, "CPU") && is_whole(first + strlen("CPU"))) {
        fields.cpu = take(cursor) + strlen("CPU");
    } else if (*first && !is_uncounted(first) && !read_number(first, 0, &number)) {
        fields.group = take(cursor);
        if (strchr("SN", *first) && !first[strspn(first, "SNDCLI-" DIGITS)])
            take(cursor);
    }
    if (!*peek(cursor, 0) && !*peek(cursor, 2) && cursor->at + 3 < cursor->count)
        return PERF_LINE_EXTRA;
    fields.value = take_number(cursor);
    fields.unit = take(cursor);
    fields.event = take_event(cursor);
    if (!is_whole(peek(cursor, 0)) && !text_ends_with(peek(cursor, 0), "%"))
        fields.cgroup = take(cursor);
    if (fields.cgroup && !*fields.cgroup)
        fields.cgroup = NULL;
    if (text_ends_with(peek(cursor, 0), "%"))
        take(cursor);
    if (is_whole(fields.unit) || !is_whole(take(cursor)) ||
        !read_number(take_number(cursor), 0, &number))
        return PERF_LINE_BROKEN;
    fields.percent = value_as_double(number);
    return take_fields(&fields, line);
}

/* Takes out the quotes, and the spaces beside separators, that a spreadsheet or a person adds. */
static void tidy(char *text)
{
    char *out = text;

    for (const char *p = text; *p; p++) {
        bool padding = *p == ' ' &&
                       (out == text || strchr(SEPARATORS, out[-1]) || strchr(SEPARATORS " ", p[1]));
        if (*p != '"' && !padding)
            *out++ = *p;
    }
    *out = '\0';
}

static enum perf_line_kind parse_separated(char *text, struct perf_line *line)
{
    char separator[MAX_SEPARATOR + 1] = "";
    size_t whole = strspn(text, DIGITS);
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    char *rest = text + whole + (decimals ? 1 + decimals : 0);

    for (size_t i = 0; i < MAX_SEPARATOR && rest[i] && strchr(SEPARATORS, rest[i]); i++)
        separator[i] = rest[i];
    /* A repeated comma or semicolon is a run of empty fields, not a long separator. */
    if (strchr(",;\t", *separator))
        separator[1] = '\0';
    if (whole == 0 || !*separator)
        return PERF_LINE_FOREIGN;

    struct perf_cursor cursor = {.separator = separator};
    *rest = '\0';
    split(rest + strlen(separator), &cursor);
    enum perf_line_kind kind =
        seconds_parse(text, &line->t_ns) ? read_fields(&cursor, line) : PERF_LINE_BROKEN;
    /* Only perf's nine decimals tell a damaged count from a command that prints numbers. */
    return kind == PERF_LINE_BROKEN && decimals != 9 ? PERF_LINE_FOREIGN : kind;
}

enum perf_line_kind perf_line_parse(const char *text, struct perf_line *line)
{
    text = text_skip_spaces(text);
    if (!*text || *text == '#' || text_starts_with(text, "summary"))
        return PERF_LINE_EXTRA;
    if (*text == '{')
        return parse_json(text, line);
    char *copy = xstrdup(text);
    tidy(copy);
    enum perf_line_kind kind = parse_separated(copy, line);
    free(copy);
    return kind;
}
