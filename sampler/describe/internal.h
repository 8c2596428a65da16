/* What this process may count through perf_event_open, found by trying each kind of event. */
#ifndef PMUDB_SAMPLER_DESCRIBE_INTERNAL_H
#define PMUDB_SAMPLER_DESCRIBE_INTERNAL_H

#include <jansson.h>

#include "sampler/describe/describe.h"
#include "sampler/host/host.h"

/*
 * An array of {name, title, ok, cause, remedy}, whose names are command, kernel, machine, hardware
 * and tracepoints. cause and remedy are null where ok is true. host must be live.
 */
json_t *abilities_json(const struct host *host, const struct privileges *privileges);

#endif
