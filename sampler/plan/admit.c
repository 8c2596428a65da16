/* Lets events into the plan: once each, under a name of their own, if the kernel agrees. */
#include <errno.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"

int planner_trial_cpu(const struct planner *planner, const struct planned_event *event)
{
    return cpu_list_first_shared(&event->cpus, &planner->plan->host->online);
}

/* These happen inside the kernel, so with the kernel excluded they open and read 0. */
static bool is_kernel_only(const struct planned_event *event)
{
    struct perf_name known;

    return event->type == PERF_TYPE_SOFTWARE &&
           perf_name_from_config(event->type, event->config.word[0], &known) &&
           (text_ends_with(known.canonical, "-switches") ||
            text_equal(known.canonical, "cpu-migrations"));
}

/* Only system calls and probes in programs are hit with user space's registers. */
static bool is_kernel_tracepoint(const struct planned_event *event)
{
    static const char *const in_user_space[] = {"syscalls:", "uprobes:", "probe_", "sdt_"};

    for (size_t i = 0; i < COUNT_OF(in_user_space); i++)
        if (text_starts_with(event->series.event, in_user_space[i]))
            return false;
    return event->type == PERF_TYPE_TRACEPOINT;
}

/* Gives 0, or the errno. For a command, which does not exist yet, pmudb itself stands in. */
static int try_open(const struct planner *planner, const struct planned_event *event,
                    struct error *err)
{
    const struct plan *plan = planner->plan;
    struct group group = {.target =
                              event_target(event, &plan->scope, planner_trial_cpu(planner, event))};
    int cause;

    group_add(&group, event, NULL, false);
    /* A process's first thread may have ended before the others. */
    cause = group_open(&group, plan->host, err) < 0 && errno != ESRCH ? errno : 0;
    group_free(&group);
    return cause;
}

/* What an ordinary user may count instead, if that is still the truth. */
static bool make_unprivileged(const struct planner *planner, struct planned_event *event)
{
    if (event->flags & EVENT_LEVELS || event->type == PERF_TYPE_TRACEPOINT ||
        !event_follows_tasks(event, &planner->plan->scope))
        return false;
    if (!is_kernel_only(event)) {
        event->flags |= EVENT_USER;
        return true;
    }
    if (sampling_is_on(&event->sampling))
        return false;
    event->method = METHOD_SWITCHES;
    event->bound = true;
    return event->config.word[0] == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static int try_event(struct planner *planner, const struct want *want, struct planned_event *event,
                     struct error *err)
{
    struct planned_event lesser = *event;
    struct diagnosis diagnosis;
    struct error second;
    int cause;

    if ((is_kernel_only(event) || is_kernel_tracepoint(event)) && event->flags & EVENT_LEVELS &&
        !(event->flags & EVENT_KERNEL))
        return error_set(err, ERROR_INPUT,
                         "it happens only in the kernel, so it would always read 0; "
                         "drop the modifier");
    if (sampling_is_on(&event->sampling) && sampled_check(event, err) < 0)
        return -1;
    if (!host_is_live(planner->plan->host) && !planner->dry_run)
        return error_set(err, ERROR_INPUT,
                         "a sysroot has only files to read; --dry-run shows how its "
                         "events would be opened");
    if (!host_is_live(planner->plan->host) || want->is_untried ||
        planner_trial_cpu(planner, event) < 0)
        return 0;
    /* Asked first, since a seccomp filter may kill whoever makes the call. */
    if (diagnose_gate(&planner->privileges, &diagnosis))
        return diagnosis_error(&diagnosis, err);
    cause = try_open(planner, event, err);
    if (cause != EACCES || !make_unprivileged(planner, &lesser))
        return cause ? -1 : 0;
    cause = try_open(planner, &lesser, &second);
    /* A PMU that cannot exclude the kernel says EINVAL; the missing privilege is the cause. */
    if (cause && cause != EINVAL && cause != EOPNOTSUPP)
        *err = second;
    if (cause)
        return -1;
    planner->fell_back_to_user |= lesser.flags != event->flags;
    *event = lesser;
    return 0;
}

/* Drops the parts that the kernel refuses. Fails if that is all of them. */
static int try_parts(struct planner *planner, const struct want *want, struct parts *parts,
                     struct error *err)
{
    const struct pmu_device *refusing = NULL;
    size_t kept = 0;

    if (parts->count == 0)
        return error_set(err, ERROR_NOT_FOUND, "no CPU in scope has a PMU for it");
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].doubted && want->by_default)
            error_set(err, ERROR_NOT_FOUND, "the kernel says that this core lacks it");
        else if (try_event(planner, want, &parts->items[i], err) < 0)
            refusing = parts->items[i].device;
        else
            parts->items[kept++] = parts->items[i];
    }
    parts->count = kept;
    if (kept && refusing)
        reporter_warn(planner->plan->reporter, "on %s: " CANNOT_COUNT ": %s", refusing->name,
                      parts->items[0].series.counter, err->message);
    return kept ? 0 : -1;
}

static bool same_encoding(const struct planned_event *a, const struct planned_event *b)
{
    return a->type == b->type && a->device == b->device && a->flags == b->flags &&
           a->method == b->method && a->scale == b->scale && a->field.offset == b->field.offset &&
           memcmp(&a->config, &b->config, sizeof(a->config)) == 0;
}

/* The plan's event of that name whose series part's would fall on, or NULL. */
static struct planned_event *find_clash(struct plan *plan, const struct planned_event *part,
                                        const char *label)
{
    for (struct planned_event *old = plan->events; old != plan_events_end(plan); old++) {
        if (!text_equal_nocase(old->series.counter, label))
            continue;
        if (old->origin != part->origin || (text_equal(old->series.device, part->series.device) &&
                                            cpu_list_first_shared(&old->cpus, &part->cpus) >= 0))
            return old;
    }
    return NULL;
}

/* Whether the plan's event already serves: only two groups need two copies. */
static bool can_share(const struct planned_event *old, const struct planned_event *part)
{
    return same_encoding(old, part) && (!old->wish || !part->wish || old->wish == part->wish);
}

static bool is_free(struct plan *plan, const struct parts *parts, const char *label)
{
    for (size_t i = 0; i < parts->count; i++) {
        const struct planned_event *old = find_clash(plan, &parts->items[i], label);

        if (old && !can_share(old, &parts->items[i]))
            return false;
    }
    return true;
}

static void make_label_unique(struct plan *plan, const struct want *want, struct parts *parts)
{
    const char *base = parts->items[0].series.counter, *label = base;

    if (want->demand && !is_free(plan, parts, label))
        label = arena_printf(&plan->arena, "%s@%s", base, want->demand->metric);
    for (int copy = 2; !is_free(plan, parts, label); copy++)
        label = arena_printf(&plan->arena, "%s#%d", base, copy);
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i].series.counter = label;
    if (want->demand)
        ARENA_APPEND(&plan->arena, want->demand, label);
}

/* Two clusters on one PMU device would each count the whole of a task. */
static bool merge_for_task(struct plan *plan, const struct planned_event *part)
{
    if (!event_follows_tasks(part, &plan->scope))
        return false;
    for (struct planned_event *old = plan->events; old != plan_events_end(plan); old++) {
        if (events_share_series(old, part) && same_encoding(old, part) && old->wish == part->wish) {
            cpu_list_unite(&old->cpus, &part->cpus);
            return true;
        }
    }
    return false;
}

static void add_to_plan(struct plan *plan, struct planned_event *part)
{
    struct planned_event *old = find_clash(plan, part, part->series.counter);

    if (old) {
        old->wish = old->wish ? old->wish : part->wish;
        return;
    }
    part->series.user_only = event_flags_user_only(part->flags);
    part->series.event =
        event_flags_append(&plan->arena, part->series.event, event_flags_narrowing(part->flags));
    if (!merge_for_task(plan, part))
        *ARRAY_PUSH(plan->events, plan->event_count) = *part;
}

int planner_admit(struct planner *planner, const struct want *want, struct parts *parts,
                  struct error *err)
{
    struct plan *plan = planner->plan;
    const char *label = arena_strdup(&plan->arena, want->label);

    for (size_t i = 0; i < parts->count; i++) {
        struct planned_event *part = &parts->items[i];

        part->series.counter = label ? label : parts->items[0].series.event;
        /* perf's own numbers would pass for the core's codes: page-faults is 2, cycles 0. */
        part->series.has_code = part->device && part->type == part->device->type;
        part->series.code = part->config.word[0];
        part->wish = part->origin == ORIGIN_KERNEL ? 0 : want->wish;
        part->sampling = want->sampling;
        part->bound |= event_has_ring(part) || sampling_is_on(&part->sampling);
    }
    if (try_parts(planner, want, parts, err) < 0)
        return -1;
    if (sampling_is_on(&want->sampling))
        return sampled_add(plan, parts, err);
    make_label_unique(plan, want, parts);
    for (size_t i = 0; i < parts->count; i++)
        add_to_plan(plan, &parts->items[i]);
    return 0;
}
