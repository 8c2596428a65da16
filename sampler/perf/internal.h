/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_PERF_INTERNAL_H
#define PMUDB_SAMPLER_PERF_INTERNAL_H

#include "sampler/perf/perf.h"

enum {
    READ_FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, from Linux 6.0 */
};

/* A leader starts disabled, and its members count whenever it does. */
void event_attr(const struct planned_event *event, const struct event_target *target, bool leader,
                struct perf_event_attr *attr);

void ring_unmap(struct ring *ring);
/* A record may wrap around the end. */
void ring_copy(const struct ring *ring, uint64_t position, void *out, size_t size);

/* Events that share a group or a ring must share their clock. */
void attr_use_monotonic_clock(struct perf_event_attr *attr);

#endif
