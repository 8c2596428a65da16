/* A counter as one PMU is to count it. */
#include <time.h>

#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/internal.h"

enum {
    /* 8 kB, as perf takes, reach the root of few stacks. */
    WHOLE_STACK_BYTES = 32 << 10,
    LEAF_STACK_BYTES = 1 << 10,
};

const char *const stack_mode_names[] = {"auto", "fp", "none", NULL};

uint32_t sampling_stack_bytes(const struct sampling *sampling)
{
    if (!SAMPLED_REGISTERS || sampling->stacks == STACKS_NONE)
        return 0;
    return sampling->stacks == STACKS_AUTO ? WHOLE_STACK_BYTES : LEAF_STACK_BYTES;
}

bool event_is_clock(const struct planned_event *event)
{
    return event->type == PERF_TYPE_SOFTWARE && (event->config.word[0] == PERF_COUNT_SW_CPU_CLOCK ||
                                                 event->config.word[0] == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_follows_tasks(const struct planned_event *event, const struct scope *scope)
{
    return scope_is_task(scope) && event->origin != ORIGIN_UNCORE;
}

bool event_is_summed(const struct planned_event *event, const struct scope *scope)
{
    return event_follows_tasks(event, scope) || event->method == METHOD_FIELD_LAST;
}

bool events_share_series(const struct planned_event *a, const struct planned_event *b)
{
    return text_equal_nocase(a->series.counter, b->series.counter) &&
           text_equal(a->series.device, b->series.device);
}

bool event_has_ring(const struct planned_event *event)
{
    return event->method != METHOD_COUNT && event->method != METHOD_LEVEL;
}

struct event_target thread_target(const struct scope *scope, pid_t thread)
{
    return (struct event_target){.pid = thread,
                                 .cpu = -1,
                                 .on_exec = scope->kind == CAPTURE_SCOPE_COMMAND,
                                 .is_alone = scope->kind == CAPTURE_SCOPE_THREAD};
}

struct event_target event_target(const struct planned_event *event, const struct scope *scope,
                                 int cpu)
{
    if (event_follows_tasks(event, scope))
        return (struct event_target){.pid = scope->pid, .cpu = event->bound ? cpu : -1};
    if (scope->cgroup_count && event->origin != ORIGIN_UNCORE)
        return (struct event_target){.pid = scope->cgroups[0].fd, .cpu = cpu, .cgroup = true};
    return (struct event_target){.pid = -1, .cpu = cpu};
}

void attr_use_monotonic_clock(struct perf_event_attr *attr)
{
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

static void apply_flags(unsigned flags, struct perf_event_attr *attr)
{
    if (flags & EVENT_LEVELS) {
        attr->exclude_user = !(flags & EVENT_USER);
        attr->exclude_kernel = !(flags & EVENT_KERNEL);
        attr->exclude_hv = !(flags & EVENT_HYPERVISOR);
    }
    if (flags & (EVENT_GUEST | EVENT_HOST)) {
        attr->exclude_guest = !(flags & EVENT_GUEST);
        attr->exclude_host = !(flags & EVENT_HOST);
    }
    attr->exclude_idle = !!(flags & EVENT_NOT_IDLE);
}

void feed_attr(struct perf_event_attr *attr)
{
    attr->size = sizeof(*attr);
    attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->sample_id_all = 1;
    attr_use_monotonic_clock(attr);
}

static void apply_sampling(const struct planned_event *event, struct perf_event_attr *attr)
{
    const struct sampling *sampling = &event->sampling;

    feed_attr(attr);
    attr->read_format = READ_FORMAT_LOST;
    attr->freq = sampling->hz != 0;
    attr->sample_period = sampling->hz ? sampling->hz : sampling->period;
    attr->sample_type |=
        PERF_SAMPLE_CALLCHAIN | (sampling_is_weighed(sampling) ? PERF_SAMPLE_PERIOD : 0);
    attr->sample_max_stack = sampling->stacks == STACKS_NONE;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    /* As with cycles, a CPU that does nothing has no hits. */
    attr->exclude_idle |= event_is_clock(event);
    attr->sample_stack_user = sampling_stack_bytes(sampling);
    if (attr->sample_stack_user) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = SAMPLED_REGISTERS;
    }
}

void event_attr(const struct planned_event *event, const struct event_target *target, bool leader,
                struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){
        .size = sizeof(*attr),
        .type = event->type,
        .config = event->config.word[0],
        .config1 = event->config.word[1],
        .config2 = event->config.word[2],
        .read_format = GROUP_READ_FORMAT,
        .disabled = leader,
        .inherit = target_is_task(target) && !target->is_alone,
        .pinned = leader && (target->pinned || event->flags & EVENT_PINNED),
        .enable_on_exec = leader && target->on_exec,
    };
    apply_flags(event->flags, attr);
    if (target->is_fed)
        attr_use_monotonic_clock(attr);
    if (sampling_is_on(&event->sampling)) {
        apply_sampling(event, attr);
    } else if (event->method == METHOD_SWITCHES) {
        attr->config = PERF_COUNT_SW_DUMMY;
        attr->context_switch = 1;
        apply_flags(EVENT_USER, attr);
    } else if (event_has_ring(event)) {
        /* Some tracepoints count more than 1 a hit; with PERIOD they still make one record. */
        attr->sample_period = 1;
        attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
    }
}
