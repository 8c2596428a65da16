/* A finished reply body with its ETag, shared between the cache and the connections that send it.
 */
#ifndef PMUDB_SERVICE_BODY_H
#define PMUDB_SERVICE_BODY_H

#include <stdatomic.h>
#include <stdint.h>

#include "common/buffer.h"

struct body {
    atomic_int references;
    const char *content_type;
    char etag[20];
    struct buffer content;
};

/* Takes content's memory and leaves it empty. content_type must be a literal. */
struct body *body_new(struct buffer *content, const char *content_type);
struct body *body_share(struct body *body);
/* Accepts NULL. The argument is untyped to suit libmicrohttpd's callback. */
void body_release(void *body);

/* Quick, and not made to resist an attacker. */
uint64_t body_hash(const char *bytes, size_t size);

#endif
