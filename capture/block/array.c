/* A column as a JSON array of one width, which SQL can index. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "capture/block/block.h"
#include "common/number/number.h"

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Lays out `count` blank elements. */
static void array_start(struct array *array, size_t count, size_t longest)
{
    array->width = longest + 1;
    array->length = 1 + count * array->width;
    memset(array->text, ' ', array->length);
    for (size_t i = 1; i < count; i++)
        array->text[i * array->width] = ',';
    array->text[0] = '[';
    array->text[array->length - 1] = ']';
}

/* The quick way, for integers. Returns false if one is negative. */
static bool encode_counts(struct array *array, const int64_t *values, size_t count)
{
    char text[VALUE_TEXT_SIZE];
    int64_t max = 0;

    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0)
            return false;
        max = values[i] > max ? values[i] : max;
    }
    array_start(array, count, value_format(value_integer(max), text));
    for (size_t i = 0; i < count; i++)
        number_put_digits(array->text + (i + 1) * array->width, (uint64_t)values[i]);
    return true;
}

static void encode_any(struct array *array, const struct value *values, size_t count)
{
    char texts[SPAN_MAX_TICKS][VALUE_TEXT_SIZE];
    size_t lengths[SPAN_MAX_TICKS], longest = 0;

    for (size_t i = 0; i < count; i++) {
        lengths[i] = value_format(values[i], texts[i]);
        if (values[i].type == VALUE_NULL)
            lengths[i] = (size_t)(stpcpy(texts[i], "null") - texts[i]);
        longest = lengths[i] > longest ? lengths[i] : longest;
    }
    array_start(array, count, longest);
    for (size_t i = 0; i < count; i++)
        memcpy(array->text + (i + 1) * array->width - lengths[i], texts[i], lengths[i]);
}

void array_encode_values(struct array *array, const struct column *column, size_t begin, size_t end)
{
    struct value values[SPAN_MAX_TICKS];
    size_t count = end - begin;

    if (column->plain && encode_counts(array, column->integer + begin, count))
        return;
    for (size_t i = 0; i < count; i++)
        values[i] = column_sample(column, begin + i).value;
    encode_any(array, values, count);
}

bool array_encode_coverage(struct array *array, const struct column *column, size_t begin,
                           size_t end)
{
    struct value values[SPAN_MAX_TICKS];
    size_t count = end - begin;
    bool partial = false;

    for (size_t i = begin; !column->plain && i < end; i++)
        partial = partial || (column->type[i] != VALUE_NULL && column->coverage[i] != 1);
    if (!partial)
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = value_real(column->coverage[begin + i]);
    encode_any(array, values, count);
    return true;
}

size_t array_width(size_t length, size_t count)
{
    if (count == 0 || count > SPAN_MAX_TICKS || length == 0 || (length - 1) % count != 0)
        return 0;

    size_t width = (length - 1) / count;

    return width >= 2 && width <= VALUE_TEXT_SIZE ? width : 0;
}

/* Reads up to 15 digits with or without a point, which one division converts exactly. */
static bool parse_short(const char *at, const char *end, struct value *value)
{
    int64_t digits = 0, scale = 0;
    int64_t sign = *at == '-' ? -1 : 1;

    at += sign < 0;
    if (at == end || end - at > 15)
        return false;
    for (; at < end; at++) {
        if (*at == '.' && scale == 0) {
            scale = 1;
            continue;
        }
        if (*at < '0' || *at > '9')
            return false;
        digits = digits * 10 + (*at - '0');
        scale *= 10;
    }
    *value =
        scale ? value_real((double)(sign * digits) / (double)scale) : value_integer(sign * digits);
    return true;
}

static bool parse_element(const char *at, size_t length, struct value *value)
{
    const char *end = at + length;
    char text[VALUE_TEXT_SIZE], *stop;

    while (at < end - 1 && *at == ' ')
        at++;
    if (parse_short(at, end, value))
        return true;
    length = (size_t)(end - at);
    memcpy(text, at, length);
    text[length] = '\0';
    *value = value_null();
    if (strcmp(text, "null") == 0)
        return true;
    errno = 0;
    *value = value_integer(strtoll(text, &stop, 10));
    if (stop == text + length && errno == 0)
        return true;
    *value = value_real(strtod(text, &stop));
    return stop == text + length && value->type != VALUE_NULL;
}

/*
 * The number in the bytes that `mask` keeps of the eight before `end`, all converted at once. A
 * space reads as 0. A sign, a point or a letter sets the top bit of a byte in *bad.
 */
static inline uint64_t parse_eight(const char *end, uint64_t mask, uint64_t *bad)
{
    uint64_t bytes;

    memcpy(&bytes, end - 8, 8);

    /* Without two bits a space is 0, a digit is its value, and the rest are above 9. */
    uint64_t digits = le64toh(bytes) & (mask & EVERY_BYTE(0xcf));

    *bad |= digits | (digits + EVERY_BYTE(0x80 - 10));
    digits = (digits * (10 * 0x100 + 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 * 0x10000 + 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (digits * (10000 * UINT64_C(0x100000000) + 1)) >> 32;
}

/* The quick way, for integers of up to 16 digits that are not negative. False for all else. */
static bool decode_counts(const char *text, size_t width, size_t count, int64_t *values)
{
    size_t digits = width - 1, reach = digits > 8 ? 16 : 8, i = 0;
    uint64_t bad = 0;

    if (digits > 16)
        return false;

    uint64_t mask = UINT64_MAX << 8 * (reach - digits);

    /* Whole words would start before the text for the first few. */
    for (; i < count && (i + 1) * width < reach; i++) {
        struct value value;

        if (!parse_element(text + 1 + i * width, digits, &value) || value.type != VALUE_INTEGER)
            return false;
        values[i] = value.integer;
    }
    if (reach == 8) {
#pragma GCC unroll 4
        for (; i < count; i++)
            values[i] = (int64_t)parse_eight(text + (i + 1) * width, mask, &bad);
    }
#pragma GCC unroll 4
    for (; i < count; i++) {
        const char *end = text + (i + 1) * width;

        values[i] = (int64_t)(parse_eight(end - 8, mask, &bad) * 100000000 +
                              parse_eight(end, UINT64_MAX, &bad));
    }
    return (bad & EVERY_BYTE(0x80)) == 0;
}

bool array_decode_values(const char *text, size_t length, size_t count, struct column *column)
{
    size_t width = array_width(length, count);

    if (width == 0)
        return false;
    column_reset(column, 0);
    if (decode_counts(text, width, count, column->integer)) {
        column->count = count;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        struct sample sample;

        if (!parse_element(text + 1 + i * width, width - 1, &sample.value))
            return false;
        sample.coverage = sample.value.type != VALUE_NULL;
        column_push(column, &sample);
    }
    return true;
}

bool array_decode_coverage(const char *text, size_t length, struct column *column)
{
    size_t width = array_width(length, column->count);

    if (width == 0)
        return false;
    column_expand(column);

    /* An offline CPU gives its counter one coverage throughout. */
    bool repeats = column->count > 1 && memcmp(text + 1, text + 1 + width, length - width - 2) == 0;
    size_t distinct = repeats ? 1 : column->count;

    for (size_t i = 0; i < distinct; i++) {
        struct value value;

        if (!parse_element(text + 1 + i * width, width - 1, &value))
            return false;
        column->coverage[i] = value_as_double(value);
        if (column->coverage[i] < 0 || column->coverage[i] > 1)
            return false;
    }

    const double first = column->coverage[0];

    for (size_t i = distinct; i < column->count; i++)
        column->coverage[i] = first;
    return true;
}
