/* Tracepoints, as tracefs describes them. */
#ifndef PMUDB_SAMPLER_PERF_TRACEPOINT_H
#define PMUDB_SAMPLER_PERF_TRACEPOINT_H

#include "sampler/host.h"

/* An integer in a tracepoint's record. */
struct tracepoint_field {
    size_t offset, size;
    bool is_signed;
};

struct tracepoint {
    char name[256]; /* "sched:sched_switch", as the kernel spells it */
    uint64_t id;
    struct tracepoint_field field;
};

/* name is "group:name" or "group/name", in any letter case. field may be NULL. */
int tracepoint_find(const struct host *host, const char *name, const char *field,
                    struct tracepoint *found, struct error *err);

#endif
