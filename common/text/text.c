/* Small operations on NUL-terminated text. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "common/base/base.h"
#include "common/text/text.h"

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

bool text_is_printable(const char *text)
{
    for (size_t at = 0, length, size = strlen(text); at < size; at += length) {
        length = text_utf8_length(text + at, size - at);
        if (length == 0 || (unsigned char)text[at] < ' ' || text[at] == 0x7f)
            return false;
    }
    return true;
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
