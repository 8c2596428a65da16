/* Output that is pulled a piece at a time, so a long answer needs little memory. */
#ifndef PMUDB_COMMON_STREAM_H
#define PMUDB_COMMON_STREAM_H

#include "common/buffer.h"
#include "common/error.h"

/* An implementation puts this first in its own struct. */
struct stream {
    const char *content_type;
    const char *filename; /* offered for a download, or NULL */
    /* Appends the next piece. Gives 1 if more follows, 0 after the last piece, or -1. */
    int (*next)(struct stream *stream, struct buffer *out, struct error *err);
    /* Releases the stream itself too. */
    void (*close)(struct stream *stream);
};

/* A stream of one piece. Takes content's memory and leaves it empty. */
struct stream *stream_from_buffer(struct buffer *content, const char *content_type);
/* Accepts NULL. */
void stream_close(struct stream *stream);

#endif
