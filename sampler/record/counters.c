/* Every perf event of a recording, open on each CPU or thread of its scope. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "common/number/number.h"
#include "sampler/perf/perf.h"
#include "sampler/record/internal.h"

enum {
    ATTACH_TRIES = 8,
    RING_MAX_BYTES = 512 << 10, /* what an ordinary user may lock for each CPU */
    RING_MIN_BYTES = 32 << 10,
    RING_BUDGET = 4 << 20, /* of one counter, over all CPUs */
};
#define REVIVE_PERIOD_NS (20 * NS_PER_MS)

struct counters {
    struct plan *plan;
    struct tasks *tasks;
    struct layout layout;
    bool any_closed;
    int64_t revived_ns;
    /*
     * A cgroup's clock stands still while it sleeps, just as a dead event's does. So each CPU also
     * gets an event of its own that counts nothing, and whose death stands for theirs.
     */
    struct planned_event sentinel;
    struct tally sentinel_tally;
    struct witness witness;
};

static bool is_of_threads(const void *context, const struct planned_event *first)
{
    const struct counters *counters = context;

    return event_follows_tasks(first, &counters->plan->scope) &&
           !tasks_share(counters->tasks, first);
}

static bool is_of_cgroups(const void *context, const struct planned_event *first)
{
    const struct counters *counters = context;

    return counters->plan->scope.cgroup_count && first->origin != ORIGIN_UNCORE;
}

static bool is_of_cpus(const void *context, const struct planned_event *first)
{
    return !is_of_threads(context, first) && !is_of_cgroups(context, first);
}

static void add_sentinels(struct counters *counters)
{
    const struct cpu_list *cpus = &counters->plan->scope.cpus;

    counters->sentinel = (struct planned_event){
        .series.counter = "the cgroup's CPUs",
        .type = PERF_TYPE_SOFTWARE,
        .config.word = {PERF_COUNT_SW_DUMMY},
    };
    for (int cpu = cpu_list_next(cpus, -1); cpu >= 0; cpu = cpu_list_next(cpus, cpu)) {
        struct group group = {.target = {.pid = -1, .cpu = cpu}};

        group_add(&group, &counters->sentinel, &counters->sentinel_tally, true);
        *ARRAY_PUSH(counters->layout.groups, counters->layout.group_count) = group;
    }
}

/* All threads write to one ring on each CPU, since locked memory is scarce. */
static int attach_ring(struct counters *counters, struct group *group)
{
    const struct group_member *member = &group->members[0];
    size_t size = counters->tasks ? RING_MAX_BYTES / 2 : RING_MAX_BYTES;

    if (group->held)
        return tasks_attach(counters->tasks, group);
    if (!event_has_ring(member->event))
        return 0;
    for (const struct group *other = counters->layout.groups; other < group; other++)
        if (other->ring.control && other->members[0].event == member->event &&
            other->target.cpu == group->target.cpu)
            return ioctl(member->fd, PERF_EVENT_IOC_SET_OUTPUT, other->members[0].fd);
    while (size > RING_MIN_BYTES && size * counters->plan->host->cpu_count > RING_BUDGET)
        size /= 2;
    return ring_map(&group->ring, member->fd, size);
}

static int open_groups(struct counters *counters, struct error *err)
{
    const struct host *host = counters->plan->host;
    struct cpu_list online;

    if (descriptors_reserve(layout_descriptors(&counters->layout), err) < 0)
        return -1;
    for (size_t i = 0; i < counters->layout.group_count; i++) {
        struct group *group = &counters->layout.groups[i];

        if (group_open(group, NULL, err) < 0) {
            if (errno == ESRCH) /* a thread that has just ended */
                continue;
            host_read_online(host, &online);
            if (group->target.cpu >= 0 && !cpu_list_has(&online, group->target.cpu)) {
                counters->any_closed = true;
                continue;
            }
            if (group_open(group, host, err) < 0)
                return error_prefix(err, "cannot count %s", group->refused);
        }
        if (attach_ring(counters, group) < 0)
            return error_errno(err,
                               "cannot count %s: its buffer cannot be mapped (raise ulimit -l or "
                               "kernel.perf_event_mlock_kb)",
                               group->members[0].event->series.counter);
    }
    return 0;
}

static bool has_new_threads(const struct scope *scope, const pid_t *known, size_t known_count)
{
    size_t count, at = 0;
    pid_t *threads = scope_threads(scope, &count);

    /* Both lists are in order of creation. */
    for (size_t i = 0; i < known_count && at < count; i++)
        at += known[i] == threads[at];
    free(threads);
    return at < count;
}

static void lay_out(struct counters *counters, const pid_t *threads, size_t count)
{
    const struct plan *plan = counters->plan;
    struct layout *layout = &counters->layout;

    layout_init(layout, plan);
    if (plan->scope.cgroup_count && plan->event_count)
        add_sentinels(counters);
    layout_add(layout, (struct event_target){.pid = -1}, is_of_cpus, counters);
    for (size_t i = 0; i < plan->scope.cgroup_count; i++)
        layout_add(layout, (struct event_target){.pid = plan->scope.cgroups[i].fd, .cgroup = true},
                   is_of_cgroups, counters);
    for (size_t i = 0; i < count; i++)
        layout_add(layout, thread_target(&plan->scope, threads[i]), is_of_threads, counters);
}

static bool has_thread_groups(const struct counters *counters)
{
    for (size_t i = 0; i < counters->layout.group_count; i++)
        if (target_is_task(&counters->layout.groups[i].target))
            return true;
    return false;
}

/*
 * A thread that starts meanwhile may or may not have inherited events, so it can neither be left
 * nor opened. Starting afresh is the one way to count it exactly once.
 */
static int open_all(struct counters *counters, struct error *err)
{
    const struct scope *scope = &counters->plan->scope;

    for (int tries = 1;; tries++) {
        size_t count;
        pid_t *threads = scope_threads(scope, &count);

        lay_out(counters, threads, count);
        for (size_t i = 0; i < counters->layout.group_count; i++) {
            struct group *group = &counters->layout.groups[i];
            const struct planned_event *event = group->members[0].event;

            if (event != &counters->sentinel && tasks_share(counters->tasks, event))
                tasks_claim(counters->tasks, group);
        }
        int rc = open_groups(counters, err);
        bool changed =
            rc == 0 && has_thread_groups(counters) && has_new_threads(scope, threads, count);

        free(threads);
        if (!changed)
            return rc;
        if (tries == ATTACH_TRIES) {
            reporter_warn(counters->plan->reporter,
                          "process %d keeps starting threads: one that started while the counters "
                          "were being opened may be missed",
                          (int)scope->pid);
            return 0;
        }
        tasks_release(counters->tasks);
        layout_free(&counters->layout);
    }
}

struct counters *counters_open(struct plan *plan, struct tasks *tasks, struct error *err)
{
    struct counters *counters = xcalloc(1, sizeof(*counters));

    counters->plan = plan;
    counters->tasks = tasks;

    int rc = open_all(counters, err);

    if (rc == 0 && plan->scope.kind == CAPTURE_SCOPE_COMMAND && has_thread_groups(counters))
        witness_open(&counters->witness, plan->scope.pid);
    if (rc == 0)
        return counters;
    counters_close(counters);
    return NULL;
}

void counters_enable(struct counters *counters)
{
    for (size_t i = 0; i < counters->layout.group_count; i++)
        group_enable(&counters->layout.groups[i]);
}

static void close_dead_group(struct counters *counters, struct group *dead)
{
    bool is_sentinel = dead->members[0].event == &counters->sentinel;

    counters->any_closed = true;
    group_close(dead);
    for (size_t i = 0; is_sentinel && i < counters->layout.group_count; i++) {
        struct group *group = &counters->layout.groups[i];

        if (group->target.cgroup && group->target.cpu == dead->target.cpu)
            group_close(group);
    }
}

void counters_read(struct counters *counters, int64_t dt_ns)
{
    struct sample *samples = counters->plan->row.samples + counters->plan->first_event_slot;
    struct group *groups = counters->layout.groups;
    bool lost_command = witness_saw_loss(&counters->witness);

    for (size_t i = 0; i < counters->layout.group_count; i++) {
        if (!groups[i].is_open || (lost_command && target_is_task(&groups[i].target)))
            continue;
        if (!group_read(&groups[i], dt_ns))
            close_dead_group(counters, &groups[i]);
    }
    /* After the reads, so that every hit that was counted has had its record written. */
    for (size_t i = 0; i < counters->layout.group_count; i++)
        if (groups[i].ring.control)
            ring_drain(&groups[i].ring, groups[i].members[0].event, groups[i].members[0].tally);
    tasks_catch_up(counters->tasks);
    for (size_t i = 0; i < counters->layout.tally_count; i++)
        samples[i] = tally_take(&counters->layout.tallies[i]);
}

bool counters_lost_command(const struct counters *counters)
{
    return counters->witness.lost;
}

void counters_revive(struct counters *counters, int64_t now_ns)
{
    struct cpu_list online;

    if (!counters->any_closed || now_ns - counters->revived_ns < REVIVE_PERIOD_NS)
        return;
    counters->revived_ns = now_ns;
    counters->any_closed = false;
    host_read_online(counters->plan->host, &online);
    for (size_t i = 0; i < counters->layout.group_count; i++) {
        struct group *group = &counters->layout.groups[i];

        if (group->is_open || target_is_task(&group->target))
            continue;
        if (cpu_list_has(&online, group->target.cpu) && group_open(group, NULL, NULL) == 0 &&
            attach_ring(counters, group) < 0)
            group_close(group);
        group_enable(group);
        counters->any_closed |= !group->is_open;
    }
}

void counters_close(struct counters *counters)
{
    if (!counters)
        return;
    witness_close(&counters->witness);
    tasks_release(counters->tasks);
    layout_free(&counters->layout);
    free(counters);
}
