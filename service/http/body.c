/* A finished reply body, shared by counting references. */
#include <inttypes.h>

#include "service/http/http.h"

struct body *body_new(struct buffer *content, const char *content_type)
{
    struct body *body = xmalloc(sizeof *body);

    atomic_init(&body->references, 1);
    body->content_type = content_type;
    body->content = *content;
    *content = (struct buffer){0};
    snprintf(body->etag, sizeof body->etag, "\"%016" PRIx64 "\"",
             hash_bytes(0, body->content.data, body->content.length));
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
