/* A thread's own events are put on a PMU only while it runs there, so a trial must move to it. */
#ifndef PMUDB_SAMPLER_AFFINITY_H
#define PMUDB_SAMPLER_AFFINITY_H

#include <sched.h>

#include "sampler/cpu_list.h"

struct affinity {
    cpu_set_t cpus[CPU_LIST_LIMIT / CPU_SETSIZE];
    bool moved;
};

/* Moves the calling thread to cpu, if it may run there, and notes in before where it could run. */
void affinity_move(int cpu, struct affinity *before);
void affinity_restore(const struct affinity *before);

#endif
