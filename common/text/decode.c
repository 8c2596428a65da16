/* The one place where bytes become text. */
#include <string.h>

#include "common/text/text.h"

const char *text_encoding_marked(const char *bytes)
{
    bool marked = text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff");

    return marked ? "UTF-16" : NULL;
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
