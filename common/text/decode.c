/* The one place where bytes become text. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "common/text/text.h"

enum {
    PIECE_SIZE = 16384
};

const char *text_encoding_marked(const char *bytes)
{
    bool marked = text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff");

    return marked ? "UTF-16" : NULL;
}

static int convert(iconv_t converter, FILE *from, const char *encoding, FILE *to, struct error *err)
{
    char bytes[PIECE_SIZE], text[PIECE_SIZE];
    size_t left = 0;
    int fault = 0;

    while (fault == E2BIG || !feof(from)) {
        char *in = bytes, *out = text;
        size_t room = sizeof(text);

        left += fread(bytes + left, 1, sizeof(bytes) - left, from);
        if (ferror(from))
            return error_errno(err, "cannot read it");
        fault = iconv(converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
        if (fwrite(text, 1, sizeof(text) - room, to) < sizeof(text) - room || fflush(to) != 0)
            return error_errno(err, "cannot keep its text");
        if (fault == EILSEQ)
            return error_set(err, ERROR_INPUT, "invalid %s", encoding);
        memmove(bytes, in, left);
    }
    return left ? error_set(err, ERROR_INPUT, "invalid %s: it ends inside a character", encoding)
                : 0;
}

int text_convert(FILE *from, const char *encoding, FILE *to, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_USAGE, "unknown encoding '%s'; `iconv -l` lists them",
                         encoding);
    int rc = convert(converter, from, encoding, to, err);
    iconv_close(converter);
    return rc;
}

static ssize_t append(void *buffer, const char *bytes, size_t size)
{
    buffer_add(buffer, bytes, size);
    return (ssize_t)size;
}

static int convert_buffer(struct buffer *text, const char *encoding, struct error *err)
{
    struct buffer bytes = *text;
    FILE *from = fmemopen(bytes.data, bytes.length, "r");
    FILE *to = fopencookie(text, "w", (cookie_io_functions_t){.write = append});

    *text = (struct buffer){0};
    buffer_add_text(text, "");
    int rc = from && to ? text_convert(from, encoding, to, err) : error_errno(err, "cannot decode");
    if (from)
        fclose(from);
    if (to)
        fclose(to);
    buffer_free(&bytes);
    return rc;
}

int text_decode(struct buffer *text, const char *encoding, struct error *err)
{
    buffer_add_text(text, "");
    if (!encoding)
        encoding = text_encoding_marked(text->data);
    int rc = encoding ? convert_buffer(text, encoding, err) : 0;
    size_t mark = text_mark_length(text->data);

    if (mark) {
        memmove(text->data, text->data + mark, text->length - mark);
        buffer_truncate(text, text->length - mark);
    }
    return rc < 0 ? -1 : encoding || mark;
}
