/* A line for each request. */
#ifndef PMUDB_SERVICE_ACCESS_LOG_H
#define PMUDB_SERVICE_ACCESS_LOG_H

#include "service/request.h"

/* TIME CLIENT "METHOD TARGET" STATUS BYTES SECONDS. Does nothing unless a log was asked for. */
void access_log_write(const struct request *request);

#endif
