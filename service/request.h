/* One request, and the running service that it came to. */
#ifndef PMUDB_SERVICE_REQUEST_H
#define PMUDB_SERVICE_REQUEST_H

#include <microhttpd.h>

#include "common/buffer.h"
#include "common/params.h"
#include "service/gate.h"
#include "service/listener.h"
#include "service/service.h"

struct service {
    const struct service_config *config;
    struct listener listener;
    char *url;
    struct MHD_Daemon *daemon;
    struct clients *clients;
    struct store_pool *pool;
    struct cache *cache;
    struct sql_sandbox *sandbox;
    struct gate downloads, live_streams;
};

struct request {
    struct service *service;
    struct MHD_Connection *connection;
    struct client *client;
    char *target;                /* the path and query, not decoded */
    char method[16];             /* empty until the headers are in */
    const char *allowed_methods; /* of its path */
    struct buffer content;
    struct params params;
    int64_t started_ns;
    unsigned status; /* 0 until a reply is queued */
    uint64_t bytes_sent;
};

/* NULL if it is absent. */
static inline const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

#endif
