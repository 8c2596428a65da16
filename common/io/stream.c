/* Output that is pulled a piece at a time, so a long answer needs little memory. */
#include "common/io/io.h"

struct buffer_stream {
    struct stream stream;
    struct buffer content;
};

static int buffer_stream_next(struct stream *stream, struct buffer *out, struct error *err)
{
    struct buffer *content = &((struct buffer_stream *)stream)->content;

    (void)err;
    if (out->length == 0) {
        buffer_free(out);
        *out = *content;
        *content = (struct buffer){0};
    } else {
        buffer_add(out, content->data, content->length);
    }
    return 0;
}

static void buffer_stream_close(struct stream *stream)
{
    buffer_free(&((struct buffer_stream *)stream)->content);
    free(stream);
}

struct stream *stream_from_buffer(struct buffer *content, const char *content_type)
{
    struct buffer_stream *self = xcalloc(1, sizeof *self);

    self->stream.content_type = content_type;
    self->stream.next = buffer_stream_next;
    self->stream.close = buffer_stream_close;
    self->content = *content;
    *content = (struct buffer){0};
    return &self->stream;
}

void stream_close(struct stream *stream)
{
    if (stream)
        stream->close(stream);
}
