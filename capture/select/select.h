/* Which captures, series and times a request selects. */
#ifndef PMUDB_CAPTURE_SELECT_SELECT_H
#define PMUDB_CAPTURE_SELECT_SELECT_H

#include "capture/storage/storage.h"

/* Which series a request's cpu and device parameters keep, and how `by` sets them apart. */

#define FILTER_MAX_ITEMS 4096 /* CPU ranges and devices together */

struct params;

struct cpu_range {
    int64_t first, last;
};

/* An empty list keeps all. */
struct series_filter {
    struct cpu_range *cpus;
    size_t cpu_count;
    const char **devices; /* these point into the params */
    size_t device_count;
    bool by_cpu, by_device;
};

/* Reads cpu, device and by. Returns -1 on failure. Free the filter either way. */
int filter_parse(const struct params *params, struct series_filter *filter, struct error *err);
void filter_free(struct series_filter *filter);

bool filter_keeps(const struct series_filter *filter, const struct series *series);

/* Orders series by what `by` sets apart; 0 for two that are to be combined. */
int filter_compare(const struct series_filter *filter, const struct series *a,
                   const struct series *b);

/* Whether `name` is the series' counter or event, in any letter case. */
bool filter_is_called(const struct series *series, const char *name);

/* Fails, with ERROR_NOT_FOUND and near names, unless a loaded series is called so. */
int filter_check_counter(const struct capture *capture, const char *name, struct error *err);

/* From a request's times to buckets. Functions return -1, with ERROR_USAGE or ERROR_LIMIT. */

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

/* The part of a capture that a report covers. */

struct params;

/* Reads from and to, each a time or a mark's text, into at most `points` buckets. Returns the marks
 * in that range as JSON, or NULL on failure. */
json_t *window_read(struct store *store, const struct capture *capture, const struct params *params,
                    size_t points, struct buckets *buckets, struct error *err);

#endif
