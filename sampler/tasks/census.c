/* Turns the totals that the kernel keeps for each thread into what it used in a step. */
#include <string.h>

#include "sampler/tasks/internal.h"

static bool is_from_records(const struct tracked_thread *thread, enum figure figure)
{
    return thread->is_heard && (figure == FIGURE_CPU_TIME || figure == FIGURE_VOLUNTARY ||
                                figure == FIGURE_INVOLUNTARY);
}

/* A negative amount is not known, which matters only if nothing else is. */
static void give(struct tracked_thread *thread, enum figure figure, int64_t amount)
{
    struct tracked_thread *to = figure_is_of_process(figure) ? thread->leader : thread;

    if (amount > 0)
        thread_credit(to, figure, amount);
    else if (amount < 0 && to->values[figure] == 0)
        to->values[figure] = USAGE_UNKNOWN;
}

/* The totals are of all a thread's time. No record tells of a move between cgroups. */
static bool ran_elsewhere(const struct tasks *tasks, const struct tracked_thread *thread,
                          const struct usage *now)
{
    int64_t here_ns = thread->values[FIGURE_CPU_TIME];

    return tasks_see_part(tasks) &&
           (tasks->is_lossy || here_ns <= 0 || thread->time.elsewhere_ns > here_ns / 16 ||
            now->of[FIGURE_CPU_TIME] - thread->last.of[FIGURE_CPU_TIME] >
                here_ns + here_ns / 16 + CLOCK_TICK_NS);
}

/*
 * A thread's own records leave out its switches, which may be half its time, and a CPU's records
 * only what was lost. Its total lags while it runs, so what is not yet made up carries over.
 */
static void make_up_time(const struct tasks *tasks, struct tracked_thread *thread, int64_t amount)
{
    if (amount >= 0 && (!tasks->is_exact || tasks->is_lossy)) {
        int64_t missed_ns = (thread->time.read_ns += amount) - thread->time.heard_ns;

        if (missed_ns > 0) {
            thread->time.heard_ns += missed_ns;
            thread->time.made_up_ns = missed_ns;
            thread->time.made_up_at_ns = clock_monotonic_ns();
            give(thread, FIGURE_CPU_TIME, missed_ns);
        }
    }
    if (tasks->is_exact)
        thread->time.read_ns = thread->time.heard_ns;
}

static void take_totals(struct tasks *tasks, struct tracked_thread *thread, const struct usage *now)
{
    bool is_mixed = ran_elsewhere(tasks, thread, now);

    thread->time.elsewhere_ns = 0;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        int64_t *last = &thread->last.of[figure], total = now->of[figure];
        int64_t amount = total < 0 || *last < 0 || is_mixed ? USAGE_UNKNOWN
                         : total > *last                    ? total - *last
                                                            : 0;

        *last = total > *last ? total : *last;
        if (figure == FIGURE_RSS)
            continue;
        if (amount > 0)
            thread->process->accounted.of[figure] += amount;
        if (!is_from_records(thread, figure))
            give(thread, figure, amount);
        else if (figure == FIGURE_CPU_TIME)
            make_up_time(tasks, thread, amount);
        else if (tasks->is_lossy)
            thread->values[figure] = USAGE_UNKNOWN;
    }
}

/*
 * A report is written early in the exit, and its run time is as of the last timer tick. For a short
 * process that leaves out half, which the records have.
 */
static struct usage complete_report(const struct tracked_thread *thread, struct usage usage)
{
    int64_t reported_ns = usage.of[FIGURE_CPU_TIME], late_ns = thread->time.heard_ns - reported_ns;

    if (late_ns <= 0)
        return usage;
    late_ns = late_ns < CLOCK_TICK_NS ? late_ns : CLOCK_TICK_NS;

    int64_t system_ns = reported_ns
                            ? (int64_t)((double)late_ns * (double)usage.of[FIGURE_SYSTEM_TIME] /
                                        (double)reported_ns)
                            : 0;

    usage.of[FIGURE_SYSTEM_TIME] += system_ns;
    usage.of[FIGURE_USER_TIME] += late_ns - system_ns;
    return usage;
}

static struct tracked_thread *find_reported(const struct tasks *tasks, pid_t tid)
{
    struct tracked_thread *latest = roster_find(tasks, tid);

    for (size_t i = 0; latest && tid == latest->process->pid && i < latest->process->thread_count;
         i++) {
        struct tracked_thread *earlier = latest->process->threads[i];

        if (earlier->awaits_report && earlier->has_run) {
            earlier->awaits_report = earlier->is_settled = false;
            return earlier;
        }
    }
    return latest;
}

static bool take_exit(void *context, pid_t tid, const struct usage *usage)
{
    struct tasks *tasks = context;
    struct tracked_thread *thread = find_reported(tasks, tid);

    if (!thread || !thread->end_ns)
        return false;
    if (thread->is_settled || !thread->has_run)
        return true;

    struct usage totals = complete_report(thread, *usage);

    thread->is_settled = true;
    take_totals(tasks, thread, &totals);
    /* A peak belongs to this step only if the process was never read before. */
    if (thread == thread->leader && !thread->has_memory && thread->start_ns &&
        (thread->values[FIGURE_CPU_TIME] > 0 || !tasks_see_part(tasks)))
        give(thread, FIGURE_RSS, usage->of[FIGURE_RSS]);
    return true;
}

void census_take_exits(struct tasks *tasks)
{
    if (tasks->exits)
        exits_drain(tasks->exits, take_exit, tasks);
}

static bool has_used_cpu(struct tasks *tasks, const struct tracked_thread *thread)
{
    struct usage now;

    usage_read_schedule(&tasks->scratch, thread->process->pid, thread->tid, &now);
    return now.of[FIGURE_CPU_TIME] < 0 ||
           now.of[FIGURE_CPU_TIME] != thread->last.of[FIGURE_CPU_TIME];
}

/* Sets has_run where no record has, and gives whether any of its threads ran. */
static bool find_runners(struct tasks *tasks, struct tracked_process *process)
{
    bool must_ask = tasks->is_lossy, has_run = false;

    for (size_t i = 0; i < process->thread_count; i++)
        must_ask |= !process->threads[i]->is_heard;
    if (must_ask) {
        int64_t cpu_ns = process_read_clock(process);

        must_ask = cpu_ns < 0 || cpu_ns != process->cpu_ns;
        process->cpu_ns = cpu_ns;
    }
    if (must_ask && (!tasks->follower || tasks->is_lossy))
        discover_threads(tasks, process);
    for (size_t i = 0; i < process->thread_count; i++) {
        struct tracked_thread *thread = process->threads[i];

        if (must_ask && thread->in_scope && !thread->is_settled && !thread->has_run &&
            (!thread->is_heard || tasks->is_lossy))
            thread->has_run = has_used_cpu(tasks, thread);
        has_run |= thread->has_run;
    }
    return has_run;
}

/* Without records, a new name is the one sign of an exec. The kernel's own threads make none. */
static bool shows_exec(const struct tracked_thread *thread, const struct task_stat *stat)
{
    return !stat->is_kernels && stat->threads == 1 && thread == thread->process->leader &&
           thread->number >= 0 && strcmp(thread->comm, stat->comm) != 0;
}

/* Gives whether it was there to be read. */
static bool read_thread(struct tasks *tasks, struct tracked_thread *thread)
{
    bool is_told = tasks->follower && !tasks->is_lossy;
    struct task_stat stat;
    struct usage now;
    bool is_there = thread_read(tasks, thread, &stat, &now);

    if (!is_there && is_told && tasks->exits && !thread->end_ns)
        return false; /* its report is on the way */
    if (is_there && !tasks->follower && shows_exec(thread, &stat)) {
        /* It is the process's last thread, and so has its turn next. */
        roster_exec(tasks, thread, stat.comm, clock_monotonic_ns())->has_run = true;
        return false;
    }
    take_totals(tasks, thread, &now);
    if (is_there && !is_told)
        thread_rename(thread, stat.comm);
    if (!is_told && (!is_there || stat.has_ended))
        thread_end(thread, clock_monotonic_ns());
    thread->is_settled = thread->end_ns != 0;
    return is_there && !stat.has_ended;
}

static void read_process(struct tasks *tasks, struct tracked_process *process)
{
    struct tracked_thread *leader = process->leader, *living = NULL;
    bool was_here = !tasks_see_part(tasks); /* after a loss, those that ran anywhere are read */

    if (tasks_keep_accounts(tasks))
        process_read_whole(tasks, process);
    for (size_t i = 0; i < process->thread_count; i++) {
        struct tracked_thread *thread = process->threads[i];

        if (!thread->has_run || !thread->in_scope)
            continue;
        was_here |= thread->values[FIGURE_CPU_TIME] > 0;
        probes_read(tasks, thread, true);
        if (!thread->is_settled && read_thread(tasks, thread))
            living = thread;
        if (thread->is_settled)
            probes_close(tasks, thread);
    }
    if (!living || !process->in_scope || !was_here) {
        give(leader, FIGURE_RSS, leader->has_run && !process->rss ? USAGE_UNKNOWN : 0);
        return;
    }
    process->rss = usage_read_rss(&tasks->scratch, process->pid, living->tid);
    leader->has_memory = true;
    leader->values[FIGURE_RSS] = 0;
    give(leader, FIGURE_RSS, process->rss);
    /* Arguments can hold secrets, so only the recorded command's own are stored. */
    if (tasks->step_ns && tasks->plan->scope.kind == CAPTURE_SCOPE_COMMAND &&
        (!leader->command || leader->is_dirty)) {
        char *command = usage_read_command(&tasks->scratch, process->pid, living->tid);

        if (!command) /* it is in its exit */
            return;
        free(leader->command);
        leader->command = command;
        leader->is_dirty = true;
    }
}

/* A parent's totals take in all of a child that it reaps, and we have seen some of that. */
static void pass_to_parent(struct tasks *tasks, const struct tracked_process *process)
{
    const struct tracked_thread *heir = roster_find(tasks, process->ppid);

    for (size_t hops = 0; heir && heir->process->is_gone && hops < tasks->process_count; hops++)
        heir = roster_find(tasks, heir->process->ppid);
    if (!heir || heir->tid <= 0)
        heir = roster_find(tasks, 1);
    for (int i = 0; heir && i < FIGURE_COUNT; i++)
        if (process->accounted.of[i] > 0 && heir->process->accounted.of[i] >= 0)
            heir->process->accounted.of[i] += process->accounted.of[i];
}

/*
 * Whatever a process's totals hold beyond what was seen belongs to tasks that ended between two
 * looks. Each living thread's own time may be rounded down, which is no such thing.
 */
static void find_unseen(struct tasks *tasks, struct tracked_process *process)
{
    int64_t living = 0;

    for (size_t i = 0; i < process->thread_count; i++)
        living += !process->threads[i]->end_ns;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        int64_t *accounted = &process->accounted.of[figure];
        int64_t rounded = figure_is_of_process(figure) ? 0
                          : figure == FIGURE_CPU_TIME  ? living
                                                       : living - (living > 0);
        int64_t unseen = process->whole.of[figure] - *accounted - rounded * CLOCK_TICK_NS;

        if (process->whole.of[figure] < 0 || *accounted < 0 || unseen <= 0)
            continue;
        *accounted += unseen;
        thread_credit(tasks->unattributed, figure, unseen);
    }
}

/* After every parent's totals are read, so that no child is in them and still taken to be there. */
static void find_gone(struct tasks *tasks, struct tracked_process *process)
{
    bool is_over = roster_find_process(tasks, process->pid) != process;

    if (!is_over && !(tasks_keep_accounts(tasks) && process_read_clock(process) < 0))
        return;
    if (tasks_keep_accounts(tasks)) {
        find_unseen(tasks, process);
        pass_to_parent(tasks, process);
    }
    process->is_gone = true;
    process->rss = 0;
}

static bool is_real(const struct tracked_process *process)
{
    return process->pid > 0;
}

void census_take(struct tasks *tasks)
{
    if (!tasks->follower || tasks->is_lossy)
        discover_processes(tasks);
    for (size_t i = 0; i < tasks->process_count; i++)
        if (is_real(tasks->processes[i]) && find_runners(tasks, tasks->processes[i]))
            read_process(tasks, tasks->processes[i]);
    /* Children first, since they are the younger. */
    for (size_t i = tasks->process_count; i-- > 0;)
        if (is_real(tasks->processes[i]) && !tasks->processes[i]->is_gone)
            find_gone(tasks, tasks->processes[i]);
    for (size_t i = 0; tasks_keep_accounts(tasks) && i < tasks->process_count; i++)
        if (is_real(tasks->processes[i]) && !tasks->processes[i]->is_gone)
            find_unseen(tasks, tasks->processes[i]);
}
