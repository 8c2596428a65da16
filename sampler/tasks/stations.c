/* Opens the events whose records tell of tasks: of all on each CPU, or of the scope's alone. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/io/io.h"
#include "sampler/tasks/internal.h"

enum {
    WIDE_RING_BYTES = 4 << 20,
    WIDE_BUDGET = 64 << 20,     /* over all CPUs */
    OWN_RING_BYTES = 128 << 10, /* of what an ordinary user may lock, the counters need the rest */
    SMALLEST_RING_BYTES = 16 << 10,
    LONGEST_RECORD = 1024,
    NUDGE_NS = 20000,
    TIMER_NS = 500000,
};
#define INITIAL_PID_NAMESPACE 0xeffffffcU
/* Sooner, a coarse clock could pass for one that has stopped. */
#define CHECK_PERIOD_NS (15 * NS_PER_MS)

static struct perf_event_attr software_attr(uint64_t config)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .read_format = GROUP_READ_FORMAT,
    };

    feed_attr(&attr);
    return attr;
}

static void ask_for_news(const struct follower *follower, struct perf_event_attr *attr)
{
    attr->task = attr->comm = attr->comm_exec = 1;
    attr->context_switch = follower->hears_switches;
}

static void make_attrs(struct follower *follower, const struct host *host)
{
    struct tracepoint rename;
    struct error ignored;

    follower->idle_attr = software_attr(PERF_COUNT_SW_DUMMY);
    follower->idle_attr.exclude_kernel = follower->idle_attr.exclude_hv = !follower->is_wide;
    /* Opened enabled, a cgroup's clock does not start for a task that is already running. */
    follower->clock_attr = follower->idle_attr;
    follower->clock_attr.disabled = 1;
    follower->owner_attr = follower->idle_attr;
    follower->owner_attr.watermark = 1;
    if (follower->is_wide)
        ask_for_news(follower, &follower->owner_attr);
    follower->on_switch = software_attr(PERF_COUNT_SW_CONTEXT_SWITCHES);
    follower->on_switch.sample_period = 1;
    follower->on_switch.sample_type |= PERF_SAMPLE_READ;
    follower->on_timer = follower->on_switch;
    follower->on_timer.config = PERF_COUNT_SW_CPU_CLOCK;
    follower->on_timer.sample_period = TIMER_NS;
    /* It is hit in an exec. Without it, the new program gets the whole of that turn's counts. */
    if (follower->is_wide &&
        tracepoint_find(host, "task:task_rename", NULL, &rename, &ignored) == 0) {
        follower->on_exec = follower->on_switch;
        follower->on_exec.type = PERF_TYPE_TRACEPOINT;
        follower->on_exec.config = rename.id;
    }
}

void station_nudge(const struct station *station)
{
    if (station->nudge_fd >= 0)
        ioctl(station->nudge_fd, PERF_EVENT_IOC_REFRESH, 1);
}

static struct shared_group *claim(struct follower *follower, struct group *group)
{
    struct station *station = &follower->stations[group->target.cpu];
    struct shared_group *shared = xcalloc(1, sizeof(*shared));

    group_add_trigger(group, &follower->on_switch);
    if (follower->on_exec.size)
        group_add_trigger(group, &follower->on_exec);
    group->held = &shared->held;
    shared->group = group;
    *ARRAY_PUSH(station->groups, station->group_count) = shared;
    return shared;
}

static int attach(struct follower *follower, const struct group *group)
{
    int cpu = group->target.cpu;
    struct station *station = &follower->stations[cpu];
    struct shared_group **shared = station->groups;
    size_t triggers = 0;

    while ((*shared)->group != group)
        shared++;
    for (const struct group_member *member = group->members + 1;
         member < group->members + group->count; member++)
        if (member->attr &&
            feed_join(follower->feed, cpu, member->fd, &(*shared)->trigger_ids[triggers++]) < 0)
            return -1;
    return 0;
}

static void station_close(struct tasks *tasks, struct follower *follower, int cpu)
{
    struct station *station = &follower->stations[cpu];

    for (size_t i = 0; station->clocks && i < tasks->plan->scope.cgroup_count; i++)
        group_close(&station->clocks[i]);
    descriptor_close(&station->nudge_fd);
    feed_unmap(follower->feed, cpu);
    group_close(&station->owner);
    if (station->current)
        station->current->users--;
    station->current = NULL;
}

static int open_nudge(struct follower *follower, int cpu)
{
    struct station *station = &follower->stations[cpu];
    struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK);
    uint64_t id;

    attr.sample_period = NUDGE_NS;
    attr.disabled = 1;
    station->nudge_fd = perf_open(&attr, -1, cpu, -1, 0);
    if (station->nudge_fd < 0 || feed_join(follower->feed, cpu, station->nudge_fd, &id) < 0)
        return -1;
    station_nudge(station);
    return 0;
}

static int station_open(struct tasks *tasks, struct follower *follower, int cpu)
{
    struct station *station = &follower->stations[cpu];
    int rc = group_open(&station->owner, NULL, NULL);

    station->is_known = !follower->is_wide;
    station->since_ns = station->checked_ns = clock_monotonic_ns();
    if (rc == 0)
        rc = feed_map(follower->feed, cpu, station->owner.members[0].fd, follower->ring_size);
    if (rc == 0 && follower->is_wide)
        rc = open_nudge(follower, cpu);
    for (size_t i = 0; rc == 0 && station->clocks && i < tasks->plan->scope.cgroup_count; i++) {
        rc = group_open(&station->clocks[i], NULL, NULL) < 0
                 ? -1
                 : attach(follower, &station->clocks[i]);
        group_enable(&station->clocks[i]);
    }
    if (rc < 0)
        station_close(tasks, follower, cpu);
    return rc;
}

static void station_init(const struct scope *scope, struct follower *follower, int cpu)
{
    struct station *station = &follower->stations[cpu];

    /* One of our own would never be hung up, as an event of a thread that ends is. */
    station->owner.target = (struct event_target){.pid = follower->is_wide ? -1 : 0, .cpu = cpu};
    station->nudge_fd = -1;
    group_add_trigger(&station->owner, &follower->owner_attr);
    if (!scope->cgroup_count || !follower->hears_switches || !cpu_list_has(&scope->cpus, cpu))
        return;
    /* No record says which cgroup a thread is in, but the cgroup's clock runs only for its own. */
    station->clocks = xcalloc(scope->cgroup_count, sizeof(*station->clocks));
    for (size_t i = 0; i < scope->cgroup_count; i++) {
        station->clocks[i].target =
            (struct event_target){.pid = scope->cgroups[i].fd, .cpu = cpu, .cgroup = true};
        group_add_trigger(&station->clocks[i], &follower->clock_attr);
        claim(follower, &station->clocks[i])->is_clock = true;
    }
}

/* All rings or none, since those that came first would leave no memory to lock for the rest. */
static int open_stations(struct tasks *tasks, struct follower *follower)
{
    struct cpu_list cpus = tasks->plan->host->present;
    int rc = 0;

    /* A thread's events can be opened for an offline CPU, and must be, since it may come back. */
    if (follower->is_wide)
        host_read_online(tasks->plan->host, &cpus);
    cpu_list_intersect(&cpus, &tasks->plan->host->present);
    follower->owner_attr.wakeup_watermark = (uint32_t)follower->ring_size / 4;
    for (int cpu = -1; rc == 0 && (cpu = cpu_list_next(&cpus, cpu)) >= 0;)
        rc = station_open(tasks, follower, cpu);
    for (size_t cpu = 0; rc < 0 && cpu < follower->station_count; cpu++)
        station_close(tasks, follower, (int)cpu);
    return rc;
}

static int open_trackers(const struct scope *scope, struct follower *follower)
{
    struct perf_event_attr attr = follower->idle_attr;
    size_t count;
    pid_t *threads = scope_threads(scope, &count);
    struct error ignored;
    int rc = descriptors_reserve(count * follower->station_count, &ignored);
    uint64_t id;

    ask_for_news(follower, &attr);
    attr.read_format = 0;
    attr.inherit = scope->kind != CAPTURE_SCOPE_THREAD;
    attr.disabled = attr.enable_on_exec = scope->kind == CAPTURE_SCOPE_COMMAND;
    for (size_t i = 0; i < count; i++) {
        for (int cpu = 0; rc == 0 && cpu < (int)follower->station_count; cpu++) {
            if (!follower->stations[cpu].owner.is_open)
                continue;

            int fd = perf_open(&attr, threads[i], cpu, -1, 0);

            if (fd >= 0)
                *ARRAY_PUSH(follower->trackers, follower->tracker_count) = fd;
            rc = fd >= 0 ? feed_join(follower->feed, cpu, fd, &id) : errno == ESRCH ? 0 : -1;
        }
    }
    free(threads);
    return rc;
}

static bool is_in_initial_namespace(void)
{
    struct stat info;

    return stat("/proc/self/ns/pid", &info) < 0 || info.st_ino == INITIAL_PID_NAMESPACE;
}

static size_t first_ring_size(const struct plan *plan, bool is_wide)
{
    const struct host *host = plan->host;
    /* Hits need most of the memory that CAP_PERFMON alone may lock. */
    size_t size = !is_wide ? OWN_RING_BYTES : WIDE_RING_BYTES / (plan->sampled_count ? 4 : 1);

    while (size > OWN_RING_BYTES && size * host->cpu_count > WIDE_BUDGET)
        size /= 2;
    return size;
}

struct follower *follower_open(struct tasks *tasks, bool is_wide)
{
    const struct plan *plan = tasks->plan;
    struct follower *follower = xcalloc(1, sizeof(*follower));
    struct error ignored;
    int rc = -1;

    follower->is_wide = is_wide;
    follower->hears_switches = tasks_are_measured(tasks);
    follower->knows_idle = is_in_initial_namespace();
    follower->feed = feed_new(plan->host, LONGEST_RECORD);
    follower->station_count = host_cpu_limit(plan->host);
    follower->stations = xcalloc(follower->station_count, sizeof(*follower->stations));
    make_attrs(follower, plan->host);
    for (size_t cpu = 0; cpu < follower->station_count; cpu++)
        station_init(&plan->scope, follower, (int)cpu);
    descriptors_reserve(follower->station_count * (2 + 3 * plan->scope.cgroup_count), &ignored);
    for (size_t size = first_ring_size(plan, is_wide); rc < 0 && size >= SMALLEST_RING_BYTES;
         size /= 2) {
        follower->ring_size = size;
        rc = open_stations(tasks, follower);
    }
    if (rc == 0 && (is_wide || open_trackers(&plan->scope, follower) == 0))
        return follower;
    follower_close(tasks, follower);
    return NULL;
}

void follower_close(struct tasks *tasks, struct follower *follower)
{
    if (!follower)
        return;
    for (size_t i = 0; i < follower->tracker_count; i++)
        descriptor_close(&follower->trackers[i]);
    for (size_t cpu = 0; cpu < follower->station_count; cpu++) {
        struct station *station = &follower->stations[cpu];

        station_close(tasks, follower, (int)cpu);
        for (size_t i = 0; station->clocks && i < tasks->plan->scope.cgroup_count; i++)
            group_free(&station->clocks[i]);
        for (size_t i = 0; i < station->group_count; i++)
            free(station->groups[i]);
        group_free(&station->owner);
        free(station->clocks);
        free(station->groups);
    }
    feed_free(follower->feed);
    free(follower->trackers);
    free(follower->stations);
    free(follower);
}

/* A CPU's events die when it goes offline, and only opening them again helps. */
static void station_check(struct tasks *tasks, int cpu, const struct cpu_list *online)
{
    struct station *station = &tasks->follower->stations[cpu];
    int64_t dt_ns = clock_monotonic_ns() - station->checked_ns;

    if (station->owner.is_open && dt_ns < CHECK_PERIOD_NS)
        return;
    station->checked_ns += dt_ns;
    if (station->owner.is_open && !group_read(&station->owner, dt_ns))
        station_close(tasks, tasks->follower, cpu);
    if (!station->owner.is_open && cpu_list_has(online, cpu))
        station_open(tasks, tasks->follower, cpu);
}

void follower_check(struct tasks *tasks)
{
    const struct follower *follower = tasks->follower;
    struct cpu_list online;

    host_read_online(tasks->plan->host, &online);
    for (size_t cpu = 0; cpu < follower->station_count; cpu++)
        station_check(tasks, (int)cpu, &online);
}

void follower_read_clocks(const struct tasks *tasks)
{
    for (size_t cpu = 0; cpu < tasks->follower->station_count; cpu++) {
        struct group *clocks = tasks->follower->stations[cpu].clocks;

        for (size_t i = 0; clocks && i < tasks->plan->scope.cgroup_count; i++)
            if (clocks[i].is_open)
                group_read(&clocks[i], 0);
    }
}

void tasks_claim(struct tasks *tasks, struct group *group)
{
    const struct planned_event *first = group->members[0].event;

    group->target.is_fed = true;
    claim(tasks->follower, group);
    /* A reading across a switch that it missed is nobody's, so the timer keeps those short. */
    if (first->origin == ORIGIN_CORE && plan_takes_turns(tasks->plan, first->device))
        group_add_trigger(group, &tasks->follower->on_timer);
}

int tasks_attach(struct tasks *tasks, struct group *group)
{
    struct cpu_list only = {0};

    cpu_list_add(&only, group->target.cpu);
    station_check(tasks, group->target.cpu, &only);
    return attach(tasks->follower, group);
}

void tasks_release(struct tasks *tasks)
{
    for (size_t cpu = 0; tasks && tasks->follower && cpu < tasks->follower->station_count; cpu++) {
        struct station *station = &tasks->follower->stations[cpu];

        /* The clocks came first. */
        while (station->group_count && !station->groups[station->group_count - 1]->is_clock)
            free(station->groups[--station->group_count]);
    }
}
