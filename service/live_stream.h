/* Server-sent events: waiting for a live capture's ticks on the connection's own thread. */
#ifndef PMUDB_SERVICE_LIVE_STREAM_H
#define PMUDB_SERVICE_LIVE_STREAM_H

#include "service/request.h"

int live_stream_reply(struct request *request, struct error *err);

#endif
