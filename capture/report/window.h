/* The part of a capture that a report covers. */
#ifndef PMUDB_CAPTURE_REPORT_WINDOW_H
#define PMUDB_CAPTURE_REPORT_WINDOW_H

#include "capture/aggregate.h"

struct params;

/* Reads from and to, each a time or a mark's text, into at most `points` buckets. Returns the marks
 * in that range as JSON, or NULL on failure. */
json_t *window_read(struct store *store, const struct capture *capture, const struct params *params,
                    size_t points, struct buckets *buckets, struct error *err);

#endif
