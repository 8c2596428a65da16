/* The HTTP service. It only reads the database, from threads of its own. */
#ifndef PMUDB_SERVICE_API_API_H
#define PMUDB_SERVICE_API_API_H

#include <stdbool.h>
#include <stdio.h>

#include "common/base/base.h"

#define SERVICE_DEFAULT_LISTEN "127.0.0.1:8417"

/* Everything here must outlive the service. Text that is not given is NULL. */
struct service_config {
    const char *database;
    const char *listen;             /* HOST:PORT, [IPV6]:PORT, or a port on loopback */
    const char *token;              /* the bearer token that requests must carry */
    bool no_auth;                   /* allows listening beyond loopback without one */
    const char *tls_cert, *tls_key; /* PEM text */
    const char **origins;           /* allowed by CORS, "*" for any; ends with NULL */
    const char **hosts;             /* Host names allowed beside loopback's; ends with NULL */
    bool no_sql;
    int64_t sql_timeout_ns;
    FILE *access_log;
    const struct reporter *reporter; /* hears of failures that are not the client's */
};

struct service;

/* Returns once it listens, or gives NULL. Its threads take no signals. */
struct service *service_start(const struct service_config *config, struct error *err);
/* Such as http://127.0.0.1:8417, with the port that it really has. */
const char *service_url(const struct service *service);
/* Ends the streams, waits for the requests under way and releases everything. Accepts NULL. */
void service_stop(struct service *service);

#endif
