/* A source's table of the counters that it knows, and the series that it has declared for them. */
#ifndef PMUDB_SAMPLER_SOURCES_COUNTER_H
#define PMUDB_SAMPLER_SOURCES_COUNTER_H

#include "sampler/source.h"

#define COUNTER_ALIASES 2

struct counter {
    struct source_series series; /* its event is the canonical name */
    const char *aliases[COUNTER_ALIASES];
};

/* The index of the counter with this name or alias, in any letter case; else -1. */
int counter_find(const struct counter *table, size_t count, const char *name);

/* A declared series. What counter and part stand for is up to the source. */
struct binding {
    size_t slot;
    int counter;
    int part; /* a CPU number, or an index of a device */
};

struct bindings {
    struct binding *items; /* to be freed */
    size_t count;
};

void bindings_add(struct bindings *bindings, struct row *row, const struct source_series *series,
                  int counter, int part);

/* Declares the series once for each CPU in the request's scope, which becomes its part. */
void bindings_add_cpus(struct bindings *bindings, struct row *row,
                       const struct source_series *series, int counter,
                       const struct source_request *request);

/* One more than the host's highest CPU number, to size an array by. */
size_t request_cpu_limit(const struct source_request *request);

/* Stores part of whole in percent, to two decimals. */
void row_set_percent(struct row *row, size_t slot, double part, double whole);

#endif
