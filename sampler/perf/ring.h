/* The ring buffer of an event whose value lies in its records. Zeroed, it is not mapped. */
#ifndef PMUDB_SAMPLER_PERF_RING_H
#define PMUDB_SAMPLER_PERF_RING_H

#include "sampler/perf/event.h"
#include "sampler/perf/tally.h"

struct ring {
    struct perf_event_mmap_page *control;
    const unsigned char *data;
    size_t size; /* of data: a power of two */
};

/* Takes a smaller size than `size` if no more memory may be locked. Gives -1 with errno set. */
int ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Adds the waiting records to tally, by the event's method, and frees their room. */
void ring_drain(struct ring *ring, const struct planned_event *event, struct tally *tally);

#endif
