/* Finds tasks in /proc, and reads their totals there. */
#include <time.h>
#include <unistd.h>

#include "sampler/tasks/internal.h"

/* Only where every child is in scope does a parent's total hold nothing foreign. */
bool tasks_keep_accounts(const struct tasks *tasks)
{
    enum capture_scope kind = tasks->plan->scope.kind;

    return !tasks->exits && (kind == CAPTURE_SCOPE_COMMAND || kind == CAPTURE_SCOPE_MACHINE);
}

bool thread_read(struct tasks *tasks, const struct tracked_thread *thread, struct task_stat *stat,
                 struct usage *usage)
{
    pid_t pid = thread->process->pid;

    *usage = usage_unknown();
    if (!usage_read_stat(&tasks->scratch, pid, thread->tid, stat))
        return false;
    usage->of[FIGURE_USER_TIME] = stat->user_ns;
    usage->of[FIGURE_SYSTEM_TIME] = stat->system_ns;
    usage_read_schedule(&tasks->scratch, pid, thread->tid, usage);
    usage_read_io(&tasks->scratch, pid, thread->tid, usage);
    if (!thread->is_heard)
        usage_read_switches(&tasks->scratch, pid, thread->tid, usage);
    if (usage->of[FIGURE_RUN_DELAY] < 0) /* a kernel without CONFIG_SCHED_INFO */
        usage->of[FIGURE_CPU_TIME] = stat->user_ns + stat->system_ns;
    return true;
}

int64_t process_read_clock(const struct tracked_process *process)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(process->pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return USAGE_UNKNOWN;
    return used.tv_sec * NS_PER_S + used.tv_nsec;
}

void process_read_whole(struct tasks *tasks, struct tracked_process *process)
{
    struct usage *whole = &process->whole;
    struct task_stat stat;
    int64_t cpu_ns = tasks->follower ? USAGE_UNKNOWN : process_read_clock(process);

    *whole = usage_unknown();
    if (!usage_read_stat(&tasks->scratch, process->pid, 0, &stat))
        return;
    process->ppid = stat.ppid;
    if (cpu_ns >= 0)
        whole->of[FIGURE_CPU_TIME] = cpu_ns + stat.child_user_ns + stat.child_system_ns;
    whole->of[FIGURE_USER_TIME] = stat.user_ns + stat.child_user_ns;
    whole->of[FIGURE_SYSTEM_TIME] = stat.system_ns + stat.child_system_ns;
    usage_read_io(&tasks->scratch, process->pid, 0, whole);
}

/* /proc counts a start from the boot, and the monotonic clock leaves out suspensions. */
static int64_t start_of(const struct task_stat *stat)
{
    struct timespec boot;

    clock_gettime(CLOCK_BOOTTIME, &boot);
    return stat->started_ns - (boot.tv_sec * NS_PER_S + boot.tv_nsec - clock_monotonic_ns());
}

static bool is_wanted_thread(const struct scope *scope, pid_t tid)
{
    for (size_t i = 0; scope->kind == CAPTURE_SCOPE_THREAD && i < scope->id_count; i++)
        if (scope->ids[i] == tid)
            return true;
    return false;
}

/* All that a thread has used counts if it is new; else only what it uses from now on. */
static struct tracked_thread *adopt_thread(struct tasks *tasks, struct tracked_process *process,
                                           pid_t tid, bool is_new)
{
    struct tracked_thread *thread = roster_add(tasks, process, tid, "", 0);
    struct task_stat stat;
    struct usage usage;

    thread->in_scope |= is_wanted_thread(&tasks->plan->scope, tid);
    thread->is_heard = tasks->follower && tasks->follower->is_wide;
    if (!thread_read(tasks, thread, &stat, &usage)) {
        thread_end(thread, clock_monotonic_ns());
        thread->is_settled = true;
        return thread;
    }
    thread_rename(thread, stat.comm);
    thread->has_run = is_new;
    if (is_new)
        thread->start_ns = start_of(&stat);
    else
        thread->last = usage;
    if (thread->in_scope)
        probes_open(tasks, thread, false);
    return thread;
}

static void adopt_threads(struct tasks *tasks, struct tracked_process *process, bool are_new)
{
    size_t count;
    pid_t *tids = proc_list_ids(process->pid, &count);

    for (size_t i = 0; i < count; i++) {
        const struct tracked_thread *known = roster_find(tasks, tids[i]);

        if (!known || known->process != process)
            adopt_thread(tasks, process, tids[i], are_new);
    }
    free(tids);
}

void discover_threads(struct tasks *tasks, struct tracked_process *process)
{
    adopt_threads(tasks, process, true);
}

static struct tracked_process *adopt_process(struct tasks *tasks, pid_t pid,
                                             const struct task_stat *stat, bool is_new)
{
    struct tracked_process *process =
        roster_add_process(tasks, pid, stat->ppid, tasks->plan->scope.kind != CAPTURE_SCOPE_THREAD);

    if (!is_new)
        process->cpu_ns = process_read_clock(process);
    if (!is_new && tasks_keep_accounts(tasks)) {
        process_read_whole(tasks, process);
        process->accounted = process->whole;
    }
    if (!is_new && scope_is_task(&tasks->plan->scope))
        process->rss = usage_read_rss(&tasks->scratch, pid, 0);
    adopt_thread(tasks, process, pid, is_new);
    if (stat->threads > 1)
        adopt_threads(tasks, process, is_new);
    return process;
}

static struct tracked_process *adopt_old(struct tasks *tasks, pid_t pid)
{
    struct tracked_process *process = roster_find_process(tasks, pid);
    struct task_stat stat;

    if (process || !usage_read_stat(&tasks->scratch, pid, 0, &stat))
        return process;
    return adopt_process(tasks, pid, &stat, false);
}

struct tracked_thread *discover_thread(struct tasks *tasks, pid_t pid, pid_t tid)
{
    struct tracked_process *process = scope_is_task(&tasks->plan->scope)
                                          ? roster_find_process(tasks, pid)
                                          : adopt_old(tasks, pid);
    struct tracked_thread *thread = roster_find(tasks, tid);

    if (!process)
        return NULL;
    return thread && thread->process == process ? thread : adopt_thread(tasks, process, tid, false);
}

/* It is pmudb's own child until its exec, which records tell of and /proc does not. */
static void await_command(struct tasks *tasks, pid_t pid)
{
    struct tracked_process *process = roster_add_process(tasks, pid, getpid(), true);
    struct tracked_thread *thread = roster_add(tasks, process, pid, "", 0);

    thread->is_heard = tasks->follower;
    thread->in_scope = !tasks->follower;
    probes_open(tasks, thread, true);
}

void discover_first(struct tasks *tasks)
{
    const struct scope *scope = &tasks->plan->scope;

    /* No process that is there now is a command's child, and records will tell of those to come. */
    if (scope->kind != CAPTURE_SCOPE_COMMAND || !tasks->follower)
        tasks->listed = proc_list_ids(0, &tasks->listed_count);
    if (scope->kind == CAPTURE_SCOPE_COMMAND)
        await_command(tasks, scope->pid);
    for (size_t i = 0; i < scope->id_count; i++)
        adopt_old(tasks, proc_process_of(scope->ids[i]));
    for (size_t i = 0; !scope_is_task(scope) && i < tasks->listed_count; i++)
        adopt_old(tasks, tasks->listed[i]);
}

static bool adopt_if_ours(struct tasks *tasks, pid_t pid)
{
    const struct tracked_thread *known = roster_find(tasks, pid);
    struct task_stat stat;

    /* A zombie that records told of may have been counted and forgotten. */
    if ((known && !known->process->is_gone) || !usage_read_stat(&tasks->scratch, pid, 0, &stat) ||
        ((known || tasks->follower) && stat.has_ended))
        return false;

    const struct tracked_process *parent = roster_find_process(tasks, stat.ppid);

    if (scope_is_task(&tasks->plan->scope) && !(parent && parent->in_scope))
        return false;
    adopt_process(tasks, pid, &stat, true);
    return true;
}

void discover_processes(struct tasks *tasks)
{
    size_t count;
    pid_t *pids = proc_list_ids(0, &count);

    /* Once ids have wrapped, a child may come before its parent. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0, old = 0; i < count; i++) {
            while (old < tasks->listed_count && tasks->listed[old] < pids[i])
                old++;
            if (old == tasks->listed_count || tasks->listed[old] != pids[i])
                has_grown |= adopt_if_ours(tasks, pids[i]);
        }
    }
    free(tasks->listed);
    tasks->listed = pids;
    tasks->listed_count = count;
}
