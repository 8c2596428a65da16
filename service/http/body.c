#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "service/http/http.h"

uint64_t body_hash(const char *bytes, size_t size)
{
    uint64_t hash = size;

    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;

        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

struct body *body_new(struct buffer *content, const char *content_type)
{
    struct body *body = xmalloc(sizeof *body);

    atomic_init(&body->references, 1);
    body->content_type = content_type;
    body->content = *content;
    *content = (struct buffer){0};
    snprintf(body->etag, sizeof body->etag, "\"%016" PRIx64 "\"",
             body_hash(body->content.data, body->content.length));
    return body;
}

struct body *body_share(struct body *body)
{
    atomic_fetch_add(&body->references, 1);
    return body;
}

void body_release(void *body)
{
    struct body *self = body;

    if (self && atomic_fetch_sub(&self->references, 1) == 1) {
        buffer_free(&self->content);
        free(self);
    }
}
