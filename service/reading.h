/* Replying for a route that is an answer or a stream over the database. */
#ifndef PMUDB_SERVICE_READING_H
#define PMUDB_SERVICE_READING_H

#include "service/routes.h"

/* Gives 0 once it has replied, or -1. */
int reading_reply(const struct route *route, struct request *request, struct error *err);
/* The same for a stream that needs no connection. Takes the stream over. */
int reading_reply_stream(struct request *request, struct stream *stream, struct error *err);

#endif
