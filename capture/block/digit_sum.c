/* Sums part of an array without reading its numbers: digits are added place by place. */
#include <endian.h>
#include <string.h>

#include "capture/block/block.h"

enum {
    PLACES = 16,
    MOST_ADDENDS = UINT8_MAX / 9, /* before a place would overflow its byte */
};

/* The compiler maps these to SSE2 or NEON. */
typedef uint8_t place_vector __attribute__((vector_size(PLACES)));
typedef uint64_t word_vector __attribute__((vector_size(PLACES)));

/* Clears two bits, after which a space is 0, a digit is its value, and the rest are above 9. */
static place_vector element_mask(size_t digits)
{
    static const char ramp[] = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                               "\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf\xcf";
    place_vector mask;

    memcpy(&mask, ramp + digits, PLACES);
    return mask;
}

/* The number that eight places stand for, each of which may hold up to 255. */
static uint64_t weigh_places(uint64_t word)
{
    const uint64_t bytes = UINT64_C(0x00ff00ff00ff00ff), pairs = UINT64_C(0x0000ffff0000ffff);

    word = le64toh(word);
    word = (word & bytes) * 10 + (word >> 8 & bytes);
    word = (word & pairs) * 100 + (word >> 16 & pairs);
    return (word & UINT32_MAX) * 10000 + (word >> 32);
}

/* Sums `count` elements; the first ends at `end`, at least PLACES bytes into its memory. */
static inline bool add_elements(const char *end, size_t width, size_t count, uint64_t *sum)
{
    place_vector mask = element_mask(width - 1), above_nine = {0};
    const char *at = end - PLACES;
    size_t offset = 0;

    for (size_t run; count > 0; count -= run) {
        place_vector places = {0}, digits;

        run = count < MOST_ADDENDS ? count : MOST_ADDENDS;
#pragma GCC unroll 4
        for (size_t i = 0; i < run; i++, offset += width) {
            memcpy(&digits, at + offset, PLACES);
            digits &= mask;
            places += digits;
            above_nine |= digits;
            above_nine |= digits + (0x80 - 10);
        }
        *sum += weigh_places(((word_vector)places)[0]) * 100000000 +
                weigh_places(((word_vector)places)[1]);
    }
    above_nine &= 0x80;
    return !(((word_vector)above_nine)[0] | ((word_vector)above_nine)[1]);
}

bool digit_sum(const char *text, size_t width, size_t begin, size_t end, int64_t *sum)
{
    uint64_t total = 0;

    if (width < 2 || width > PLACES + 1)
        return false;
    /* A whole vector would start before the text for the first few. */
    for (; begin < end && (begin + 1) * width < PLACES; begin++) {
        char padded[PLACES] = {0};

        memcpy(padded + PLACES - width, text + begin * width, width);
        if (!add_elements(padded + PLACES, width, 1, &total))
            return false;
    }
    if (begin < end && !add_elements(text + (begin + 1) * width, width, end - begin, &total))
        return false;
    *sum = (int64_t)total;
    return true;
}
