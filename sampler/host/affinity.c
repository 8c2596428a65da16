/* A thread's own events are put on a PMU only while it runs there, so a trial must move to it. */
#include "sampler/host/host.h"

void affinity_move(int cpu, struct affinity *before)
{
    struct affinity only = {0};

    CPU_SET_S((size_t)cpu, sizeof(only.cpus), only.cpus);
    before->moved = sched_getaffinity(0, sizeof(before->cpus), before->cpus) == 0 &&
                    sched_setaffinity(0, sizeof(only.cpus), only.cpus) == 0;
}

void affinity_restore(const struct affinity *before)
{
    if (before->moved)
        sched_setaffinity(0, sizeof(before->cpus), before->cpus);
}
