/* Events of perf_event_open: opening, grouping and reading them. */
#ifndef PMUDB_SAMPLER_PERF_PERF_H
#define PMUDB_SAMPLER_PERF_PERF_H

#include <linux/perf_event.h>
#include <stddef.h>

#include "capture/model/model.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "sampler/host/host.h"

/* Tracepoints, as tracefs describes them. */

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

struct tracepoint_names {
    const char **items; /* "sched:sched_switch" */
    size_t count;
};

/*
 * The tracepoints that fit a shell pattern such as "sched:*", in any letter case and in name order.
 * A pattern with no colon is a group's. None is no failure. The list lives in arena.
 */
int tracepoint_list(const struct host *host, const char *pattern, struct arena *arena,
                    struct tracepoint_names *out, struct error *err);

/* A counter as one PMU is to count it. A counter that spans clusters has one of these for each. */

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

/* Intel's cores have few of these, each of which an event's config1 is written to. */
enum extra_register {
    REGISTER_NONE,
    REGISTER_OFFCORE,
    REGISTER_LATENCY,
    REGISTER_FRONTEND,
};

enum stack_mode {
    STACKS_AUTO, /* by the unwind tables, from a copy of the stack */
    STACKS_FP,   /* by frame pointers, with a short copy for leaves that keep none */
    STACKS_NONE,
};

extern const char *const stack_mode_names[]; /* ended by NULL */

/* Zeroed, an event is counted and not sampled. */
struct sampling {
    uint64_t hz, period; /* one of the two */
    enum stack_mode stacks;
};

#if defined(__x86_64__)
#define SAMPLED_REGISTERS 0xff01ff /* all but the flags and the segments */
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS 0x1ffffffff
#else
#define SAMPLED_REGISTERS 0
#endif

static inline bool sampling_is_on(const struct sampling *sampling)
{
    return sampling->hz || sampling->period;
}

/* Whether a hit says its weight. Asked for that, a software event would ignore a longer period. */
static inline bool sampling_is_weighed(const struct sampling *sampling)
{
    return sampling->period <= 1;
}

/* How much of the user's stack a hit copies. With any, it has the registers too. */
uint32_t sampling_stack_bytes(const struct sampling *sampling);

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
    struct sampling sampling;

    bool is_cycles, is_instructions;
    bool is_slots;     /* Intel's count of pipeline slots */
    bool needs_slots;  /* a share of those, which counts only in a group that they lead */
    bool doubted;      /* the catalogue gives it to the core, but the kernel does not */
    int slots;         /* how many general counters the PMU has; 0 if unknown */
    uint64_t counters; /* a bit for each of those that can count it */
    int fixed;         /* tells apart the counters that count just one event; 0 if it has none */
    enum extra_register extra;
    int wish;       /* shared by events that are to be counted together; 0 for none */
    bool is_packed; /* the wish is for the sake of metrics, and not the user's braces */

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
    bool on_exec;  /* counting starts when the task next calls exec */
    bool is_alone; /* the threads and processes that the task starts are not counted */
    bool is_fed;   /* it has a trigger, whose clock it must share */
    bool pinned;   /* it goes before other programs' events, whatever its flags */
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
bool event_is_clock(const struct planned_event *event);
/* Whether its values come from records in a ring buffer. It is then a group of its own. */
bool event_has_ring(const struct planned_event *event);

/* For one of a task scope's threads, on any CPU. */
struct event_target thread_target(const struct scope *scope, pid_t thread);
/* Where to try it: on the scope's first thread or cgroup, if it has any. */
struct event_target event_target(const struct planned_event *event, const struct scope *scope,
                                 int cpu);

/*
 * Turns one interval's raw deltas into a sample. A series may be fed by many kernel events, one
 * for each thread and each core PMU. Their counts and running times add up, and the time enabled
 * is added once for each thread. So time that a task spent on another cluster is no gap, and only
 * time that no PMU counted is made up by scaling.
 */

struct tally {
    double scale;  /* from a count to the series' unit */
    bool unscaled; /* some cluster cannot count it, so missing time is not made up */
    bool held;     /* a level that stays until the next reading */
    bool doubted;  /* the core may lack the event, so 0 is unknown until it has once counted */

    /* Of the current interval. For a sum over records, the two times count hits and records. */
    bool read;     /* some event was read */
    bool failed;   /* some event could not be read, so the sum is unknown */
    bool is_lossy; /* the missing time was not the kernel's choice, so it is not made up */
    int64_t value;
    uint64_t enabled, running;

    /* By how much earlier intervals ran over, because their events were read one after another. */
    uint64_t ahead;
    uint64_t held_time; /* when a held level was reported; 0 before the first */
};

/* Gives the interval's sample, and starts the next interval. */
struct sample tally_take(struct tally *tally);

/* The ring buffer of an event whose value lies in its records. Zeroed, it is not mapped. */

struct ring {
    struct perf_event_mmap_page *control;
    const unsigned char *data;
    size_t size; /* of data: a power of two */
};

/* Takes a smaller size than `size` if no more memory may be locked. Gives -1 with errno set. */
int ring_map(struct ring *ring, int fd, size_t size);

/* Adds the waiting records to tally, by the event's method, and frees their room. */
void ring_drain(struct ring *ring, const struct planned_event *event, struct tally *tally);

/* The records of a ring on each CPU, as one stream in the order of time. */

enum {
    FEED_WAS_FULL = PERF_RECORD_MAX + 1000 /* no record of the kernel's: it may have lost some */
};

/* Valid during the call that is given it. */
struct feed_record {
    uint32_t type;
    uint16_t misc;
    int cpu;
    size_t lane;
    pid_t pid, tid;   /* of the thread that was running */
    int64_t time_ns;  /* on the monotonic clock */
    uint64_t id;      /* of the event */
    const void *body; /* the rest: in a sample, what follows its time */
    size_t size;
};

typedef void feed_fn(void *context, const struct feed_record *record);

/* Sets what every event that writes to a feed must have. It must not ask for PERF_SAMPLE_IP. */
void feed_attr(struct perf_event_attr *attr);

/* A ring with less room than `margin` counts as full. */
struct feed *feed_new(const struct host *host, size_t margin);
/* With `depth` rings on each CPU. Below, a CPU plus a multiple of host_cpu_limit names one. */
struct feed *feed_new_deep(const struct host *host, size_t depth, size_t margin);
void feed_free(struct feed *feed); /* accepts NULL */
/* Readable when a ring has reached its event's watermark. */
int feed_fd(const struct feed *feed);

/* These two give -1 with errno set. An event gives a CPU its ring, and others then join that. */
int feed_map(struct feed *feed, int cpu, int fd, size_t size);
int feed_join(struct feed *feed, int cpu, int fd, uint64_t *id);
void feed_unmap(struct feed *feed, int cpu);

/* Gives `take` every record up to now, and returns that time. */
int64_t feed_drain(struct feed *feed, feed_fn *take, void *context);

/* Events that the kernel schedules together on one CPU or thread, and that one read returns. */

enum {
    GROUP_MAX_EVENTS = 64,
    GROUP_MAX_TRIGGERS = 3,
    GROUP_READ_FORMAT =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
};

/* The layout of that format. */
struct group_reading {
    uint64_t count, enabled, running;
    uint64_t values[GROUP_MAX_EVENTS + GROUP_MAX_TRIGGERS];
};

struct group_member {
    const struct planned_event *event;  /* NULL for a trigger */
    const struct perf_event_attr *attr; /* a trigger's */
    struct tally *tally;                /* NULL if its value is not wanted */
    bool keeps_time;                    /* it adds the time enabled to its tally */
    bool is_stand_in; /* the slots that event needs as its leader; it has no tally */
    int fd;
    uint64_t value; /* at the last read */
};

/* Set target, add members, and open. */
struct group {
    struct event_target target;
    struct group_member *members;
    size_t count;
    bool is_open;
    bool separate;             /* the kernel cannot read an inherited group at once */
    uint64_t enabled, running; /* as far as they have been taken */
    uint64_t read_enabled;     /* at the last read */
    struct group_reading
        *held; /* if set, group_read leaves its reading here, and tallies nothing */
    struct ring ring;
    const char *refused; /* the counter on which group_open failed */
};

/* Members keep their order, except that Intel's slots go first, and are added if needed. */
void group_add(struct group *group, const struct planned_event *event, struct tally *tally,
               bool keeps_time);
/* Adds an event that is there for its records, after the others. attr must outlive the group. */
void group_add_trigger(struct group *group, const struct perf_event_attr *attr);

/*
 * Opens all members, disabled, or none. Failure gives -1 with errno set and, unless host is NULL,
 * the cause in err and the member in `refused`.
 */
int group_open(struct group *group, const struct host *host, struct error *err);
/*
 * Whether a group on one CPU, not yet open, would wait for ever: opening checks it
 * against an empty PMU, but the NMI watchdog and other pinned events never give way.
 */
bool group_is_shut_out(struct group *group);
/* Starts counting, unless an exec is to do so. */
void group_enable(const struct group *group);

/*
 * Adds what was counted in the last dt_ns to the members' tallies. Returns false if the group has
 * stopped for good, as a CPU's groups do when it goes offline; only opening it again helps.
 */
bool group_read(struct group *group, int64_t dt_ns);
/* Its two last steps: a reading becomes the change since the last, which goes to the tallies. */
void group_advance(struct group *group, struct group_reading *reading);
void group_tally(const struct group *group, const struct group_reading *change);
size_t group_reading_size(const struct group *group);

/* The group can be opened again after group_close, but not after group_free. */
void group_close(struct group *group);
void group_free(struct group *group);

/*
 * The kernel takes the events off a program that gains privileges as it starts, and from then on
 * they read as those of a sleeping task do. A witness tells the two apart: it counts the command's
 * page faults, of which every program has one at its first instruction.
 */

/* Zeroed, it watches nothing. */
struct witness {
    int fd;
    struct ring ring; /* never read; without one, poll always reports a hang-up */
    bool lost;
};

/* pid is yet to call exec. If the kernel refuses, the witness watches nothing. */
void witness_open(struct witness *witness, pid_t pid);
/* Whether the command's events ended before its first instruction. */
bool witness_saw_loss(struct witness *witness);
void witness_close(struct witness *witness);

/* The limit on open files, which one descriptor for each event and CPU soon reaches. */

/* Raises the limit so that count more can be opened, or fails with the remedy. */
int descriptors_reserve(size_t count, struct error *err);
/* How many more can be opened, once the limit is raised as far as it goes. */
size_t descriptors_spare(void);

#endif
