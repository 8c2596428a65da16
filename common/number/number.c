/* Numbers to and from text. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

static bool took_all(const char *start, const char *end)
{
    return end != start && *text_skip_spaces(end) == '\0';
}

bool number_parse_u64(const char *text, int base, uint64_t *value)
{
    char *end;

    text = text_skip_spaces(text);
    if (!isxdigit((unsigned char)*text))
        return false;
    errno = 0;
    uint64_t parsed = strtoull(text, &end, base);
    if (errno || !took_all(text, end))
        return false;
    *value = parsed;
    return true;
}

bool number_parse_int(const char *text, int64_t *value)
{
    char *end;

    errno = 0;
    int64_t parsed = strtoll(text, &end, 10);
    if (errno || !took_all(text, end))
        return false;
    *value = parsed;
    return true;
}

bool number_parse_real(const char *text, double *value)
{
    char *end;
    double parsed = strtod(text, &end);

    if (!took_all(text, end) || !isfinite(parsed) || strpbrk(text, "xX"))
        return false;
    *value = parsed;
    return true;
}

bool number_parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    text = text_skip_spaces(text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);

        if (strncasecmp(text, words[i], length) == 0 && took_all(text, text + length)) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* By hand, two digits at a time: printf would dominate writing and exporting samples. */
void number_put_digits(char *end, uint64_t number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";

    for (; number >= 10; number /= 100) {
        end -= 2;
        memcpy(end, pairs + number % 100 * 2, 2);
        if (number < 100)
            return;
    }
    end[-1] = (char)('0' + number);
}

size_t number_format_int(char *out, int64_t value)
{
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t length = value < 0;
    uint64_t top = size;

    for (; top >= 10000; top /= 10000)
        length += 4;
    length += 1U + (top >= 10) + (top >= 100) + (top >= 1000);
    out[0] = '-';
    number_put_digits(out + length, size);
    out[length] = '\0';
    return length;
}

/* By hand: printf would be most of a query's time. */
size_t number_format_fixed(char *out, int64_t scaled, int decimals)
{
    uint64_t rest = scaled < 0 ? 0 - (uint64_t)scaled : (uint64_t)scaled;
    char digits[NUMBER_TEXT_MAX];
    char *const end = digits + sizeof digits;
    char *at = end;

    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (rest > 0 || decimals >= 0);
    if (scaled < 0)
        *--at = '-';
    memcpy(out, at, (size_t)(end - at));
    out[end - at] = '\0';
    return (size_t)(end - at);
}

/* The power of ten that gives a number from 1 to 1e15 its 15 digits before the point. */
static double fifteen_digits(double size, int *decimals)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

    for (*decimals = 0; size < powers[14 - *decimals];)
        ++*decimals;
    return powers[*decimals];
}

double number_round(double value)
{
    int decimals;

    if (!(fabs(value) >= 1 && fabs(value) < 1e15))
        return value;

    double scale = fifteen_digits(fabs(value), &decimals);

    return rint(value * scale) / scale;
}

size_t number_format_real(char *out, double value)
{
    int length = 0;

    if (fabs(value) < 1e15 && value == trunc(value))
        return number_format_int(out, (int64_t)value);
    if (fabs(value) >= 1 && fabs(value) < 1e15) {
        int decimals;
        double scale = fifteen_digits(fabs(value), &decimals), scaled = rint(value * scale);

        if (scaled / scale == value)
            return number_format_fixed(out, (int64_t)scaled, decimals);
    }
    for (int digits = 15; digits <= 17; digits++) {
        length = snprintf(out, NUMBER_TEXT_MAX, "%.*g", digits, value);
        if (digits == 17 || strtod(out, NULL) == value)
            break;
    }
    return (size_t)length;
}

size_t number_format_code(char *out, uint64_t code)
{
    return (size_t)snprintf(out, NUMBER_TEXT_MAX, "0x%02" PRIx64, code);
}

void buffer_add_int(struct buffer *buffer, int64_t value)
{
    buffer_advance(buffer, number_format_int(buffer_reserve(buffer, NUMBER_TEXT_MAX), value));
}

void buffer_add_real(struct buffer *buffer, double value)
{
    buffer_advance(buffer, number_format_real(buffer_reserve(buffer, NUMBER_TEXT_MAX), value));
}
