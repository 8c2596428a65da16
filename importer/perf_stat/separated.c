/* A line of `perf stat -x`. Its decimal mark follows the locale, even if that is the separator. */
#include <string.h>

#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

#define SEPARATORS ",;:|!@~^\t"

enum {
    MAX_FIELDS = 64,
    MAX_SEPARATOR = 8
};

/* A line's fields, and the next one to take. */
struct perf_cursor {
    char *fields[MAX_FIELDS];
    size_t count, at;
    char separator[MAX_SEPARATOR + 1];
    bool has_percore;
};

static bool is_whole(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

/* Digits and separators, as a spreadsheet rewrites a whole number: "250,000" or 250000.0. */
static bool is_rewritten(const char *text)
{
    return text_is_digit(*text) && !is_whole(text) && !text[strspn(text, DIGITS "?.,' ")];
}

static bool is_value(const char *text)
{
    struct cell_number number;

    return is_whole(text) || text_starts_with(text, "<not") ||
           cell_number_parse(text, DECIMAL_UNKNOWN, &number);
}

static void split(char *text, struct perf_cursor *cursor)
{
    cursor->count = cursor->at = 0;
    cursor->has_percore = strstr(text, "percore") != NULL;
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
static bool is_split_number(const struct perf_cursor *cursor, const char *suffix)
{
    const char *decimals = peek(cursor, 1);

    return *cursor->separator == ',' && is_whole(peek(cursor, 0)) &&
           strspn(decimals, DIGITS) == 2 && text_equal(decimals + 2, suffix);
}

static const char *take_number(struct perf_cursor *cursor, const char *suffix)
{
    bool is_split = is_split_number(cursor, suffix) ||
                    (text_equal(peek(cursor, 0), "<not") && cursor->at + 1 < cursor->count);
    const char *number = take(cursor);

    if (is_split)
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

/* A line of metrics has no value, and a Topdown line has its run time where the unit would be. */
static bool lacks_count(const struct perf_cursor *cursor)
{
    return !*peek(cursor, 0) && cursor->at + 3 < cursor->count &&
           (!*peek(cursor, 2) || is_value(peek(cursor, 2)) || text_ends_with(peek(cursor, 2), "%"));
}

/* A group is followed by its number of CPUs, unless it is the core of a `percore` event. */
static bool has_group_size(const struct perf_cursor *cursor)
{
    if (cursor->has_percore && is_split_number(cursor, "") && *peek(cursor, 2) &&
        !is_value(peek(cursor, 2)))
        return false;
    return is_value(peek(cursor, 1)) ||
           (!*peek(cursor, 1) && (!*peek(cursor, 2) || is_whole(peek(cursor, 2))));
}

/* Gives false if there is a name, and it is neither a group's nor a thread's. */
static bool take_place(struct perf_cursor *cursor, struct perf_fields *fields)
{
    const char *first = peek(cursor, 0);

    if (text_starts_with(first, "CPU") && is_whole(first + strlen("CPU"))) {
        fields->cpu = take(cursor) + strlen("CPU");
    } else if (*first && !is_value(first) && !is_rewritten(first)) {
        fields->group = take(cursor);
        if (first[perf_group_length(first)])
            return perf_is_thread(first, first + strlen(first));
        if (has_group_size(cursor))
            fields->is_empty_group = text_equal(take(cursor), "0");
    }
    return true;
}

/* With no time to vouch for it, a total must be just as perf or a spreadsheet writes one. */
static bool is_like_total(const struct perf_cursor *cursor, const struct perf_fields *fields,
                          const struct cell_number *percent)
{
    bool value_has_comma = fields->is_counted && fields->value.mark == DECIMAL_COMMA;

    if (is_value(fields->event) || is_value(fields->unit) || fields->percent > 100 ||
        (value_has_comma && *cursor->separator == ',' && percent->mark != DECIMAL_COMMA))
        return false;
    return percent->exponent < 0 ||
           (*cursor->separator != ' ' && (fields->percent == 100 || !fields->is_counted));
}

/* Its size, and the percentage after it, tell it from a command's own figures. */
static bool has_rewritten_run_time(const struct perf_cursor *cursor)
{
    return *cursor->separator != ' ' && is_rewritten(peek(cursor, 0)) &&
           strlen(peek(cursor, 0)) >= strlen("100.000") && text_starts_with(peek(cursor, 1), "100");
}

/* [CPU | thread | group, size], value, unit, event, [cgroup], [spread], run time, percent, ... */
static enum perf_line_kind read_fields(struct perf_cursor *cursor, struct perf_line *line)
{
    bool timed = line->t_ns != PERF_NO_TIME;
    struct perf_fields fields = {0};
    struct cell_number percent;

    bool is_placed = take_place(cursor, &fields);
    if (is_placed && lacks_count(cursor))
        return PERF_LINE_EXTRA;
    if (!is_placed && !timed)
        return PERF_LINE_BROKEN;

    const char *value = take_number(cursor, "");
    fields.is_counted = !*value || value[perf_uncounted_length(value)];
    fields.unit = take(cursor);
    fields.event = take_event(cursor);
    if (text_is_digit(*value) && isalpha((unsigned char)*fields.event) &&
        has_rewritten_run_time(cursor)) {
        line->fault = "its numbers have separators that perf stat -x does not write, as after a "
                      "spreadsheet; import the file as perf wrote it";
        return PERF_LINE_BROKEN;
    }
    if (!is_whole(peek(cursor, 0)) && !text_ends_with(peek(cursor, 0), "%"))
        fields.cgroup = take(cursor);
    if (text_ends_with(peek(cursor, 0), "%") || is_split_number(cursor, "%"))
        take_number(cursor, "%");
    if (is_whole(fields.unit) || !is_whole(take(cursor)) ||
        !cell_number_parse(take_number(cursor, ""), DECIMAL_UNKNOWN, &percent) ||
        (fields.is_counted && !cell_number_parse(value, DECIMAL_UNKNOWN, &fields.value)))
        return PERF_LINE_BROKEN;
    fields.percent = value_as_double(cell_number_value(&percent, 0));
    if (!timed && !is_like_total(cursor, &fields, &percent))
        return PERF_LINE_BROKEN;
    if (fields.is_counted && fields.value.ambiguous && *cursor->separator != ',') {
        line->fault = "the count may have a fraction or a thousands separator, and perf stat -x "
                      "writes neither so; import the file as perf wrote it";
        return PERF_LINE_BROKEN;
    }
    return perf_take_fields(&fields, line);
}

/*
 * Takes out the quotes, and the spaces beside separators, that a spreadsheet or a person adds. The
 * thousands separator of a quoted number becomes a `?`, so that it is refused and not split.
 */
static char *tidy(char *text)
{
    char *out = text;
    bool quoted = false;

    for (const char *p = text; *p; p++) {
        bool padding = *p == ' ' &&
                       (out == text || strchr(SEPARATORS, out[-1]) || strchr(SEPARATORS " ", p[1]));

        quoted ^= *p == '"';
        if (quoted && *p == ',' && out > text && text_is_digit(out[-1]) &&
            strspn(p + 1, DIGITS) == 3)
            *out++ = '?';
        else if (*p != '"' && !padding)
            *out++ = *p;
    }
    *out = '\0';
    return text;
}

/* The separator that starts `text`, if any. */
static void read_separator(const char *text, struct perf_cursor *cursor)
{
    /* A repeated comma or semicolon is a run of empty fields, not a long separator. */
    size_t length = *text && strchr(",;\t ", *text) ? 1 : strspn(text, SEPARATORS);

    *(char *)mempcpy(cursor->separator, text, length < MAX_SEPARATOR ? length : MAX_SEPARATOR) = 0;
}

static char *copy_for(struct perf_line *line, const char *text, bool spaces_separate)
{
    char *copy = perf_line_copy(line, text, strlen(text));

    return spaces_separate ? copy : tidy(copy);
}

static enum perf_line_kind parse_timed(const char *text, struct perf_line *line, bool *is_sure)
{
    struct perf_cursor cursor;
    const char *after = text + strspn(text, DIGITS ".");
    bool by_spaces = *after == ' ' && !strchr(SEPARATORS, *text_skip_spaces(after));
    char *copy = copy_for(line, text, by_spaces);
    size_t whole = strspn(copy, DIGITS);
    size_t decimals = copy[whole] == '.' ? strspn(copy + whole + 1, DIGITS) : 0;
    char *rest = copy + whole + (decimals ? 1 + decimals : 0);

    read_separator(rest, &cursor);
    /* Only perf's nine decimals tell a damaged count from a command that prints numbers. */
    *is_sure = whole > 0 && decimals == PERF_TIME_DECIMALS && *cursor.separator && !by_spaces;
    if (whole == 0 || !*cursor.separator || (by_spaces && decimals != PERF_TIME_DECIMALS))
        return PERF_LINE_FOREIGN;
    *rest = '\0';
    split(rest + strlen(cursor.separator), &cursor);

    enum perf_line_kind kind =
        seconds_parse(copy, &line->t_ns) ? read_fields(&cursor, line) : PERF_LINE_BROKEN;
    /* Plain text is full of runs of spaces. */
    return by_spaces && kind != PERF_LINE_COUNT ? PERF_LINE_FOREIGN : kind;
}

static enum perf_line_kind parse_total(const char *text, struct perf_line *line)
{
    enum perf_line_kind best = PERF_LINE_FOREIGN;
    struct perf_cursor cursor;

    line->t_ns = PERF_NO_TIME;
    for (const char *separator = ";\t|, "; *separator; separator++) {
        const char *first = strchr(text, *separator);

        if (!first)
            continue;
        read_separator(first, &cursor);
        split(copy_for(line, text, *separator == ' '), &cursor);

        enum perf_line_kind kind = read_fields(&cursor, line);
        if (kind == PERF_LINE_COUNT || line->fault)
            return kind;
        if (kind == PERF_LINE_EXTRA && *separator != ' ')
            best = kind;
    }
    return best;
}

enum perf_line_kind perf_parse_separated(const char *text, struct perf_line *line)
{
    bool is_sure;
    enum perf_line_kind timed = parse_timed(text, line, &is_sure);

    if (is_sure)
        return timed;
    /* 45,25,msec is a total with a decimal comma, and not 25 msec at 45 s. */
    line->fault = NULL;
    enum perf_line_kind total = parse_total(text, line);
    if (total == PERF_LINE_COUNT || total == PERF_LINE_BROKEN)
        return total;
    if (timed == PERF_LINE_COUNT)
        return parse_timed(text, line, &is_sure);
    return timed == PERF_LINE_EXTRA ? timed : total;
}
