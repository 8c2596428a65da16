/* From a request's times to buckets. Functions return -1, with ERROR_USAGE or ERROR_LIMIT. */
#ifndef PMUDB_CAPTURE_QUERY_RANGE_H
#define PMUDB_CAPTURE_QUERY_RANGE_H

#include "capture/aggregate.h"

struct params;

/*
 * Reads a time since the start (90, 1.5m), before the end (-30s; at the earliest the start) or in
 * RFC 3339, which may lie before the start. `name` is what the message calls it.
 */
int range_parse_time(const struct capture *capture, const char *name, const char *text,
                     int64_t *t_ns, struct error *err);

/* The buckets that from, to, step and points ask for, for an answer of series_count series. */
int range_buckets(const struct capture *capture, const struct params *params, size_t series_count,
                  struct buckets *buckets, struct error *err);

#endif
