/* A value is an exact integer, a real, or not measured. */
#include <math.h>
#include <string.h>

#include "capture/model/model.h"
#include "common/number/number.h"

#define EXACT_LIMIT 0x1p53 /* doubles hold every integer up to here */
#define MILLION 1000000

struct value value_real(double real)
{
    if (!isfinite(real))
        return value_null();
    if (fabs(real) <= EXACT_LIMIT && real == (double)(int64_t)real)
        return value_integer((int64_t)real);
    return (struct value){.type = VALUE_REAL, .real = real};
}

static size_t format_real(double real, char *text)
{
    if (fabs(real) < 1e9) {
        int64_t millionths = llround(real * MILLION);

        if ((double)millionths / MILLION == real)
            return number_format_fixed(text, millionths, 6);
    }

    size_t length = number_format_real(text, real);

    /* A rounded figure must not pass for an exact integer. */
    return strpbrk(text, ".e") ? length : (size_t)(stpcpy(text + length, ".0") - text);
}

size_t value_format(struct value value, char text[VALUE_TEXT_SIZE])
{
    if (value.type == VALUE_INTEGER)
        return number_format_int(text, value.integer);
    if (value.type == VALUE_REAL)
        return format_real(value.real, text);
    text[0] = '\0';
    return 0;
}

json_t *value_json(struct value value)
{
    if (value.type == VALUE_INTEGER)
        return json_integer(value.integer);
    return value.type == VALUE_REAL ? json_real(value.real) : json_null();
}

struct value sum_value(const struct sum *sum)
{
    int64_t low = (int64_t)sum->low;

    if (sum->high != (low < 0 ? -1 : 0))
        return value_real((double)sum->high * 0x1p64 + (double)sum->low + sum->real);
    return sum->real == 0 ? value_integer(low) : value_real((double)low + sum->real);
}
