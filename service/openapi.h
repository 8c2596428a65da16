/* The OpenAPI 3.1 document: the route table, with the bodies' schemas from schemas.json. */
#ifndef PMUDB_SERVICE_OPENAPI_H
#define PMUDB_SERVICE_OPENAPI_H

#include "service/request.h"

int openapi_reply(struct request *request, struct error *err);

#endif
