#include "common/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/text.h"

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
size_t number_format_int(char *out, int64_t value)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t length = 0;

    for (; rest >= 100; rest /= 100) {
        unsigned pair = (unsigned)(rest % 100);

        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    *--first = (char)('0' + rest % 10);
    if (rest >= 10)
        *--first = (char)('0' + rest / 10);
    if (value < 0)
        out[length++] = '-';
    while (first < digits + sizeof digits)
        out[length++] = *first++;
    out[length] = '\0';
    return length;
}

size_t number_format_real(char *out, double value)
{
    int length = 0;

    if (fabs(value) < 1e15 && value == trunc(value))
        return number_format_int(out, (int64_t)value);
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
