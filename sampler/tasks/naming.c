/* Which task a thread was at some time in the near past, for the hits that come late. */
#include "sampler/tasks/internal.h"

static struct tracked_thread *search(const struct tracked_process *process, pid_t tid,
                                     int64_t time_ns)
{
    for (size_t i = process->thread_count; i-- > 0;)
        if (process->threads[i]->tid == tid && process->threads[i]->start_ns <= time_ns)
            return process->threads[i];
    return NULL;
}

static struct tracked_thread *thread_at(struct tasks *tasks, pid_t pid, pid_t tid, int64_t time_ns)
{
    struct tracked_thread *latest = roster_find(tasks, tid);
    struct tracked_thread *thread =
        latest && latest->process->pid == pid ? search(latest->process, tid, time_ns) : NULL;

    /* Its id has been used again. */
    for (size_t i = tasks->process_count; latest && !thread && i-- > 0;)
        if (tasks->processes[i]->pid == pid)
            thread = search(tasks->processes[i], tid, time_ns);
    /* A command's events start a moment before its exec is told of. */
    if (thread && !thread->comm[0])
        thread = latest;
    return thread ? thread : discover_thread(tasks, pid, tid);
}

int64_t tasks_name(struct tasks *tasks, pid_t pid, pid_t tid, int64_t time_ns, int64_t start_ns,
                   struct capture_writer *writer)
{
    struct tracked_thread *thread = tid > 0 ? thread_at(tasks, pid, tid, time_ns) : NULL;

    if (!thread)
        thread = tid == 0 && tasks->follower && tasks->follower->knows_idle ? tasks->idle
                                                                            : tasks->unattributed;
    step_put_now(tasks, thread, start_ns, writer);
    return thread->number;
}

void tasks_hold(struct tasks *tasks, int64_t since_ns)
{
    if (tasks)
        tasks->held_ns = since_ns;
}
