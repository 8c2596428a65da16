/* Takes the hits of a plan's sampled events, and unwinds and names them, on threads of its own. */
#ifndef PMUDB_SAMPLER_STACKS_STACKS_H
#define PMUDB_SAMPLER_STACKS_STACKS_H

#include "sampler/plan/plan.h"

/* A hit; or, if lost or is_throttle is set, word of hits that are missing. */
struct taken_hit {
    int64_t time_ns; /* on the monotonic clock */
    size_t event;    /* the slot of one of the plan's sampled events */
    int cpu;
    pid_t pid, tid;
    int64_t weight;
    struct frame *frames; /* from the leaf */
    size_t frame_count;
    bool is_cut;
    int64_t lost;
    bool is_throttle;
};

struct profiler;

/* Opens the events, disabled. Every other call accepts NULL, and one thread makes them all. */
struct profiler *profiler_open(const struct plan *plan, struct error *err);
int profiler_start(struct profiler *profiler, struct error *err);
/* No more hits are taken. Those that have been are still to come. */
void profiler_stop(struct profiler *profiler);
void profiler_close(struct profiler *profiler);

/* Readable while profiler_take has something to do. */
int profiler_fd(const struct profiler *profiler);

typedef int hit_fn(void *context, const struct taken_hit *hit, struct error *err);

/* Gives `take` the next few hits. Returns 1, 0 when a stopped profiler has no more, or -1. */
int profiler_take(struct profiler *profiler, hit_fn *take, void *context, struct error *err);
/* Every hit up to this time has been given. */
int64_t profiler_passed_ns(struct profiler *profiler);

/* After the last hit, says what went wrong on the way. */
void profiler_warn(const struct profiler *profiler);

#endif
