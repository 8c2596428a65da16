/* Numbers as people and spreadsheets write them in a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "capture/model/model.h"
#include "common/text/text.h"
#include "importer/staging/staging.h"

enum {
    MAX_EXPONENT = 9999,
    PLAIN_SIZE = CELL_MAX_DIGITS + 2 + NUMBER_TEXT_MAX
};

/*
 * The length of the separator at p, if a digit follows it: a mark, an apostrophe or any space.
 * *kind is one character for each, and a point for the Arabic decimal mark.
 */
static size_t separator_length(const char *p, char *kind)
{
    static const struct {
        const char *text;
        char kind;
    } wide[] = {{"\u00a0", '_'},  {"\u202f", '_'},  {"\u2009", '_'},
                {"\u2019", '\''}, {"\u066c", '\''}, {"\u066b", '.'}};

    *kind = *p;
    if (*p == '.' || *p == ',' || *p == ' ' || *p == '\'')
        return text_is_digit(p[1]);
    for (size_t i = 0; *p & 0x80 && i < COUNT_OF(wide); i++) {
        size_t length = strlen(wide[i].text);

        if (strncmp(p, wide[i].text, length) == 0) {
            *kind = wide[i].kind;
            return text_is_digit(p[length]) ? length : 0;
        }
    }
    return 0;
}

/* Runs of digits, and the kind of separator before each. */
struct digit_runs {
    char *digits;
    size_t count;
    uint8_t length[CELL_MAX_DIGITS + 1];
    char before[CELL_MAX_DIGITS + 1];
};

static const char *read_runs(const char *p, struct digit_runs *runs)
{
    size_t skip = 0, count = 0;
    char kind = 0;

    runs->count = 0;
    do {
        runs->before[runs->count] = kind;
        const char *start = p += skip;
        for (; text_is_digit(*p); p++) {
            if (count == CELL_MAX_DIGITS)
                return NULL;
            runs->digits[count++] = *p;
        }
        runs->length[runs->count++] = (uint8_t)(p - start);
    } while ((skip = separator_length(p, &kind)) > 0);
    runs->digits[count] = '\0';
    return count > 0 ? p : NULL;
}

/* Whether the first `count` runs are one whole number: groups of `width` before a last one. */
static bool has_groups(const struct digit_runs *runs, size_t count, int width, int last)
{
    if (count > 1 && (runs->length[0] < 1 || runs->length[0] > width || runs->digits[0] == '0'))
        return false;
    for (size_t i = 1; i < count; i++)
        if (runs->length[i] != (i + 1 < count ? width : last) || runs->before[i] != runs->before[1])
            return false;
    return true;
}

static bool is_grouped(const struct digit_runs *runs, size_t count)
{
    return has_groups(runs, count, 3, 3) ||
           (count > 1 && runs->before[1] == ',' && has_groups(runs, count, 2, 3));
}

static enum decimal_mark mark_of(char separator)
{
    if (separator == '.')
        return DECIMAL_POINT;
    return separator == ',' ? DECIMAL_COMMA : DECIMAL_UNKNOWN;
}

/* The decimal mark that goes with a thousands separator. */
static enum decimal_mark other_mark(enum decimal_mark mark)
{
    return mark == DECIMAL_POINT ? DECIMAL_COMMA : mark == DECIMAL_COMMA ? DECIMAL_POINT : mark;
}

/* Decides whether the last run is a fraction. */
static bool read_fraction(const struct digit_runs *runs, bool has_exponent, enum decimal_mark mark,
                          struct cell_number *number)
{
    size_t last = runs->count - 1;
    if (last == 0)
        return true;
    enum decimal_mark written = mark_of(runs->before[last]);
    bool whole = !has_exponent && is_grouped(runs, runs->count);
    bool fraction = written != DECIMAL_UNKNOWN && is_grouped(runs, last) &&
                    (last == 1 || runs->before[1] != runs->before[last]);

    number->ambiguous = whole && fraction;
    if (fraction && (!whole || mark == DECIMAL_UNKNOWN || mark == written)) {
        number->exponent -= runs->length[last];
        number->mark = written;
        number->is_grouped = last > 1;
        return true;
    }
    number->mark = other_mark(written);
    number->is_grouped = true;
    return whole;
}

static bool read_exponent(const char *p, int *exponent)
{
    char *end = NULL;

    if ((*p != 'e' && *p != 'E') || !text_is_digit(p[1 + (p[1] == '+' || p[1] == '-')]))
        return false;
    long value = strtol(p + 1, &end, 10);
    if (*end || value > MAX_EXPONENT || value < -MAX_EXPONENT)
        return false;
    *exponent = (int)value;
    return true;
}

static const char *read_sign(const char *p, bool *negative)
{
    static const char minus_sign[] = "\u2212";

    *negative = *p == '-';
    if (*p == '-' || *p == '+')
        return p + 1;
    if (*p != minus_sign[0] || strncmp(p, minus_sign, strlen(minus_sign)) != 0)
        return p;
    *negative = true;
    return p + strlen(minus_sign);
}

bool cell_number_parse(const char *text, enum decimal_mark mark, struct cell_number *number)
{
    struct digit_runs runs;

    runs.digits = number->digits;
    number->ambiguous = number->is_grouped = false;
    number->exponent = 0;
    number->mark = DECIMAL_UNKNOWN;
    const char *end = read_runs(read_sign(text, &number->negative), &runs);
    return end && (!*end || read_exponent(end, &number->exponent)) &&
           read_fraction(&runs, *end != '\0', mark, number);
}

bool cell_number_parse_printed(const char *text, struct cell_number *number)
{
    struct digit_runs runs = {.digits = number->digits};
    const char *end = read_runs(text, &runs);

    if (!end || *end)
        return false;

    size_t last = runs.count - 1;
    enum decimal_mark written = mark_of(runs.before[last]);
    bool has_fraction = written && runs.length[last] != 3 && runs.length[last] != 4;
    size_t groups = runs.count - has_fraction;

    number->negative = number->ambiguous = false;
    number->is_grouped = groups > 1;
    number->exponent = has_fraction ? -runs.length[last] : 0;
    number->mark = has_fraction ? written : other_mark(written);
    return (!has_fraction || last == 1 || runs.before[1] != runs.before[last]) &&
           (is_grouped(&runs, groups) || has_groups(&runs, groups, 4, 4));
}

/* The number times 10^shift as C writes it: "-15e-1". */
static const char *write_plain(const struct cell_number *number, int shift, char text[PLAIN_SIZE])
{
    char *end = stpcpy(stpcpy(stpcpy(text, number->negative ? "-" : ""), number->digits), "e");

    number_format_int(end, number->exponent + shift);
    return text;
}

/* The size of the number times 10^shift. False if that has a fraction, or passes 64 bits. */
static bool scale_whole(const struct cell_number *number, int shift, uint64_t *whole)
{
    int count = (int)strlen(number->digits), point = count + number->exponent + shift;

    *whole = 0;
    for (int i = 0; i < count || (i < point && *whole); i++) {
        int digit = i < count ? number->digits[i] - '0' : 0;

        if (i >= point ? digit != 0
                       : __builtin_mul_overflow(*whole, 10, whole) ||
                             __builtin_add_overflow(*whole, digit, whole))
            return false;
    }
    return true;
}

struct value cell_number_value(const struct cell_number *number, int shift)
{
    char text[PLAIN_SIZE];
    uint64_t whole;

    if (scale_whole(number, shift, &whole) && whole <= (uint64_t)INT64_MAX + number->negative)
        return value_integer((int64_t)(number->negative ? 0 - whole : whole));
    double real = strtod(write_plain(number, shift, text), NULL);
    return fabs(real) <= CAPTURE_MAX_VALUE ? value_real(real) : value_null();
}

bool cell_number_is_rounded(const struct cell_number *number, struct value value)
{
    return value.type == VALUE_REAL && fabs(value.real) >= 0x1p63 && number->exponent <= 0;
}

bool cell_number_ns(const struct cell_number *number, int64_t *ns)
{
    char text[PLAIN_SIZE];

    return seconds_parse(write_plain(number, 0, text), ns);
}
