/* A counter as one PMU is to count it. */
#include <time.h>

#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/internal.h"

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
    if (event->method == METHOD_SWITCHES) {
        attr->config = PERF_COUNT_SW_DUMMY;
        attr->context_switch = 1;
        apply_flags(EVENT_USER, attr);
    } else if (event_has_ring(event)) {
        /* Some tracepoints count more than 1 a hit; with PERIOD they still make one record. */
        attr->sample_period = 1;
        attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
    }
}
