/* Which series a request's cpu and device parameters keep, and how `by` sets them apart. */
#ifndef PMUDB_CAPTURE_QUERY_FILTER_H
#define PMUDB_CAPTURE_QUERY_FILTER_H

#include "capture/reader.h"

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

#endif
