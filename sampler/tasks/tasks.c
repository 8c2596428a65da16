/* Chooses how tasks are followed, from what the kernel allows, and runs that at each tick. */
#include <inttypes.h>

#include "common/text/text.h"
#include "sampler/tasks/internal.h"

/* How soon an ordinary user's new thread gets its counters. */
#define PROBE_DELAY_NS (5 * NS_PER_MS)

static bool is_attributable(const struct planned_event *event)
{
    return event->method == METHOD_COUNT && event->origin != ORIGIN_UNCORE;
}

static bool group_is_attributable(const struct plan *plan, int group)
{
    for (const struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
        if (event->group == group && !is_attributable(event))
            return false;
    return true;
}

bool tasks_share(const struct tasks *tasks, const struct planned_event *first)
{
    return tasks && tasks->is_exact && tasks->event_slots[first - tasks->plan->events] != NO_SLOT;
}

static bool can_attribute(const struct tasks *tasks, const struct planned_event *event)
{
    const struct plan *plan = tasks->plan;

    if (tasks->is_exact)
        return group_is_attributable(plan, event->group);
    return scope_is_task(&plan->scope) &&
           (event->method == METHOD_SWITCHES ||
            (group_is_attributable(plan, event->group) && probes_fit(plan, event)));
}

static size_t add_counter(struct tasks *tasks, const struct series *series, bool of_process)
{
    for (size_t slot = FIGURE_COUNT; slot < tasks->counters.count; slot++)
        if (text_equal(tasks->counters.items[slot].counter, series->counter))
            return slot;
    *ARRAY_PUSH(tasks->counters.items, tasks->counters.count) =
        (struct task_counter){series->counter, series->unit, series->kind, of_process};
    return tasks->counters.count - 1;
}

static void warn_of_left_out(const struct tasks *tasks)
{
    const struct plan *plan = tasks->plan;

    for (size_t i = 0; i < plan->event_count; i++) {
        if (tasks->event_slots[i] == NO_SLOT && is_attributable(&plan->events[i]) &&
            plan->events[i].origin == ORIGIN_CORE) {
            reporter_warn(plan->reporter,
                          "hardware events are not counted for each task: without root or "
                          "CAP_PERFMON that takes twice the counters, so name fewer");
            return;
        }
    }
}

/* Whether a task in scope can run where no event of that counter's name is counted. */
static bool is_partial(const struct plan *plan, const struct planned_event *like)
{
    struct cpu_list reached = {0};

    for (const struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
        if (text_equal(event->series.counter, like->series.counter))
            cpu_list_unite(&reached, &event->cpus);
    cpu_list_intersect(&reached, &plan->scope.cpus);
    return cpu_list_count(&reached) < cpu_list_count(&plan->scope.cpus);
}

static void choose_counters(struct tasks *tasks)
{
    const struct plan *plan = tasks->plan;

    tasks->shares = xcalloc(FIGURE_COUNT + plan->event_count, sizeof(*tasks->shares));
    tasks->event_slots = xcalloc(plan->event_count + 1, sizeof(*tasks->event_slots));
    tasks->row_slots = xcalloc(plan->row.count, sizeof(*tasks->row_slots));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        add_counter(tasks, &figure_series[figure], figure_is_of_process(figure));
    for (size_t i = 0; i < plan->row.count; i++)
        tasks->row_slots[i] = NO_SLOT;
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct planned_event *event = &plan->events[i];
        int width = event_is_summed(event, &plan->scope) ? 1 : cpu_list_count(&event->cpus);

        tasks->event_slots[i] = NO_SLOT;
        if (!tasks->step_ns || !can_attribute(tasks, event))
            continue;
        tasks->event_slots[i] = add_counter(tasks, &event->series, false);
        tasks->shares[tasks->event_slots[i]] =
            (struct event_share){.scale = event->scale,
                                 .is_switches = event->method == METHOD_SWITCHES,
                                 .is_partial = is_partial(plan, event)};
        for (int k = 0; k < width; k++)
            tasks->row_slots[event->slot + (size_t)k] = tasks->event_slots[i];
        if (!tasks->is_exact && event->method == METHOD_COUNT && !tasks->probe_room)
            tasks->probe_room = descriptors_spare() / 2;
    }
    if (tasks->step_ns)
        warn_of_left_out(tasks);
}

/* Gives false if there is no way at all. */
static bool choose_follower(struct tasks *tasks)
{
    const struct plan *plan = tasks->plan;
    bool is_narrow = scope_is_task(&plan->scope);

    if (plan->has_perf && (tasks->step_ns || !is_narrow))
        tasks->follower = follower_open(tasks, true);
    tasks->is_exact = tasks->follower;
    if (plan->has_perf && is_narrow && !tasks->follower)
        tasks->follower = follower_open(tasks, false);
    if (tasks->follower && tasks_are_measured(tasks))
        tasks->exits = exits_open(plan->host);
    return tasks->follower || is_narrow || plan->scope.kind == CAPTURE_SCOPE_MACHINE;
}

struct tasks *tasks_open(struct plan *plan, int64_t step_ns)
{
    if (!step_ns && !plan_has_figures(plan) && !plan->sampled_count)
        return NULL;

    struct tasks *tasks = xcalloc(1, sizeof(*tasks));

    tasks->plan = plan;
    tasks->step_ns = step_ns;
    tasks->held_ns = INT64_MAX;
    if (!choose_follower(tasks)) {
        reporter_warn(plan->reporter, "tasks are left out: to tell which ran on those CPUs or in "
                                      "that cgroup takes root or CAP_PERFMON");
        free(tasks);
        return NULL;
    }
    choose_counters(tasks);
    roster_init(tasks);
    discover_first(tasks);
    return tasks;
}

void tasks_close(struct tasks *tasks)
{
    if (!tasks)
        return;
    follower_close(tasks, tasks->follower);
    exits_close(tasks->exits);
    roster_free(tasks);
    buffer_free(&tasks->scratch);
    free(tasks->counters.items);
    free(tasks->shares);
    free(tasks->event_slots);
    free(tasks->row_slots);
    free(tasks->listed);
    free(tasks);
}

int tasks_fd(const struct tasks *tasks)
{
    return tasks && tasks->follower ? feed_fd(tasks->follower->feed) : -1;
}

int64_t tasks_patience_ns(const struct tasks *tasks)
{
    return tasks && tasks->follower && tasks->probe_room ? PROBE_DELAY_NS : INT64_MAX;
}

void tasks_drain(struct tasks *tasks)
{
    if (tasks && tasks->follower)
        records_drain(tasks);
}

void tasks_catch_up(struct tasks *tasks)
{
    struct follower *follower = tasks ? tasks->follower : NULL;
    int64_t scope_ns = 0;

    if (!follower)
        return;
    follower_read_clocks(tasks);

    int64_t now_ns = records_drain(tasks);

    for (size_t cpu = 0; cpu < follower->station_count; cpu++) {
        struct station *station = &follower->stations[cpu];

        station_cut(tasks, station, now_ns);
        shares_take_held(tasks, station);
        scope_ns += station->scope_ns - station->ticked_ns;
        station->ticked_ns = station->scope_ns;
    }
    for (size_t cpu = 0; cpu < follower->station_count; cpu++)
        shares_time_partial(&follower->stations[cpu], scope_ns);
}

/* The command's process has run and waited since its fork, which is before the capture. */
static void forget_early_time(struct tasks *tasks)
{
    pid_t pid = tasks->plan->scope.pid;
    struct tracked_thread *command = roster_find(tasks, pid);
    struct usage now;

    usage_read_schedule(&tasks->scratch, pid, pid, &now);
    if (command && now.of[FIGURE_RUN_DELAY] >= 0) {
        command->last.of[FIGURE_CPU_TIME] = now.of[FIGURE_CPU_TIME];
        command->last.of[FIGURE_RUN_DELAY] = now.of[FIGURE_RUN_DELAY];
    }
}

int tasks_tick(struct tasks *tasks, const struct task_tick *tick, struct capture_writer *writer,
               struct error *err)
{
    if (!tasks)
        return 0;

    const struct row *row = &tasks->plan->row;

    for (size_t i = tasks->plan->first_event_slot; i < row->count; i++) {
        if (tasks->row_slots[i] == NO_SLOT)
            continue;
        tasks->shares[tasks->row_slots[i]].total += value_as_double(row->samples[i].value);
        tasks->shares[tasks->row_slots[i]].has_gaps |= row->samples[i].coverage < 1;
    }
    if (tick->t_ns == 0 && tasks->plan->scope.kind == CAPTURE_SCOPE_COMMAND)
        forget_early_time(tasks);
    if (tick->t_ns == 0 && tasks->step_ns)
        capture_writer_set_task_counters(writer, &tasks->counters);
    /* The figures' series need a value at every tick. */
    if (tick->t_ns && tasks->step_ns && !tick->ends_step && !plan_has_figures(tasks->plan) &&
        tick->t_ns / tasks->step_ns == tasks->stepped_ns / tasks->step_ns)
        return 0;
    if (tasks_are_measured(tasks))
        census_take(tasks);
    if (tasks->is_exact)
        follower_check(tasks);
    return step_end(tasks, tick, writer, err);
}

int64_t tasks_total(const struct tasks *tasks, enum figure figure)
{
    return tasks && tasks_are_measured(tasks) ? tasks->totals.of[figure] : 0;
}

void tasks_warn_of_losses(const struct tasks *tasks)
{
    if (tasks && tasks->lossy_steps)
        reporter_warn(tasks->plan->reporter,
                      "in %" PRId64 " of %" PRId64 " steps, tasks switched faster than they could "
                      "be followed; what was missed is unattributed, or lowers the coverage",
                      tasks->lossy_steps, tasks->steps - 1);
}
