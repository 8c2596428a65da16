/*
 * Follows the tasks of a recording's scope, to say what each did, and to give the plan's figures
 * their totals. docs/tasks.md says what the kernel allows to whom. One thread calls all of this.
 */
#ifndef PMUDB_SAMPLER_TASKS_TASKS_H
#define PMUDB_SAMPLER_TASKS_TASKS_H

#include <sys/resource.h>

#include "capture/storage/storage.h"
#include "sampler/plan/plan.h"

struct tasks;

/*
 * Starts following, before the counters are opened. With a step_ns of 0 no step is stored. Gives
 * NULL if there is nothing to follow them for, or no way to; every other call accepts that.
 */
struct tasks *tasks_open(struct plan *plan, int64_t step_ns);
/* After the counters are closed. */
void tasks_close(struct tasks *tasks);

/*
 * With privilege, a group is counted on CPUs whatever the scope, and read at every switch. Its
 * tallies then get what the tasks get, so the two add up.
 */

/* Whether that holds for the group that `first` leads. */
bool tasks_share(const struct tasks *tasks, const struct planned_event *first);
/* Makes such a group ready to be opened. It must stay where it is from then on. */
void tasks_claim(struct tasks *tasks, struct group *group);
/* Call it each time that one has been opened. Gives -1 with errno set. */
int tasks_attach(struct tasks *tasks, struct group *group);
/* Forgets all that were claimed, before they are freed. */
void tasks_release(struct tasks *tasks);

/* Between ticks, call tasks_drain when the descriptor is readable, and at least this often. */
int tasks_fd(const struct tasks *tasks);
int64_t tasks_patience_ns(const struct tasks *tasks);
void tasks_drain(struct tasks *tasks);

/* At a tick, once the groups are read and before their tallies are taken. */
void tasks_catch_up(struct tasks *tasks);

struct task_tick {
    int64_t start_ns;           /* of the capture, on the monotonic clock */
    int64_t t_ns;               /* 0 for the baseline */
    bool ends_step;             /* as a mark's tick and the last one do, whenever they come */
    bool is_refused;            /* the kernel took our events off the command at its exec */
    const struct rusage *final; /* the command's, if it has ended */
};

/* At a tick, once the row has its counts and before it is appended. It adds the figures. */
int tasks_tick(struct tasks *tasks, const struct task_tick *tick, struct capture_writer *writer,
               struct error *err);

/* For hits, which are named some time after they were taken. Times are on the monotonic clock. */

/* Keeps the threads that ran since then, though they have ended. */
void tasks_hold(struct tasks *tasks, int64_t since_ns);
/* After a tasks_drain: the number of the task that the thread then was, which is now stored. */
int64_t tasks_name(struct tasks *tasks, pid_t pid, pid_t tid, int64_t time_ns, int64_t start_ns,
                   struct capture_writer *writer);

/* A figure's total over the steps so far, or 0 if tasks are only named. */
int64_t tasks_total(const struct tasks *tasks, enum figure figure);

/* Says if the kernel's records came faster than they could be read. */
void tasks_warn_of_losses(const struct tasks *tasks);

#endif
