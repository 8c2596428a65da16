/* The threads and processes that are known. */
#include <stdio.h>
#include <string.h>

#include "sampler/tasks/internal.h"

/* How long a thread may run on after its exit is told of. */
#define AFTERLIFE_NS (200 * NS_PER_MS)

void thread_clear(const struct tasks *tasks, struct tracked_thread *thread, bool keeps_counts)
{
    thread->has_run = thread->has_values = false;
    for (size_t slot = 0; slot < tasks->counters.count; slot++) {
        thread->values[tasks->counters.count + slot] = 0;
        if (slot >= FIGURE_COUNT && keeps_counts && thread->values[slot] > 0 && !thread->end_ns)
            thread->has_values = true;
        else
            thread->values[slot] = slot < FIGURE_COUNT ? 0 : USAGE_UNKNOWN;
    }
}

void thread_rename(struct tracked_thread *thread, const char *comm)
{
    thread->is_dirty |= strcmp(thread->comm, comm) != 0;
    snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
}

void thread_end(struct tracked_thread *thread, int64_t time_ns)
{
    if (thread->end_ns)
        return;
    thread->end_ns = time_ns;
    thread->is_dirty = true;
}

struct tracked_thread *roster_find(const struct tasks *tasks, pid_t tid)
{
    return map_get(&tasks->threads, &tid, sizeof(tid));
}

struct tracked_process *roster_find_process(const struct tasks *tasks, pid_t pid)
{
    struct tracked_thread *leader = pid > 0 ? roster_find(tasks, pid) : NULL;
    struct tracked_process *process =
        leader && leader->process->pid == pid ? leader->process : NULL;

    for (size_t i = 0; process && i < process->thread_count; i++)
        if (!process->threads[i]->end_ns)
            return process;
    return NULL;
}

struct tracked_process *roster_add_process(struct tasks *tasks, pid_t pid, pid_t ppid,
                                           bool in_scope)
{
    struct tracked_process *process = xmalloc(sizeof(*process));

    *process = (struct tracked_process){
        .pid = pid, .ppid = ppid, .origin = -1, .in_scope = in_scope, .whole = usage_unknown()};
    *ARRAY_PUSH(tasks->processes, tasks->process_count) = process;
    return process;
}

struct tracked_thread *roster_add(struct tasks *tasks, struct tracked_process *process, pid_t tid,
                                  const char *comm, int64_t start_ns)
{
    struct tracked_thread *thread =
        xcalloc(1, sizeof(*thread) + 2 * tasks->counters.count * sizeof(*thread->values));
    void **latest = map_slot(&tasks->threads, &tid, sizeof(tid));

    if (*latest) {
        struct tracked_thread *old = *latest;

        thread_end(old, start_ns ? start_ns : clock_monotonic_ns());
        old->is_settled = true; /* /proc would now show the new one */
    }
    *latest = thread;
    if (tid == process->pid)
        process->leader = thread;
    else
        process->leader->users++;
    thread->process = process;
    thread->leader = process->leader;
    thread->tid = tid;
    thread->number = -1;
    thread->start_ns = start_ns;
    thread->in_scope = process->in_scope;
    thread_rename(thread, comm);
    thread_clear(tasks, thread, false);
    *ARRAY_PUSH(process->threads, process->thread_count) = thread;
    return thread;
}

/* The kernel's totals run on through an exec, so the new program gets all since they were read. */
struct tracked_thread *roster_exec(struct tasks *tasks, struct tracked_thread *thread,
                                   const char *comm, int64_t time_ns)
{
    struct tracked_process *process = thread->process;
    struct tracked_thread *leader = process->leader;

    leader->awaits_report = leader != thread && leader->has_run && !leader->is_settled;
    for (size_t i = 0; i < process->thread_count; i++)
        thread_end(process->threads[i], time_ns);

    struct tracked_thread *next = roster_add(tasks, process, process->pid, comm, time_ns);

    next->in_scope |= thread->in_scope;
    next->is_heard = thread->is_heard;
    next->last = thread->last;
    next->time = thread->time;
    next->is_probed_late = thread->in_scope;
    thread->is_settled = true;
    /* We hear of the exec late, so nobody can say which program made the latest counts. */
    if (thread->in_scope)
        probes_read(tasks, thread, false);
    next->probes = thread->probes;
    thread->probes = (struct layout){0};
    return next;
}

static struct tracked_thread *add_stand_in(struct tasks *tasks, pid_t pid, const char *comm)
{
    struct tracked_process *process = roster_add_process(tasks, pid, -1, true);
    struct tracked_thread *thread = roster_add(tasks, process, pid, comm, 0);

    thread->is_heard = thread->is_settled = true;
    return thread;
}

void roster_init(struct tasks *tasks)
{
    tasks->unattributed = add_stand_in(tasks, -1, TASK_UNATTRIBUTED);
    tasks->idle = add_stand_in(tasks, 0, TASK_IDLE);
}

static void thread_free(struct tasks *tasks, struct tracked_thread *thread)
{
    probes_close(tasks, thread);
    free(thread->command);
    free(thread);
}

/* A thread that ran in this step is kept for the next, since it may run on after its exit. */
static bool sweep_threads(struct tasks *tasks, struct tracked_process *process, int64_t until_ns)
{
    size_t kept = 0, count = process->thread_count;

    for (size_t i = 0; i < count; i++) {
        struct tracked_thread *thread = process->threads[i];

        if (!thread->end_ns || thread->users || thread->has_run || thread->has_values ||
            thread->end_ns + AFTERLIFE_NS > until_ns || (thread == process->leader && count > 1)) {
            process->threads[kept++] = thread;
            continue;
        }
        thread->leader->users -= thread->leader != thread;
        thread_free(tasks, thread);
    }
    process->thread_count = kept;
    return kept < count;
}

static void index_threads(struct tasks *tasks)
{
    map_free(&tasks->threads);
    for (size_t i = 0; i < tasks->process_count; i++) {
        for (size_t k = 0; k < tasks->processes[i]->thread_count; k++) {
            struct tracked_thread *thread = tasks->processes[i]->threads[k];
            void **slot = map_slot(&tasks->threads, &thread->tid, sizeof(thread->tid));
            const struct tracked_thread *other = *slot;

            if (!other || !thread->end_ns || (other->end_ns && other->end_ns <= thread->end_ns))
                *slot = thread;
        }
    }
}

void roster_sweep(struct tasks *tasks)
{
    size_t kept = 0;
    bool has_changed = false;
    /* Only a follower of whole CPUs would meet it again, and take it for a new one. */
    int64_t now_ns = tasks->is_exact ? clock_monotonic_ns() : INT64_MAX;
    int64_t until_ns = now_ns < tasks->held_ns ? now_ns : tasks->held_ns;

    for (size_t i = 0; i < tasks->process_count; i++) {
        struct tracked_process *process = tasks->processes[i];

        has_changed |= sweep_threads(tasks, process, until_ns);
        if (process->thread_count) {
            tasks->processes[kept++] = process;
        } else {
            free(process->threads);
            free(process);
        }
    }
    tasks->process_count = kept;
    if (has_changed)
        index_threads(tasks);
}

void roster_free(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->process_count; i++) {
        for (size_t k = 0; k < tasks->processes[i]->thread_count; k++)
            thread_free(tasks, tasks->processes[i]->threads[k]);
        free(tasks->processes[i]->threads);
        free(tasks->processes[i]);
    }
    free(tasks->processes);
    map_free(&tasks->threads);
}
