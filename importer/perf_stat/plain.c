/* A line of perf stat's plain text, in any locale. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

#define BLANKS " \t"

enum {
    MAX_WORDS = 3,      /* unit, event, cgroup */
    MAX_TIME_DIGITS = 9 /* before the point; a command's log may start its lines with Unix times */
};

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static char *word_end(char *text)
{
    return text + strcspn(text, BLANKS);
}

/* Ends the text at `end`, and gives the next word. */
static char *cut(char *end)
{
    char *next = skip_blanks(end);

    *end = '\0';
    return next;
}

static bool starts_value(const char *text)
{
    return text_is_digit(*text) || perf_uncounted_length(text);
}

/* Columns are further apart than the groups of a number. */
static char *value_end(char *text)
{
    char *end = word_end(text);

    if (perf_uncounted_length(text))
        return text + perf_uncounted_length(text);
    while (*end == ' ' && strspn(end + 1, DIGITS) == 3 && !isalpha((unsigned char)end[4]))
        end = word_end(end + 1);
    return end;
}

static bool is_number(char *text, char *end)
{
    struct cell_number number;
    char kept = *end;

    *end = '\0';
    bool parsed = cell_number_parse_printed(text, &number);
    *end = kept;
    return parsed;
}

/* The "(50.00%)" that ends a multiplexed count, in square brackets before perf 4.1; else 100. */
static double read_percent(const char *text, struct perf_line *line)
{
    const char *sign = strrchr(text, '%'), *start = sign;
    struct cell_number number;

    if (!sign || (sign[1] != ')' && sign[1] != ']'))
        return 100;
    while (start > text && start[-1] != '(' && start[-1] != '[')
        start--;
    char *digits = xstrndup(start, (size_t)(sign - start));
    bool parsed = cell_number_parse(text_trim(digits), DECIMAL_UNKNOWN, &number);
    free(digits);
    if (!parsed)
        return 100;
    line->mark = number.mark;
    return value_as_double(cell_number_value(&number, 0));
}

/* A group is followed by its number of CPUs, unless it is the core of a `percore` event. */
static char *take_group(char *text, struct perf_fields *fields)
{
    char *end = word_end(text), *size = skip_blanks(end), *value = skip_blanks(word_end(size));
    /* Once pasted text has lost its columns, "S0 1 234" is 234 on one CPU. */
    bool may_be_one_number = size - end > 1 || strstr(size, "percore");

    fields->group = text;
    cut(end);
    if (!starts_value(value) || !text_is_digit(*size) ||
        (may_be_one_number && value_end(size) > value && is_number(size, value_end(size))))
        return text_is_digit(*size) && *value == '#' ? value : size;
    fields->is_empty_group = *size == '0';
    return value;
}

/* Takes the CPU, group or thread that may come first, and gives what follows. */
static char *take_place(char *text, struct perf_fields *fields)
{
    char *end = word_end(text), *second = skip_blanks(end);

    if (text_starts_with(text, "CPU") && text_is_digit(text[strlen("CPU")]) &&
        text + strlen("CPU") + strspn(text + strlen("CPU"), DIGITS) == end) {
        fields->cpu = text + strlen("CPU");
        return cut(end);
    }
    if (end > text && text + perf_group_length(text) == end &&
        (starts_value(second) || *second == '#'))
        return take_group(text, fields);
    if (*text == '#' || perf_uncounted_length(text) || is_number(text, value_end(text)))
        return text;
    /* A thread's name may hold spaces. */
    for (; *end; end = word_end(skip_blanks(end))) {
        char *next = skip_blanks(end);

        if (perf_is_thread(text, end) && (starts_value(next) || *next == '#')) {
            fields->group = text;
            return cut(end);
        }
    }
    return text;
}

static bool starts_remark(const char *word)
{
    return !*word || *word == '#' || *word == '(' ||
           (*word == '[' && (word[1] == ' ' || text_is_digit(word[1])));
}

/* The unit stands one space from the value. Pasted text may have only one before the event too. */
static bool is_unit(const char *word, size_t gap)
{
    char pmu[PERF_NAME_SIZE];
    struct perf_name known;

    return gap == 1 && !strpbrk(word, ":.") && !perf_spelling_core(word, pmu) &&
           !text_ends_with(word, "/") && !perf_name_find(word, &known);
}

/* [unit] event [cgroup], where the event may be followed by its PMU in brackets. */
static bool take_words(char *text, size_t gap, struct perf_fields *fields)
{
    const char *words[MAX_WORDS + 1] = {NULL};
    size_t count = 0;

    for (; !starts_remark(text); count++) {
        char *end = word_end(text);

        if (count == MAX_WORDS)
            return false;
        if (text_starts_with(end, " [") && isalpha((unsigned char)end[2]))
            end = word_end(end + 1);
        words[count] = text;
        text = cut(end);
    }

    bool has_unit = count == MAX_WORDS || (count == 2 && is_unit(words[0], gap));
    fields->unit = has_unit ? words[0] : text_starts_with(text, "(msec)") ? "msec" : "";
    fields->event = words[has_unit];
    fields->cgroup = words[has_unit + 1];
    return count > 0;
}

static enum perf_line_kind read_count(char *text, struct perf_line *line)
{
    struct perf_fields fields = {.percent = read_percent(text, line)};
    char *value = take_place(text, &fields);
    struct cell_number number;

    line->count.sample.coverage = perf_coverage(fields.percent);
    if (*value == '#')
        return PERF_LINE_MORE;
    /* Such as "TopdownL1 (cpu_core)  #  20.0 %  tma_retiring", or a row of --table. */
    if (!starts_value(value) || *skip_blanks(value_end(value)) == '(')
        return strstr(value, " #") ? PERF_LINE_EXTRA : PERF_LINE_FOREIGN;

    char *end = value_end(value), *rest = cut(end);
    fields.is_counted = !perf_uncounted_length(value);
    if (fields.is_counted && !cell_number_parse_printed(value, &fields.value)) {
        line->fault = "the count is no number in any locale; if the file is not UTF-8, name its "
                      "encoding, as in --encoding latin1";
        return PERF_LINE_BROKEN;
    }
    if (!take_words(rest, (size_t)(rest - end), &fields) ||
        cell_number_parse(fields.event, DECIMAL_UNKNOWN, &number) || starts_value(fields.unit))
        return PERF_LINE_FOREIGN;
    return perf_take_fields(&fields, line);
}

/* "0.0200 +- 0.0004 seconds time elapsed", whose thousands are never grouped. */
static enum perf_line_kind read_elapsed(char *text, struct perf_line *line)
{
    struct cell_number number;

    cut(word_end(text));
    if (!cell_number_parse(text, DECIMAL_UNKNOWN, &number) ||
        !cell_number_ns(&number, &line->t_ns) || line->t_ns < 0)
        return PERF_LINE_BROKEN;
    line->mark = number.mark;
    return PERF_LINE_ELAPSED;
}

static bool starts_with_time(const char *text)
{
    size_t whole = strspn(text, DIGITS);

    return whole > 0 && whole <= MAX_TIME_DIGITS && text[whole] == '.' &&
           strspn(text + whole + 1, DIGITS) == PERF_TIME_DECIMALS &&
           text[whole + 1 + PERF_TIME_DECIMALS] == ' ';
}

enum perf_line_kind perf_parse_plain(const char *text, enum perf_section section,
                                     struct perf_line *line)
{
    char *start = skip_blanks(perf_line_copy(line, text, strlen(text)));

    line->is_plain = true;
    line->t_ns = PERF_NO_TIME;
    if (strstr(start, PERF_BANNER))
        return PERF_LINE_BANNER;
    if (*start == '#' && strstr(start, " time ") && strstr(start, " counts ") &&
        strstr(start, " events"))
        return PERF_LINE_HEADER;
    if (text_is_digit(*start) && strstr(start, " seconds time elapsed"))
        return section == PERF_SECTION_TOTALS ? read_elapsed(start, line) : PERF_LINE_EXTRA;
    if (text_is_digit(*start) && (strstr(start, " seconds user") || strstr(start, " seconds sys")))
        return PERF_LINE_EXTRA;
    /* Without the header, perf's indentation must vouch for the time. */
    if (starts_with_time(start) && (section == PERF_SECTION_INTERVALS || *text == ' ')) {
        char *rest = cut(word_end(start));

        return seconds_parse(start, &line->t_ns) ? read_count(rest, line) : PERF_LINE_BROKEN;
    }
    return section == PERF_SECTION_TOTALS ? read_count(start, line) : PERF_LINE_FOREIGN;
}
