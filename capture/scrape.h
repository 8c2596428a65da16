/* Live captures as Prometheus scrapes them. */
#ifndef PMUDB_CAPTURE_SCRAPE_H
#define PMUDB_CAPTURE_SCRAPE_H

#include "common/error.h"

struct buffer;
struct store;

#define SCRAPE_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/*
 * GET /metrics: appends each live capture's deltas as cumulative counters, and its gauges' last
 * readings. Call it outside any transaction. Returns -1 on failure.
 */
int capture_scrape(struct store *store, struct buffer *out, struct error *err);

#endif
