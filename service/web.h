/* The dashboard's files, embedded from service/web/. They hold no data, so they need no token. */
#ifndef PMUDB_SERVICE_WEB_H
#define PMUDB_SERVICE_WEB_H

#include "common/asset.h"
#include "service/request.h"

/* The file that a request's target names, or NULL. */
const struct asset *web_find(const char *target);
void web_reply(struct request *request, const struct asset *file);

#endif
