/* Sending replies. Each function queues one, with the headers that all share, and gives 0. */
#ifndef PMUDB_SERVICE_REPLY_H
#define PMUDB_SERVICE_REPLY_H

#include "common/stream.h"
#include "schema/store.h"
#include "service/body.h"
#include "service/request.h"

#define JSON_TYPE "application/json"

/* JSON as a reply carries it. Both release value. */
void reply_write_json(struct buffer *out, json_t *value);
struct body *reply_json_body(json_t *value);

/* 200, or 304 if the client has it. Takes over the reference. filename may be NULL. */
int reply_body(struct request *request, struct body *body, const char *filename);
/* {"error": {"status", "message"}}. A status of 0 follows the error's kind. */
int reply_error(struct request *request, unsigned status, const struct error *err);
/* The answer to OPTIONS, a CORS preflight included. */
int reply_options(struct request *request);

/* A stream under way, with what it holds until it ends. */
struct transfer {
    struct stream *stream;
    struct buffer pending; /* already pulled from it */
    struct store *store;   /* closed at the end; may be NULL */
    struct gate *gate;     /* left at the end */
};

/* Takes over everything in transfer. */
int reply_stream(struct request *request, const struct transfer *transfer);

#endif
