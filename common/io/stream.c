/* Output that is pulled a piece at a time, so a long answer needs little memory. */
#include <unistd.h>

#include "common/io/io.h"

enum {
    FILE_PIECE_BYTES = 65536
};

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

struct file_stream {
    struct stream stream;
    int fd;
};

static int file_stream_next(struct stream *stream, struct buffer *out, struct error *err)
{
    int fd = ((struct file_stream *)stream)->fd;
    ssize_t size = read(fd, buffer_reserve(out, FILE_PIECE_BYTES), FILE_PIECE_BYTES);

    if (size < 0)
        return error_errno(err, "cannot read a temporary file");
    buffer_advance(out, (size_t)size);
    return size > 0;
}

static void file_stream_close(struct stream *stream)
{
    close(((struct file_stream *)stream)->fd);
    free(stream);
}

struct stream *stream_from_file(int fd, const char *content_type)
{
    struct file_stream *self = xmalloc(sizeof *self);

    *self = (struct file_stream){.stream = {.content_type = content_type,
                                            .size = (uint64_t)lseek(fd, 0, SEEK_END),
                                            .next = file_stream_next,
                                            .close = file_stream_close},
                                 .fd = fd};
    lseek(fd, 0, SEEK_SET);
    return &self->stream;
}

void stream_close(struct stream *stream)
{
    if (stream)
        stream->close(stream);
}
