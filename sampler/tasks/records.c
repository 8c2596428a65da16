/* What the kernel's records say: who is born, renamed and ended, and who is on each CPU. */
#include <stdio.h>
#include <sys/param.h>

#include "sampler/tasks/internal.h"

/* Longer than any switch, so records are missing between two that are further apart. */
#define SWITCH_NS (50 * NS_PER_US)

/* The bodies of PERF_RECORD_FORK and EXIT, and of COMM. */
struct birth_record {
    uint32_t pid, ppid, tid, ptid;
};

struct comm_record {
    uint32_t pid, tid;
    char comm[];
};

/* Whether what the station's thread does now is the scope's. A cgroup's clocks say it afterwards.
 */
static bool is_counted(const struct tasks *tasks, const struct station *station,
                       const struct tracked_thread *thread)
{
    const struct scope *scope = &tasks->plan->scope;

    return thread && thread->in_scope && thread != tasks->idle &&
           cpu_list_has(&scope->cpus, station->owner.target.cpu) &&
           (scope->kind != CAPTURE_SCOPE_CGROUP || station->is_in_cgroup);
}

/* Totals are read after the records are, so part of a run may have been made up from them. */
static int64_t take_made_up(struct tracked_thread *thread, int64_t from_ns, int64_t to_ns)
{
    int64_t early_ns = MIN(to_ns, thread->time.made_up_at_ns) - from_ns;

    early_ns = MAX(MIN(early_ns, thread->time.made_up_ns), 0);
    thread->time.made_up_ns -= early_ns;
    return early_ns;
}

void station_cut(struct tasks *tasks, struct station *station, int64_t time_ns)
{
    struct tracked_thread *thread = station->current;
    int64_t ran_ns = time_ns - station->since_ns;

    if (ran_ns <= 0 || !station->is_known)
        return;
    station->since_ns = time_ns;
    if (thread && !cpu_list_has(&tasks->plan->scope.cpus, station->owner.target.cpu))
        thread->time.elsewhere_ns += ran_ns;
    if (station->clocks || !is_counted(tasks, station, thread))
        return;
    station->scope_ns += ran_ns;
    thread->has_run = true;
    ran_ns -= take_made_up(thread, time_ns - ran_ns, time_ns);
    /* Its report came before this, which for a large process is long. */
    if (thread->end_ns && tasks->exits && !tasks_see_part(tasks))
        thread_credit(thread, FIGURE_SYSTEM_TIME, ran_ns);
    else
        thread->time.heard_ns += ran_ns;
    if (thread->is_heard)
        thread_credit(thread, FIGURE_CPU_TIME, ran_ns);
}

static void station_seat(struct station *station, struct tracked_thread *thread)
{
    if (station->current)
        station->current->users--;
    if (thread)
        thread->users++;
    station->current = thread;
    station->is_known = true;
}

/* NULL for one that is not followed. In its last moments a thread has the id -1. */
static struct tracked_thread *thread_of(struct tasks *tasks, pid_t pid, pid_t tid)
{
    bool is_narrow = scope_is_task(&tasks->plan->scope);

    if (tid == 0)
        return tasks->follower->knows_idle && !is_narrow ? tasks->idle : NULL;

    struct tracked_thread *thread = tid > 0 ? roster_find(tasks, tid) : NULL;

    if (tid > 0 && (!thread || thread->process->pid != pid))
        thread = discover_thread(tasks, pid, tid);
    return thread || is_narrow ? thread : tasks->unattributed;
}

static void take_switch(struct tasks *tasks, struct station *station,
                        const struct feed_record *record)
{
    struct tracked_thread *thread = station->current;
    int64_t since_ns = station->since_ns;
    /* The switch itself is the incoming thread's time, as it is for the kernel. */
    bool follows = tasks->follower->is_wide && station->is_known && !thread &&
                   record->time_ns - since_ns < SWITCH_NS;

    station_cut(tasks, station, record->time_ns);
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        station_seat(station, thread_of(tasks, record->pid, record->tid));
        station->since_ns = follows ? since_ns : record->time_ns;
        return;
    }
    if (is_counted(tasks, station, thread) && thread->is_heard)
        thread_credit(thread,
                      record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? FIGURE_INVOLUNTARY
                                                                         : FIGURE_VOLUNTARY,
                      1);
    station_seat(station, NULL);
    station->is_in_cgroup = false;
    station->slice++;
}

static void take_fork(struct tasks *tasks, const struct feed_record *record)
{
    const struct birth_record *birth = record->body;
    struct tracked_thread *parent = thread_of(tasks, (pid_t)birth->ppid, (pid_t)birth->ptid);
    struct tracked_thread *old = roster_find(tasks, (pid_t)birth->tid);

    if (!parent || birth->tid == 0 || (birth->pid != birth->tid && parent->tid <= 0)) {
        /* The id has gone to an outsider, who must not pass for the thread that had it. */
        if (old && old->tid > 0)
            roster_add(tasks, roster_add_process(tasks, old->tid, -1, false), old->tid, "", 0)
                ->end_ns = record->time_ns;
        return;
    }
    struct tracked_process *process = parent->process;

    if (birth->pid == birth->tid)
        process =
            roster_add_process(tasks, (pid_t)birth->pid, (pid_t)birth->ppid, process->in_scope);

    struct tracked_thread *thread =
        roster_add(tasks, process, (pid_t)birth->tid, parent->comm, record->time_ns);

    thread->is_heard = true;
    if (thread->in_scope)
        probes_open(tasks, thread, false);
}

static void take_comm(struct tasks *tasks, struct station *station,
                      const struct feed_record *record)
{
    const struct comm_record *named = record->body;
    struct tracked_thread *thread = station->current;
    bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    char comm[TASK_COMM_SIZE];

    snprintf(comm, sizeof(comm), "%.*s", (int)(record->size - sizeof(*named)), named->comm);
    /* Any thread may exec, and by now has taken the id of its process. */
    if (!is_exec || !thread || thread->process->pid != (pid_t)named->pid)
        thread = thread_of(tasks, (pid_t)named->pid, (pid_t)named->tid);
    if (!thread || thread->tid <= 0)
        return;
    if (!is_exec) {
        thread_rename(thread, comm);
        return;
    }
    station_cut(tasks, station, record->time_ns);
    station_seat(station, roster_exec(tasks, thread, comm, record->time_ns));
}

static void take_exit(struct tasks *tasks, struct station *station,
                      const struct feed_record *record)
{
    const struct birth_record *death = record->body;
    struct tracked_thread *thread = roster_find(tasks, (pid_t)death->tid);

    if (!thread || thread->tid <= 0)
        return;
    station_cut(tasks, station, record->time_ns);
    thread_end(thread, record->time_ns);
    if (tasks->follower->is_wide)
        return;
    /* Its own events end here, so no record will say that it has left the CPU. */
    station_seat(station, NULL);
    thread->has_run = thread->in_scope;
}

static void take_loss(struct tasks *tasks, struct station *station, int64_t time_ns)
{
    tasks->is_lossy = true;
    tasks->loss_ns = tasks->loss_ns ? tasks->loss_ns : time_ns;
    station_seat(station, NULL);
    station->is_known = !tasks->follower->is_wide;
    station->since_ns = time_ns;
    for (size_t i = 0; i < station->group_count; i++)
        station->groups[i]->has_lost = true;
    station_nudge(station);
}

static void take_record(void *context, const struct feed_record *record)
{
    struct tasks *tasks = context;
    struct station *station = &tasks->follower->stations[record->cpu];

    if (record->type == PERF_RECORD_LOST || record->type == FEED_WAS_FULL) {
        take_loss(tasks, station, record->time_ns);
        return;
    }
    /* Every record is written by the thread that is running. */
    if (!station->is_known && !(record->type == PERF_RECORD_SWITCH_CPU_WIDE &&
                                !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)))
        station_seat(station, thread_of(tasks, record->pid, record->tid));
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        station_cut(tasks, station, record->time_ns);
        shares_take_sample(tasks, station, record);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        take_switch(tasks, station, record);
        break;
    case PERF_RECORD_FORK:
        take_fork(tasks, record);
        break;
    case PERF_RECORD_COMM:
        take_comm(tasks, station, record);
        break;
    case PERF_RECORD_EXIT:
        take_exit(tasks, station, record);
        break;
    default:
        break;
    }
}

int64_t records_drain(struct tasks *tasks)
{
    int64_t until_ns = feed_drain(tasks->follower->feed, take_record, tasks);

    if (tasks->loss_ns && tasks->loss_ns < until_ns)
        tasks->lost_ns += until_ns - tasks->loss_ns;
    tasks->loss_ns = 0;
    census_take_exits(tasks);
    return until_ns;
}
