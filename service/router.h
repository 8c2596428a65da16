/* From a whole request to its reply. */
#ifndef PMUDB_SERVICE_ROUTER_H
#define PMUDB_SERVICE_ROUTER_H

#include "service/request.h"

void router_answer(struct request *request);

#endif
