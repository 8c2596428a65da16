/* Who may ask: the Host header, the bearer token and CORS origins. */
#ifndef PMUDB_SERVICE_GUARD_H
#define PMUDB_SERVICE_GUARD_H

#include "service/request.h"

/* Refuses a name that is not ours, which is how a web page would reach loopback by DNS rebinding.
 */
int guard_host(const struct request *request, struct error *err);
int guard_token(const struct request *request, struct error *err);
/* The value for Access-Control-Allow-Origin, or NULL. */
const char *guard_allowed_origin(const struct request *request);

#endif
