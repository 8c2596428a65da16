/*
 * How series appear to Prometheus. A scrape and a backfill use the same names and labels, so that
 * one continues the other. Counters' names are labels: no two then collide, whatever they hold.
 */
#ifndef PMUDB_CAPTURE_OUT_EXPOSITION_H
#define PMUDB_CAPTURE_OUT_EXPOSITION_H

#include "capture/aggregate.h"
#include "common/buffer.h"

enum family {
    FAMILY_COUNTER,  /* the running sum of a delta */
    FAMILY_NET,      /* the same where it can fall, which a counter must not */
    FAMILY_READING,  /* a gauge */
    FAMILY_COVERAGE, /* the rest are only scraped */
    FAMILY_LAST_TICK,
    FAMILY_LIVE,
    FAMILIES,
};

/* `whole` sums up all the series' samples. */
enum family exposition_family(const struct series *series, const struct summary *whole);

/* The HELP and TYPE lines. */
void exposition_add_header(struct buffer *out, enum family family, bool openmetrics);

/* A sample's line up to its value. Without a series, or a capture too, it lacks their labels. */
void exposition_add_name(struct buffer *out, enum family family, const struct capture *capture,
                         const struct series *series);

/*
 * A summary of each series' ticks after after_ns (0: all), to be freed; NULL on failure. Hold the
 * snapshot that loaded the capture.
 */
struct summary *exposition_summarise(struct store *store, const struct capture *capture,
                                     int64_t after_ns, struct error *err);

#endif
