/* Hands a profiler's hits to a capture, each with its task. */
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "sampler/record/internal.h"

int hit_writer_open(struct hit_writer *hits, const struct plan *plan, struct error *err)
{
    for (size_t i = 0, next = 0; i < plan->sampled_count; i++) {
        const struct planned_event *event = &plan->sampled[i];
        struct sampled_event stored = {.name = event->series.counter,
                                       .unit = event->scale == 1 ? event->series.unit : NULL,
                                       .period = (int64_t)event->sampling.period,
                                       .frequency = (int64_t)event->sampling.hz,
                                       .user_only = event->series.user_only};

        if (event->slot != next)
            continue;
        if (capture_writer_add_sampled_event(hits->writer, &stored, err) < 0)
            return -1;
        /* With a modifier in its name, it runs for only part of a task's time. */
        if (!hits->clock && event_is_clock(event) && scope_is_task(&plan->scope) &&
            !strchr(event->series.event, ':'))
            hits->clock = event;
        next++;
    }
    return 0;
}

static int add_loss(struct hit_writer *hits, const struct taken_hit *taken, int64_t time_ns,
                    struct error *err)
{
    hits->lost += taken->lost;
    hits->throttled += taken->is_throttle;
    return capture_writer_add_hit_loss(hits->writer,
                                       &(struct hit_loss){.event = taken->event,
                                                          .t_ns = time_ns - hits->start_ns,
                                                          .lost = taken->lost,
                                                          .throttled = taken->is_throttle},
                                       err);
}

static int add_hit(void *context, const struct taken_hit *taken, struct error *err)
{
    struct hit_writer *hits = context;
    bool is_late = hits->end_ns && taken->time_ns > hits->end_ns;

    if (taken->lost || taken->is_throttle)
        return add_loss(hits, taken, is_late ? hits->end_ns : taken->time_ns, err);
    if (is_late || !taken->weight)
        return 0;
    hits->taken++;
    if (hits->clock && taken->event == hits->clock->slot)
        hits->clock_ns += taken->weight;
    return capture_writer_add_hit(
        hits->writer,
        &(struct hit){.event = taken->event,
                      .t_ns = taken->time_ns - hits->start_ns,
                      .cpu = taken->cpu,
                      .task = tasks_name(hits->tasks, taken->pid, taken->tid, taken->time_ns,
                                         hits->start_ns, hits->writer),
                      .weight = taken->weight < HIT_MAX_WEIGHT ? taken->weight : HIT_MAX_WEIGHT,
                      .frames = taken->frames,
                      .frame_count = taken->frame_count,
                      .is_cut = taken->is_cut},
        err);
}

int hit_writer_take(struct hit_writer *hits, struct error *err)
{
    tasks_drain(hits->tasks);
    return profiler_take(hits->profiler, add_hit, hits, err);
}

/* Each new task starts a whole period, so one that ends within it is never hit. */
static void warn_of_short_tasks(const struct hit_writer *hits, const struct reporter *reporter)
{
    if (!hits->clock || hits->lost || hits->throttled)
        return;

    int64_t used_ns = tasks_total(hits->tasks, hits->clock->series.user_only ? FIGURE_USER_TIME
                                                                             : FIGURE_CPU_TIME);

    if (used_ns - hits->clock_ns > used_ns / 4 + 100 * NS_PER_MS)
        reporter_warn(reporter,
                      "the hits stand for only %" PRId64 "%% of the CPU time, since a task that "
                      "ends within one period gets none; raise the rate, or sample CPUs with -a",
                      hits->clock_ns / (used_ns / 100));
}

int hit_writer_finish(struct hit_writer *hits, const struct reporter *reporter, struct error *err)
{
    struct pollfd watch = {.fd = profiler_fd(hits->profiler), .events = POLLIN};
    int rc = hits->profiler != NULL;

    while (rc > 0)
        if (poll(&watch, 1, -1) > 0)
            rc = hit_writer_take(hits, err);
    if (rc < 0)
        return -1;
    profiler_warn(hits->profiler);
    warn_of_short_tasks(hits, reporter);
    if (hits->lost)
        reporter_warn(reporter,
                      "%" PRId64 " of %" PRId64 " hits were lost, since they came faster than they "
                      "could be read; lower the rate, raise ulimit -l, or use --stacks fp",
                      hits->lost, hits->lost + hits->taken);
    if (hits->throttled)
        reporter_warn(reporter,
                      "the kernel throttled sampling %" PRId64 " time%s, so some hits were never "
                      "taken; lower the rate",
                      hits->throttled, hits->throttled == 1 ? "" : "s");
    return 0;
}
