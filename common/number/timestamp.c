/* Clocks, durations and dates, all in nanoseconds. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

static int64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t clock_monotonic_ns(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

int64_t clock_unix_ns(void)
{
    return clock_read(CLOCK_REALTIME);
}

void clock_sleep_ns(int64_t ns)
{
    struct timespec pause = {.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};

    nanosleep(&pause, NULL);
}

/* An unsigned decimal number, as its digits and the place of the point among them. */
struct decimal {
    char digits[48];
    int count, point;
};

/* Gives the text after the number, or NULL if there is none. */
static const char *decimal_read(const char *text, struct decimal *number)
{
    number->count = 0;
    number->point = -1;
    for (; text_is_digit(*text) || (*text == '.' && number->point < 0); text++) {
        if (*text == '.')
            number->point = number->count;
        else if (number->count < (int)sizeof number->digits)
            number->digits[number->count++] = (char)(*text - '0');
        else if (number->point < 0)
            return NULL;
    }
    if (number->count == 0)
        return NULL;
    if (number->point < 0)
        number->point = number->count;
    if (*text == 'e' || *text == 'E') {
        char *end;
        long exponent = strtol(text + 1, &end, 10);

        if (end == text + 1 || isspace((unsigned char)text[1]) || exponent > 99 || exponent < -99)
            return NULL;
        number->point += (int)exponent;
        text = end;
    }
    return text;
}

/* number x 10^shift x factor, rounded. False on overflow. */
static bool decimal_scale(const struct decimal *number, int shift, int64_t factor, int64_t *result)
{
    int point = number->point + shift;
    int64_t whole = 0, carry = 0, first_decimal = 0;

    for (int i = 0; i < point; i++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, i < number->count ? number->digits[i] : 0, &whole))
            return false;
    /* Long multiplication of the fraction, from its last digit. */
    for (int i = number->count - 1; i >= point; i--) {
        int64_t product = (i >= 0 ? number->digits[i] : 0) * factor + carry;

        carry = product / 10;
        first_decimal = product % 10;
    }
    return !__builtin_mul_overflow(whole, factor, &whole) &&
           !__builtin_add_overflow(whole, carry + (first_decimal >= 5), result);
}

static const char *read_sign(const char *text, int64_t *sign)
{
    text = text_skip_spaces(text);
    *sign = *text == '-' ? -1 : 1;
    return text + (*text == '-' || *text == '+');
}

bool seconds_parse(const char *text, int64_t *ns)
{
    struct decimal number;
    int64_t sign, size;

    text = decimal_read(read_sign(text, &sign), &number);
    if (!text || *text_skip_spaces(text) || !decimal_scale(&number, 9, 1, &size))
        return false;
    *ns = sign * size;
    return true;
}

/* Reads one number and its unit. Gives the text after them, or NULL. */
static const char *read_duration_part(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        int shift;
        int64_t factor;
    } units[] = {
        {"ns", 0, 1}, {"us", 3, 1}, {"ms", 6, 1},   {"min", 9, 60},
        {"s", 9, 1},  {"m", 9, 60}, {"h", 9, 3600}, {"d", 9, 86400},
    };
    struct decimal number;

    text = decimal_read(text, &number);
    if (!text)
        return NULL;
    text = text_skip_spaces(text);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_starts_with(text, units[i].name))
            return decimal_scale(&number, units[i].shift, units[i].factor, ns)
                       ? text_skip_spaces(text + strlen(units[i].name))
                       : NULL;
    return NULL;
}

bool duration_parse(const char *text, int64_t *ns)
{
    int64_t sign, total = 0, part;

    if (seconds_parse(text, ns))
        return true;
    text = read_sign(text, &sign);
    do {
        text = read_duration_part(text, &part);
        if (!text || __builtin_add_overflow(total, part, &total))
            return false;
    } while (*text);
    *ns = sign * total;
    return true;
}

size_t seconds_format(char *out, int64_t ns)
{
    return number_format_fixed(out, ns, 9);
}

size_t duration_format(char *out, int64_t ns)
{
    double size = (double)ns;
    int64_t s = ns / NS_PER_S + (ns % NS_PER_S >= NS_PER_S / 2);
    int length;

    /* The bounds are where three digits would round up to the next unit. */
    if (size > -1000 && size < 1000)
        length = snprintf(out, TIMESTAMP_TEXT_MAX, "%" PRId64 " %s", ns, ns ? "ns" : "s");
    else if (size > 0 && size < 999.5e3)
        length = snprintf(out, TIMESTAMP_TEXT_MAX, "%.3g us", size / 1e3);
    else if (size > 0 && size < 999.5e6)
        length = snprintf(out, TIMESTAMP_TEXT_MAX, "%.3g ms", size / 1e6);
    else if (size < 59.95e9)
        length = snprintf(out, TIMESTAMP_TEXT_MAX, "%.3g s", size / 1e9);
    else if (s < 3600)
        length = snprintf(out, TIMESTAMP_TEXT_MAX, "%" PRId64 "m %02ds", s / 60, (int)(s % 60));
    else
        length =
            snprintf(out, TIMESTAMP_TEXT_MAX, "%" PRId64 "h %02dm", s / 3600, (int)(s / 60 % 60));
    return (size_t)length;
}

size_t timestamp_format(char *out, int64_t unix_ns)
{
    int64_t fraction = unix_ns % NS_PER_S;
    time_t whole = (time_t)(unix_ns / NS_PER_S - (fraction < 0));
    struct tm date;
    int decimals = 9;

    if (fraction < 0)
        fraction += NS_PER_S;
    for (; decimals > 3 && fraction % 1000 == 0; decimals -= 3)
        fraction /= 1000;
    gmtime_r(&whole, &date);
    size_t length = strftime(out, TIMESTAMP_TEXT_MAX, "%Y-%m-%dT%H:%M:%S", &date);
    return length + (size_t)snprintf(out + length, TIMESTAMP_TEXT_MAX - length, ".%0*dZ", decimals,
                                     (int)fraction);
}

void buffer_add_seconds(struct buffer *buffer, int64_t ns)
{
    buffer_advance(buffer, seconds_format(buffer_reserve(buffer, TIMESTAMP_TEXT_MAX), ns));
}
