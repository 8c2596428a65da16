/* Ends a step: the totals of the figures, each task's share of the counts, and their storing. */
#include <math.h>

#include "sampler/tasks/internal.h"

enum {
    BLOCK_BYTES = 512 /* the unit of rusage's blocks */
};

#define for_each_thread(tasks, thread)                                            \
    for (size_t process_ = 0; process_ < (tasks)->process_count; process_++)      \
        for (size_t thread_ = 0;                                                  \
             thread_ < (tasks)->processes[process_]->thread_count &&              \
             ((thread) = (tasks)->processes[process_]->threads[thread_]) != NULL; \
             thread_++)

static int64_t known(int64_t value)
{
    return value > 0 ? value : 0;
}

/* Whether the parents' totals make up for tasks that ended unseen. */
static bool is_made_good(const struct tasks *tasks, enum figure figure)
{
    if (figure == FIGURE_CPU_TIME)
        return !tasks->follower;
    return tasks_keep_accounts(tasks) && figure != FIGURE_RUN_DELAY && figure != FIGURE_VOLUNTARY &&
           figure != FIGURE_INVOLUNTARY;
}

/* The figure over all tasks. Where it is not known for some, their CPU time counts as missing. */
static struct tally add_up(const struct tasks *tasks, enum figure figure)
{
    struct tally tally = {.scale = 1, .unscaled = true, .read = true};
    bool is_whole = figure == FIGURE_CPU_TIME || is_made_good(tasks, figure);
    struct tracked_thread *thread;

    for_each_thread(tasks, thread) {
        uint64_t cpu_ns = (uint64_t)known(thread->values[FIGURE_CPU_TIME]);

        tally.value += known(thread->values[figure]);
        tally.enabled += cpu_ns;
        if (is_whole || (thread->values[figure] >= 0 && thread != tasks->unattributed))
            tally.running += cpu_ns;
    }
    return tally;
}

static int64_t missing_from(const struct tasks *tasks, enum figure figure, int64_t whole)
{
    return whole - tasks->totals.of[figure] - add_up(tasks, figure).value;
}

static void give_rest(struct tasks *tasks, enum figure figure, int64_t rest)
{
    if (rest > 0)
        thread_credit(tasks->unattributed, figure, rest);
}

/* A command's last totals have what was rounded away, or that no parent was left to show. */
static void add_remainder(struct tasks *tasks, const struct rusage *final)
{
    int64_t cpu_ns = timeval_ns(final->ru_utime) + timeval_ns(final->ru_stime);
    int64_t unheard_ns = missing_from(tasks, FIGURE_CPU_TIME, cpu_ns);
    int64_t user_ns = missing_from(tasks, FIGURE_USER_TIME, timeval_ns(final->ru_utime));
    int64_t system_ns = missing_from(tasks, FIGURE_SYSTEM_TIME, timeval_ns(final->ru_stime));

    /* A process's time is split otherwise than its threads', so too much of one is the other's. */
    give_rest(tasks, FIGURE_USER_TIME, user_ns - known(-system_ns));
    give_rest(tasks, FIGURE_SYSTEM_TIME, system_ns - known(-user_ns));
    /* Records leave out a set-user-ID child. Short processes' exits come to under a third. */
    if (!tasks->follower || tasks->is_lossy || tasks->lossy_steps ||
        unheard_ns > cpu_ns / 3 + 2 * CLOCK_TICK_NS)
        give_rest(tasks, FIGURE_CPU_TIME, unheard_ns);
    give_rest(tasks, FIGURE_READ_BYTES,
              missing_from(tasks, FIGURE_READ_BYTES, (int64_t) final->ru_inblock * BLOCK_BYTES));
    give_rest(tasks, FIGURE_WRITE_BYTES,
              missing_from(tasks, FIGURE_WRITE_BYTES, (int64_t) final->ru_oublock * BLOCK_BYTES));
}

static struct sample resident_memory(const struct tasks *tasks)
{
    int64_t bytes = 0;
    bool has_any = false;

    for (size_t i = 0; i < tasks->process_count; i++) {
        bytes += known(tasks->processes[i]->rss);
        has_any |= tasks->processes[i]->rss > 0;
    }
    return has_any ? sample_integer(bytes) : sample_null();
}

/* The kernel takes our events off a command that gains privileges; some before they tell its exec.
 */
static bool has_lost_command(const struct tasks *tasks)
{
    const struct scope *scope = &tasks->plan->scope;
    const struct tracked_thread *first = roster_find(tasks, scope->pid);

    return scope->kind == CAPTURE_SCOPE_COMMAND && !tasks->has_command &&
           !(first && first->in_scope);
}

/* What a task used that ended during a loss is not known, so that time is not covered. */
static void uncover_loss(const struct tasks *tasks, struct tally *tally, int64_t dt_ns)
{
    double heard = fmax(1 - (double)tasks->lost_ns / (double)dt_ns, 0);

    tally->running = (uint64_t)ceil((double)tally->running * heard);
    tally->enabled++;
}

static void set_series(struct tasks *tasks, int64_t dt_ns)
{
    struct plan *plan = tasks->plan;

    tasks->has_command = !has_lost_command(tasks);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        struct tally tally = add_up(tasks, figure);

        tasks->totals.of[figure] += tally.value;
        if (tasks->is_lossy && !is_made_good(tasks, figure))
            uncover_loss(tasks, &tally, dt_ns);
        if (plan->figures[figure] && tasks->has_command)
            plan->row.samples[plan->figures[figure] - 1] =
                figure == FIGURE_RSS ? resident_memory(tasks) : tally_take(&tally);
    }
}

/* A thread's count in the series' unit. If its group took turns, that is made up to its own time.
 */
static double estimate(const struct tasks *tasks, const struct tracked_thread *thread, size_t slot)
{
    const struct event_share *share = &tasks->shares[slot];
    double count = (double)known(thread->values[slot]);
    int64_t counted_ns = thread->values[tasks->counters.count + slot];

    if (share->has_gaps && !share->is_partial && counted_ns > 0 &&
        thread->values[FIGURE_CPU_TIME] > counted_ns)
        count = floor(count * (double)thread->values[FIGURE_CPU_TIME] / (double)counted_ns);
    return tasks->is_exact ? count * share->scale : count;
}

/* Estimates can come to more than the total, which is an estimate too, and then all give way. */
static double find_squeeze(const struct tasks *tasks, size_t slot)
{
    struct tracked_thread *thread;
    double sum = 0;

    if (!tasks->is_exact || !tasks->shares[slot].has_gaps)
        return 1;
    for_each_thread(tasks, thread)
        sum += estimate(tasks, thread, slot);
    return sum > tasks->shares[slot].total ? tasks->shares[slot].total / sum : 1;
}

/*
 * A thread's part of a counter's total, which it takes from what is left. A thread's own counter is
 * read later than the total, so what it is ahead by waits for the next step.
 */
static struct value take_share(struct tasks *tasks, struct tracked_thread *thread, size_t slot)
{
    struct event_share *share = &tasks->shares[slot];
    int64_t *value = &thread->values[slot];

    if (share->is_switches && thread->values[FIGURE_VOLUNTARY] >= 0)
        *value = known(*value) + thread->values[FIGURE_VOLUNTARY] +
                 known(thread->values[FIGURE_INVOLUNTARY]);
    if (*value < 0)
        return thread->has_run && (!tasks->is_exact || share->has_gaps || tasks->is_lossy)
                   ? value_null()
                   : value_integer(0);

    double part = estimate(tasks, thread, slot);

    part = fmin(share->squeeze < 1 ? floor(part * share->squeeze) : part, share->total);
    share->total -= part;
    *value = tasks->is_exact ? 0 : *value - (int64_t)part;
    return value_real(part);
}

static void give_number(struct tasks *tasks, struct tracked_thread *thread)
{
    if (thread->number < 0) {
        thread->number = tasks->next_number++;
        thread->is_dirty = true;
    }
    if (thread->process->origin < 0)
        thread->process->origin = thread->number;
    /* Its retired_ns must move on with each step that names it. */
    thread->is_dirty |= thread->end_ns != 0;
}

struct step_text {
    struct buffer text;
    struct value *values;
};

static void add_row(struct tasks *tasks, struct tracked_thread *thread, struct step_text *step)
{
    bool is_rest = thread == tasks->unattributed, has_any = false;

    for (size_t slot = 0; slot < tasks->counters.count; slot++) {
        struct value *value = &step->values[slot];

        if (slot < FIGURE_COUNT)
            *value = thread->values[slot] < 0 ? value_null() : value_integer(thread->values[slot]);
        else
            *value =
                is_rest ? value_real(tasks->shares[slot].total) : take_share(tasks, thread, slot);
        has_any |= value_as_double(*value) != 0;
    }
    if (!has_any)
        return;
    give_number(tasks, thread->leader);
    give_number(tasks, thread);
    task_values_add(&step->text, thread->number, step->values, tasks->counters.count);
}

static int64_t capture_time(const struct task_tick *tick, int64_t time_ns)
{
    int64_t t_ns = time_ns - tick->start_ns;

    return !time_ns ? -1 : t_ns < 0 ? 0 : t_ns < tick->t_ns ? t_ns : tick->t_ns;
}

/* A main thread that ends first still names the others, however long they sleep. */
static bool is_retired(const struct tracked_thread *thread)
{
    const struct tracked_process *process = thread->process;

    for (size_t i = 0; thread->end_ns && thread == process->leader && i < process->thread_count;
         i++)
        if (!process->threads[i]->end_ns && process->threads[i]->number >= 0)
            return false;
    return thread->end_ns != 0;
}

static void put_thread(const struct tracked_thread *thread, const struct task_tick *tick,
                       struct capture_writer *writer)
{
    capture_writer_put_task(writer,
                            &(struct task){.number = thread->number,
                                           .leader = thread->leader->number,
                                           .origin = thread->process->origin,
                                           .pid = thread->process->pid,
                                           .tid = thread->tid,
                                           .ppid = thread->process->ppid,
                                           .comm = thread->comm,
                                           .command = thread->command,
                                           .start_ns = capture_time(tick, thread->start_ns),
                                           .end_ns = capture_time(tick, thread->end_ns),
                                           .retired_ns = is_retired(thread) ? tick->t_ns : -1});
}

void step_put_now(struct tasks *tasks, struct tracked_thread *thread, int64_t start_ns,
                  struct capture_writer *writer)
{
    bool is_new = thread->number < 0;

    give_number(tasks, thread->leader);
    give_number(tasks, thread);
    if (!is_new)
        return;

    struct task_tick now = {.start_ns = start_ns, .t_ns = clock_monotonic_ns() - start_ns};

    if (thread != thread->leader)
        put_thread(thread->leader, &now, writer);
    put_thread(thread, &now, writer);
}

static void put_changed(struct tasks *tasks, const struct task_tick *tick,
                        struct capture_writer *writer)
{
    struct tracked_thread *thread;

    /* A leader must stay for as long as a thread that it gives a name to. */
    for_each_thread(tasks, thread)
        if (thread->is_dirty && thread->number >= 0)
            give_number(tasks, thread->leader);
    for_each_thread(tasks, thread)
        if (thread->is_dirty && thread->number >= 0)
            put_thread(thread, tick, writer);
}

/* Whether some of the scope's time on CPUs cannot be told from idle time. */
static bool has_unknown_time(const struct tasks *tasks)
{
    return tasks->follower && scope_is_whole_cpus(&tasks->plan->scope) &&
           (tasks->is_lossy || !tasks->follower->knows_idle);
}

static int store_step_rows(struct tasks *tasks, const struct task_tick *tick,
                           struct capture_writer *writer, struct error *err)
{
    size_t count = tasks->counters.count;
    struct step_text step = {.values = xcalloc(count, sizeof(*step.values))};
    struct tracked_thread *thread;

    for (size_t slot = FIGURE_COUNT; slot < count; slot++)
        tasks->shares[slot].squeeze = find_squeeze(tasks, slot);
    for_each_thread(tasks, thread)
        if (thread->has_values && thread != tasks->unattributed)
            add_row(tasks, thread, &step);
    if (has_unknown_time(tasks)) {
        tasks->unattributed->values[FIGURE_CPU_TIME] = USAGE_UNKNOWN;
        tasks->unattributed->has_values = true;
    }
    add_row(tasks, tasks->unattributed, &step);
    put_changed(tasks, tick, writer);

    int rc =
        capture_writer_add_task_step(writer,
                                     &(struct task_step){tick->t_ns, tick->t_ns - tasks->stepped_ns,
                                                         step.text.length ? step.text.data : "[]"},
                                     err);

    buffer_free(&step.text);
    free(step.values);
    return rc;
}

/* Only counts that are waiting for the total to catch up are kept. */
static void begin_step(struct tasks *tasks, bool keeps_counts)
{
    struct tracked_thread *thread;

    for_each_thread(tasks, thread)
        thread->is_dirty = false;
    roster_sweep(tasks);
    for_each_thread(tasks, thread)
        if (thread->has_run || thread->has_values)
            thread_clear(tasks, thread, keeps_counts && thread != tasks->unattributed);
    for (size_t slot = FIGURE_COUNT; slot < tasks->counters.count; slot++) {
        tasks->shares[slot].total = 0;
        tasks->shares[slot].has_gaps = false;
    }
    tasks->steps++;
    tasks->lossy_steps += tasks->is_lossy;
    tasks->is_lossy = false;
    tasks->lost_ns = 0;
}

int step_end(struct tasks *tasks, const struct task_tick *tick, struct capture_writer *writer,
             struct error *err)
{
    bool stores = tick->t_ns && tasks->step_ns;
    struct tracked_thread *thread;
    int rc = 0;

    if (tick->is_refused) /* what was heard of it is a few microseconds of its exec */
        for_each_thread(tasks, thread)
            thread_clear(tasks, thread, false);
    else if (tick->final && tasks->plan->scope.kind == CAPTURE_SCOPE_COMMAND &&
             !has_lost_command(tasks))
        add_remainder(tasks, tick->final);
    if (tick->t_ns && !tick->is_refused)
        set_series(tasks, tick->t_ns - tasks->stepped_ns);
    if (stores)
        rc = store_step_rows(tasks, tick, writer, err);
    else
        put_changed(tasks, tick, writer);
    begin_step(tasks, stores);
    tasks->stepped_ns = tick->t_ns;
    return rc;
}
