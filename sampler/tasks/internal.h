/* The parts that follow tasks, lowest first: a file calls only those above it here. */
#ifndef PMUDB_SAMPLER_TASKS_INTERNAL_H
#define PMUDB_SAMPLER_TASKS_INTERNAL_H

#include "sampler/tasks/tasks.h"

/* Times are on the monotonic clock, and 0 if they are not known. */

/* /proc counts times in these, and a running thread's total may be as much behind. */
#define CLOCK_TICK_NS (10 * NS_PER_MS)

/* A thread's time on CPUs. Like the kernel's totals, it runs on through an exec. */
struct thread_time {
    int64_t heard_ns;                  /* by the records */
    int64_t read_ns;                   /* by its totals */
    int64_t made_up_ns, made_up_at_ns; /* what those last added, and when they were read */
    int64_t elsewhere_ns; /* on CPUs outside the scope, since its totals were last read */
};

/* What becomes one stored task: a thread while it runs one program. */
struct tracked_thread {
    struct tracked_process *process;
    struct tracked_thread *leader;
    pid_t tid;
    char comm[TASK_COMM_SIZE];
    char *command;
    int64_t number; /* in the capture; -1 until it is stored */
    int64_t start_ns, end_ns;
    struct thread_time time;
    size_t users; /* the other threads that it leads, and the CPUs that it is on */
    bool in_scope;
    bool is_heard;            /* the kernel's records give its time and its switches */
    bool is_settled;          /* it has ended, and nothing more can be read of it */
    bool awaits_report;       /* it ended in the exec of another thread, which took its id */
    bool is_probed_late;      /* and they have not yet been read */
    bool has_memory;          /* a step has read it */
    bool is_dirty;            /* what is stored of it is out of date */
    bool has_run, has_values; /* in this step */
    struct usage last;        /* its totals when they were last read */
    struct layout probes;     /* counters of its own */
    /* Of this step, by slot: the figures and the events; then again, how long each was counted. */
    int64_t values[];
};

struct tracked_process {
    pid_t pid, ppid;
    struct tracked_thread **threads; /* the oldest first */
    size_t thread_count;
    struct tracked_thread *leader; /* its main thread, since the last exec */
    int64_t origin;                /* the first number that one of its threads got, or -1 */
    bool in_scope;                 /* and so are the threads and processes that it starts */
    bool is_gone;
    int64_t cpu_ns, rss;
    /* The kernel's totals, with dead threads and reaped children; and what of them we have seen. */
    struct usage whole, accounted;
};

/* A counted event, which may be several of the plan's, as a counter of tasks. */
struct event_share {
    double scale;
    bool is_switches; /* it is counted from the records of switches */
    bool is_partial;  /* some CPUs lack it, so missing time is not made up */

    /* Of this step. */
    bool has_gaps;  /* some series of it was not measured all through */
    double total;   /* of its series, less what tasks have taken */
    double squeeze; /* by which the tasks' estimates must shrink to fit */
};

#define NO_SLOT SIZE_MAX

struct tasks {
    struct plan *plan;
    int64_t step_ns;
    bool is_exact;             /* groups are shared */
    struct follower *follower; /* NULL if the kernel gives us no records */
    struct exits *exits;       /* NULL if it does not report the totals of threads that end */

    struct task_counters counters;
    struct event_share *shares; /* by slot; a figure's is not used */
    size_t *event_slots;        /* by the plan's event: its slot, or NO_SLOT */
    size_t *row_slots;          /* the same by the slot in the plan's row */

    struct tracked_process **processes;
    size_t process_count;
    struct map threads; /* by tid, the latest */
    struct tracked_thread *idle, *unattributed;
    pid_t *listed; /* the processes at the last look, in order */
    size_t listed_count;
    size_t probe_room; /* for more descriptors */
    struct buffer scratch;

    int64_t stepped_ns; /* the tick that ended the last step, since the capture's start */
    int64_t next_number;
    int64_t held_ns; /* threads that ran since then may yet be named by a hit */
    bool is_lossy;   /* records were lost in this step */
    int64_t lost_ns; /* for that long */
    int64_t loss_ns; /* when the loss that is being drained began, or 0 */
    int64_t steps, lossy_steps;
    bool has_command;    /* it has been seen to start */
    struct usage totals; /* of the figures so far */
};

/* Else they are followed only to be named by hits. */
static inline bool tasks_are_measured(const struct tasks *tasks)
{
    return tasks->step_ns || plan_has_figures(tasks->plan);
}

/* A scope of CPUs or cgroups may hold only part of a thread's time. */
static inline bool tasks_see_part(const struct tasks *tasks)
{
    enum capture_scope kind = tasks->plan->scope.kind;

    return kind == CAPTURE_SCOPE_CPUS || kind == CAPTURE_SCOPE_CGROUP;
}

/* probes.c: an ordinary user's way to a thread's counts. */

/* Whether the group that `first` leads can be counted once more for each thread. */
bool probes_fit(const struct plan *plan, const struct planned_event *first);
void probes_open(struct tasks *tasks, struct tracked_thread *thread, bool on_exec);
/* Gives the thread what they counted since the last time, or with `keep` false gives it nobody. */
void probes_read(struct tasks *tasks, struct tracked_thread *thread, bool keep);
void probes_close(struct tasks *tasks, struct tracked_thread *thread);

static inline void thread_credit(struct tracked_thread *thread, size_t slot, int64_t amount)
{
    thread->values[slot] = (thread->values[slot] < 0 ? 0 : thread->values[slot]) + amount;
    thread->has_values = true;
}

/* roster.c: the threads and processes that are known. */

void roster_init(struct tasks *tasks);
void roster_free(struct tasks *tasks);
/* The latest thread of that id, which may have ended; or NULL. */
struct tracked_thread *roster_find(const struct tasks *tasks, pid_t tid);
/* NULL unless it has a thread that has not ended. Never a stand-in, so a ppid of 0 finds none. */
struct tracked_process *roster_find_process(const struct tasks *tasks, pid_t pid);
/* Adds a process with no threads yet. Its main thread must come first. */
struct tracked_process *roster_add_process(struct tasks *tasks, pid_t pid, pid_t ppid,
                                           bool in_scope);
/* Adds a thread that has used nothing so far, and ends any other of that id. */
struct tracked_thread *roster_add(struct tasks *tasks, struct tracked_process *process, pid_t tid,
                                  const char *comm, int64_t start_ns);
/* Ends every thread of the process, and gives the one that goes on from `thread`. */
struct tracked_thread *roster_exec(struct tasks *tasks, struct tracked_thread *thread,
                                   const char *comm, int64_t time_ns);
void thread_rename(struct tracked_thread *thread, const char *comm);
void thread_end(struct tracked_thread *thread, int64_t time_ns);
/* Makes a thread's values those of a new step. */
void thread_clear(const struct tasks *tasks, struct tracked_thread *thread, bool keeps_counts);
/* Forgets the threads that have ended, and that nothing needs any more. */
void roster_sweep(struct tasks *tasks);

/* discover.c: finding tasks in /proc. */

/* Those of the scope as the recording starts. */
void discover_first(struct tasks *tasks);
/* The processes that have come since the last look. */
void discover_processes(struct tasks *tasks);
/* The threads of a process that are not yet known. */
void discover_threads(struct tasks *tasks, struct tracked_process *process);
/* A thread that was met without its birth. NULL if it is out of scope, or cannot be read. */
struct tracked_thread *discover_thread(struct tasks *tasks, pid_t pid, pid_t tid);
/* Whether the parents' totals must stand in for what ended unseen. */
bool tasks_keep_accounts(const struct tasks *tasks);
/* A thread's totals. False if it is gone. */
bool thread_read(struct tasks *tasks, const struct tracked_thread *thread, struct task_stat *stat,
                 struct usage *usage);
/* Sets a process's `whole` and `ppid`. */
void process_read_whole(struct tasks *tasks, struct tracked_process *process);
/* The CPU time of all its threads, or USAGE_UNKNOWN if it is gone. It opens no file. */
int64_t process_read_clock(const struct tracked_process *process);

/* exits.c: the kernel's report on each thread that ends, which takes CAP_NET_ADMIN. */

struct exits *exits_open(const struct host *host);
void exits_close(struct exits *exits); /* accepts NULL */
/* Gives whether it took the report. FIGURE_RSS is the peak. */
typedef bool exit_fn(void *context, pid_t tid, const struct usage *usage);
/* A report that is not taken is offered once more, at the next call. */
void exits_drain(struct exits *exits, exit_fn *take, void *context);

/* census.c: the figures that the kernel keeps for each thread. */

void census_take_exits(struct tasks *tasks);
/* Reads what every task has used in this step. */
void census_take(struct tasks *tasks);

/* shares.c: the counts of one CPU's groups, given to whoever ran. */

struct shared_group {
    struct group *group;
    struct group_reading held;                /* the tick's reading */
    uint64_t trigger_ids[GROUP_MAX_TRIGGERS]; /* that of the switches first */
    bool is_clock;                            /* it counts nothing but a cgroup's time */
    uint64_t next_slice;                      /* in which the next reading is all one thread's */
    int64_t scope_ns;                         /* the station's, at the last reading */
    bool has_lost;                            /* records since then */
};

/* One CPU. */
struct station {
    struct group owner; /* of its ring */
    int nudge_fd;       /* an event that takes one sample, to tell who is running */
    struct group *clocks;
    struct shared_group **groups;
    size_t group_count;
    bool is_known;                  /* who is running */
    struct tracked_thread *current; /* NULL for a thread that is not followed */
    int64_t since_ns, checked_ns;
    uint64_t slice;              /* counts the switches */
    int64_t scope_ns, ticked_ns; /* time of the scope's threads: in all, and up to the last tick */
    bool is_in_cgroup;           /* the current slice was */
};

/* Takes a sample of one of the station's groups; others are ignored. */
void shares_take_sample(struct tasks *tasks, struct station *station,
                        const struct feed_record *record);
/* Takes the tick's readings, unless a later sample has. */
void shares_take_held(struct tasks *tasks, struct station *station);
/* Has the tallies of events that only some CPUs have count all the scope's time as enabled. */
void shares_time_partial(const struct station *station, int64_t scope_ns);

/* stations.c: opening the events whose records are followed. */

struct follower {
    struct feed *feed;
    struct station *stations; /* by CPU */
    size_t station_count;
    size_t ring_size;
    int *trackers; /* events that the scope's threads pass on to their children */
    size_t tracker_count;
    struct perf_event_attr owner_attr, idle_attr, clock_attr, on_switch, on_exec, on_timer;
    bool is_wide; /* it hears of every thread on every CPU */
    bool hears_switches;
    bool knows_idle; /* in a namespace, outsiders have the idle task's id */
};

/* NULL if the kernel refuses. */
struct follower *follower_open(struct tasks *tasks, bool is_wide);
void follower_close(struct tasks *tasks, struct follower *follower); /* accepts NULL */
/* Opens again the stations of CPUs that have come back. */
void follower_check(struct tasks *tasks);
void follower_read_clocks(const struct tasks *tasks);
/* Has the CPU say who is running on it. */
void station_nudge(const struct station *station);

/* records.c */

/* Takes all the records up to now. Gives that time. */
int64_t records_drain(struct tasks *tasks);
/* Gives a station's thread its time so far. */
void station_cut(struct tasks *tasks, struct station *station, int64_t time_ns);

/* step.c */

/* Stores a thread ahead of the step's end, unless it is stored already. */
void step_put_now(struct tasks *tasks, struct tracked_thread *thread, int64_t start_ns,
                  struct capture_writer *writer);
/* Gives the figures' series their values, and stores what each task did. */
int step_end(struct tasks *tasks, const struct task_tick *tick, struct capture_writer *writer,
             struct error *err);

#endif
