/* A counter as one PMU is to count it. A counter that spans clusters has one of these for each. */
#ifndef PMUDB_SAMPLER_PERF_EVENT_H
#define PMUDB_SAMPLER_PERF_EVENT_H

#include <linux/perf_event.h>

#include "capture/capture.h"
#include "sampler/event_list.h"
#include "sampler/perf/tracepoint.h"
#include "sampler/scope.h"

#define INTEL_SLOTS_CONFIG 0x0400

enum event_origin {
    ORIGIN_KERNEL, /* software events and tracepoints, which take no counter */
    ORIGIN_CORE,
    ORIGIN_UNCORE, /* counts for the whole machine, whatever the scope */
    ORIGIN_OTHER,  /* a PMU that is tied to no CPUs, such as msr */
};

enum event_method {
    METHOD_COUNT,
    METHOD_LEVEL,      /* the value read is the sample */
    METHOD_FIELD_SUM,  /* the sum of a field over a tracepoint's records */
    METHOD_FIELD_LAST, /* that field in the latest record */
    METHOD_SWITCHES,   /* the number of switch-out records, which an ordinary user may read */
};

struct planned_event {
    struct series series; /* but for its cpu */
    enum event_origin origin;
    enum event_method method;
    const struct pmu_device *device; /* may be NULL for ORIGIN_KERNEL */
    uint32_t type;
    struct pmu_config config;
    unsigned flags; /* of enum event_flag */
    struct tracepoint_field field;
    double scale;
    struct cpu_list cpus;

    bool is_cycles; /* fits the PMU's cycle counter, and so takes no slot */
    bool is_instructions;
    bool is_slots;    /* Intel's count of pipeline slots */
    bool needs_slots; /* a share of those, which counts only in a group that they lead */
    bool doubted;     /* the catalogue gives it to the core, but the kernel does not */
    int slots;        /* how many events the PMU counts at once; 0 if unknown */
    int wish;         /* shared by events that were asked to be counted together; 0 for none */
    bool loose;       /* the wish is a metric's, and yields if it cannot be met */
    bool repeat; /* another metric has it too, so it is needed only if they cannot be one group */

    int group;    /* shared by events that are opened as one group wherever they meet */
    bool bound;   /* in a task scope, it is opened on each of cpus rather than on any CPU */
    bool partial; /* in a task scope, the task can run where this counter is not counted */
    size_t slot;  /* in the row: of its one series, or of the first CPU's */
};

/* Where an event is opened. */
struct event_target {
    pid_t pid; /* -1 for everything on the CPU; a cgroup's descriptor */
    int cpu;   /* -1 for wherever the task runs */
    bool cgroup;
    bool on_exec; /* counting starts when the task next calls exec */
    bool pinned;  /* it goes before other programs' events, whatever its flags */
};

static inline bool target_is_task(const struct event_target *target)
{
    return target->pid >= 0 && !target->cgroup;
}

/* Whether it is opened on the scope's threads, and not on CPUs. */
bool event_follows_tasks(const struct planned_event *event, const struct scope *scope);
/* Whether it makes one series, and not one for each CPU. */
bool event_is_summed(const struct planned_event *event, const struct scope *scope);
/* Whether two summed events add up to one series. */
bool events_share_series(const struct planned_event *a, const struct planned_event *b);
/* Whether its values come from records in a ring buffer. It is then a group of its own. */
bool event_has_ring(const struct planned_event *event);

/* thread matters only if the event follows tasks. */
struct event_target event_target(const struct planned_event *event, const struct scope *scope,
                                 pid_t thread, int cpu);
/* A leader starts disabled, and its members count whenever it does. */
void event_attr(const struct planned_event *event, const struct event_target *target, bool leader,
                struct perf_event_attr *attr);

#endif
