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

/* The length of the separator at p, if a digit follows it: a mark, an apostrophe or any space. */
static size_t separator_length(const char *p)
{
    static const char *const wide[] = {"\u00a0", "\u202f", "\u2009", "\u2019"};

    if (*p == '.' || *p == ',' || *p == ' ' || *p == '\'')
        return text_is_digit(p[1]);
    for (size_t i = 0; *p & 0x80 && i < sizeof(wide) / sizeof(*wide); i++) {
        size_t length = strlen(wide[i]);
        if (strncmp(p, wide[i], length) == 0)
            return text_is_digit(p[length]) ? length : 0;
    }
    return 0;
}

/* Runs of digits, and the first byte of the separator before each. */
struct digit_runs {
    char *digits;
    size_t count;
    uint8_t length[CELL_MAX_DIGITS + 1];
    char before[CELL_MAX_DIGITS + 1];
};

static const char *read_runs(const char *p, struct digit_runs *runs)
{
    size_t skip = 0, count = 0;

    runs->count = 0;
    do {
        runs->before[runs->count] = *p;
        const char *start = p += skip;
        for (; text_is_digit(*p); p++) {
            if (count == CELL_MAX_DIGITS)
                return NULL;
            runs->digits[count++] = *p;
        }
        runs->length[runs->count++] = (uint8_t)(p - start);
    } while ((skip = separator_length(p)) > 0);
    runs->digits[count] = '\0';
    return count > 0 ? p : NULL;
}

/* Whether the first `count` runs are one whole number in groups of three. */
static bool is_grouped(const struct digit_runs *runs, size_t count)
{
    if (count > 1 && (runs->length[0] < 1 || runs->length[0] > 3 || runs->digits[0] == '0'))
        return false;
    for (size_t i = 1; i < count; i++)
        if (runs->length[i] != 3 || runs->before[i] != runs->before[1])
            return false;
    return true;
}

static enum decimal_mark mark_of(char separator)
{
    if (separator == '.')
        return DECIMAL_POINT;
    return separator == ',' ? DECIMAL_COMMA : DECIMAL_UNKNOWN;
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
        return true;
    }
    if (written != DECIMAL_UNKNOWN)
        number->mark = written == DECIMAL_POINT ? DECIMAL_COMMA : DECIMAL_POINT;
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
    number->ambiguous = false;
    number->exponent = 0;
    number->mark = DECIMAL_UNKNOWN;
    const char *end = read_runs(read_sign(text, &number->negative), &runs);
    return end && (!*end || read_exponent(end, &number->exponent)) &&
           read_fraction(&runs, *end != '\0', mark, number);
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

bool cell_number_ns(const struct cell_number *number, int64_t *ns)
{
    char text[PLAIN_SIZE];

    return seconds_parse(write_plain(number, 0, text), ns);
}
