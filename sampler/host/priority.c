/* Gets the sampling thread its CPU on time, even on a busy machine. */
#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/host/host.h"

/* Not real-time: a loop that cannot keep up must not be able to starve a CPU. */
enum {
    HIGHEST_NICE = -20,
    SHORTEST_SLICE_NS = 100000, /* from Linux 6.12, a shorter slice preempts longer ones */
};

/* The first version of the kernel's struct sched_attr, which libc has only lately declared. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

static bool set_scheduling(int nice, uint64_t slice_ns)
{
    struct scheduling scheduling = {
        .size = sizeof(scheduling), .policy = SCHED_OTHER, .nice = nice, .runtime = slice_ns};

    return syscall(SYS_sched_setattr, 0, &scheduling, 0) == 0;
}

bool priority_raise(void)
{
    if (sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) != 0)
        return false;
    return set_scheduling(HIGHEST_NICE, SHORTEST_SLICE_NS) || set_scheduling(0, SHORTEST_SLICE_NS);
}

void priority_restore(void)
{
    set_scheduling(0, 0);
}
