/* Small operations on NUL-terminated text. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "common/base/base.h"
#include "common/text/text.h"

enum {
    DISTANCE_BYTES = 64
};

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_with_nocase(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);

    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_matches_any(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

const char *text_skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + (text_skip_spaces(text) - text);
}

size_t text_utf8_length(const char *text, size_t size)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = size ? (unsigned char)text[0] : 0xff;

    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || length > size)
        return 0;
    uint32_t point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (uint32_t)(text[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

char *text_repair(const char *text, size_t size)
{
    struct buffer out = {0};
    size_t start = 0, at = 0;

    while (at < size) {
        size_t length = text[at] ? text_utf8_length(text + at, size - at) : 0;

        if (length) {
            at += length;
            continue;
        }
        buffer_add(&out, text + start, at - start);
        buffer_add_text(&out, "\xef\xbf\xbd");
        start = ++at;
    }
    buffer_add(&out, text + start, at - start);
    return buffer_take(&out);
}

size_t text_distance(const char *a, const char *b)
{
    size_t n_a = strnlen(a, DISTANCE_BYTES), n_b = strnlen(b, DISTANCE_BYTES);
    size_t row[DISTANCE_BYTES + 1];

    for (size_t j = 0; j <= DISTANCE_BYTES; j++)
        row[j] = j;
    for (size_t i = 0; i < n_a; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < n_b; j++) {
            size_t best = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));

            diagonal = row[j + 1];
            if (row[j] + 1 < best)
                best = row[j] + 1;
            row[j + 1] = diagonal + 1 < best ? diagonal + 1 : best;
        }
    }
    return row[n_b];
}
