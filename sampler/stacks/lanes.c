/*
 * Opens the sampled events. On each CPU each has a ring of its own, so that a loss is known to be
 * its; and so has the news of mappings, which hits therefore cannot crowd out.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/io/io.h"
#include "sampler/stacks/internal.h"

enum {
    STACK_RING_BYTES = 4 << 20,
    CHAIN_RING_BYTES = 1 << 20,
    NEWS_RING_BYTES = 256 << 10,
    SMALLEST_RING_BYTES = 64 << 10,
    RING_BUDGET = 256 << 20, /* over all CPUs and events */
    LONGEST_NEWS = PATH_MAX + 128,
};

/* Lane n is on CPU n % cpu_limit. The first of each CPU has the news, and the rest a slot each. */
struct lane {
    bool is_used;
    int cpu;
    const struct planned_event *event; /* NULL for news */
    int owner;     /* of the ring: an event of our own, which outlives every thread of the scope */
    uint64_t told; /* of the losses of the events that are open now */
};

struct tap {
    struct group group; /* of one event */
    size_t lane;
};

struct lanes {
    const struct plan *plan;
    struct feed *feed;
    struct lane *items;
    size_t count, cpu_limit;
    struct tap *taps;
    size_t tap_count;
    struct perf_event_attr news;
};

struct feed *lanes_feed(const struct lanes *lanes)
{
    return lanes->feed;
}

const struct planned_event *lanes_event(const struct lanes *lanes, size_t lane)
{
    return lanes->items[lane].event;
}

static struct perf_event_attr idle_attr(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};

    feed_attr(&attr);
    return attr;
}

/* News wakes us at once, since a file must be opened while its process is still there. */
static int map_ring(struct lanes *lanes, size_t lane, size_t size)
{
    struct perf_event_attr attr = idle_attr();
    bool is_news = lane < lanes->cpu_limit;

    if (is_news)
        size = size / 4 < NEWS_RING_BYTES ? size / 4 : NEWS_RING_BYTES;
    attr.disabled = attr.watermark = 1;
    attr.wakeup_watermark = is_news ? 1 : (uint32_t)size / 4;
    lanes->items[lane].owner = perf_open(&attr, 0, lanes->items[lane].cpu, -1, 0);
    return lanes->items[lane].owner < 0
               ? -1
               : feed_map(lanes->feed, (int)lane, lanes->items[lane].owner, size);
}

static void unmap_rings(struct lanes *lanes)
{
    for (size_t lane = 0; lane < lanes->count; lane++) {
        feed_unmap(lanes->feed, (int)lane);
        descriptor_close(&lanes->items[lane].owner);
    }
}

/* All rings or none, since those that came first would leave no memory to lock for the rest. */
static int map_rings(struct lanes *lanes, struct error *err)
{
    const struct plan *plan = lanes->plan;
    size_t size =
        plan->sampled->sampling.stacks == STACKS_AUTO ? STACK_RING_BYTES : CHAIN_RING_BYTES;

    while (size > 4 * SMALLEST_RING_BYTES &&
           (uint64_t)size * plan->sampled_slots * lanes->cpu_limit > RING_BUDGET)
        size /= 2;
    for (; size >= SMALLEST_RING_BYTES; size /= 2) {
        size_t lane = 0;

        while (lane < lanes->count &&
               (!lanes->items[lane].is_used || map_ring(lanes, lane, size) == 0))
            lane++;
        if (lane == lanes->count)
            return 0;
        if (errno != EPERM && errno != ENOMEM)
            return error_errno(err, "cannot make a buffer for hits");
        unmap_rings(lanes);
    }
    return error_set(err, ERROR_LIMIT,
                     "too little memory may be locked for the buffers of hits; raise ulimit -l or "
                     "kernel.perf_event_mlock_kb, or sample fewer events");
}

static void add_taps(struct lanes *lanes, const struct planned_event *event,
                     struct event_target target)
{
    const struct cpu_list *cpus = event ? &event->cpus : &lanes->plan->host->present;

    /* An event that had to take turns would miss hits, and nothing would say how many. */
    target.pinned = event && event->origin == ORIGIN_CORE;
    for (target.cpu = -1; (target.cpu = cpu_list_next(cpus, target.cpu)) >= 0;) {
        struct tap *tap = ARRAY_PUSH(lanes->taps, lanes->tap_count);

        tap->group.target = target;
        tap->lane = (event ? event->slot + 1 : 0) * lanes->cpu_limit + (size_t)target.cpu;
        lanes->items[tap->lane].cpu = target.cpu;
        lanes->items[tap->lane].event = event;
        lanes->items[tap->lane].is_used = true;
        if (event)
            group_add(&tap->group, event, NULL, false);
        else
            group_add_trigger(&tap->group, &lanes->news);
    }
}

static void add_sampled(struct lanes *lanes, struct event_target target)
{
    for (size_t i = 0; i < lanes->plan->sampled_count; i++)
        add_taps(lanes, &lanes->plan->sampled[i], target);
}

/* A thread runs what any other thread of its process has mapped. */
static void add_news_of_process(struct lanes *lanes, pid_t tid, struct map *seen)
{
    pid_t pid = proc_process_of(tid);
    size_t count = 0;
    pid_t *threads = pid && !map_get(seen, &pid, sizeof(pid)) ? proc_list_ids(pid, &count) : NULL;

    *map_slot(seen, &pid, sizeof(pid)) = lanes;
    for (size_t i = 0; i < count; i++)
        add_taps(lanes, NULL, (struct event_target){.pid = threads[i]});
    free(threads);
}

static void lay_out(struct lanes *lanes)
{
    const struct scope *scope = &lanes->plan->scope;
    struct map seen = {0};
    size_t count;
    pid_t *threads = scope_threads(scope, &count);

    lanes->news = idle_attr();
    lanes->news.read_format = GROUP_READ_FORMAT;
    lanes->news.mmap = lanes->news.mmap2 = lanes->news.comm = lanes->news.comm_exec = 1;
    lanes->news.task = 1;
    lanes->news.inherit = scope_is_task(scope);
    lanes->news.disabled = lanes->news.enable_on_exec = scope->kind == CAPTURE_SCOPE_COMMAND;
    if (!scope_is_task(scope))
        add_taps(lanes, NULL, (struct event_target){.pid = -1});
    else if (scope->kind == CAPTURE_SCOPE_COMMAND)
        add_taps(lanes, NULL, (struct event_target){.pid = scope->pid});
    for (size_t i = 0; i < scope->id_count; i++)
        add_news_of_process(lanes, scope->ids[i], &seen);
    for (size_t i = 0; i < count; i++)
        add_sampled(lanes, thread_target(scope, threads[i]));
    for (size_t i = 0; i < scope->cgroup_count; i++)
        add_sampled(lanes, (struct event_target){.pid = scope->cgroups[i].fd, .cgroup = true});
    if (scope_is_whole_cpus(scope))
        add_sampled(lanes, (struct event_target){.pid = -1});
    map_free(&seen);
    free(threads);
}

static bool is_news(const struct tap *tap)
{
    return !tap->group.members->event;
}

/* A thread that has ended, or a CPU that is offline, is no failure. */
static int open_tap(struct lanes *lanes, struct tap *tap, const struct cpu_list *online,
                    struct error *err)
{
    struct group *group = &tap->group;
    uint64_t id;

    if (group_open(group, is_news(tap) ? NULL : lanes->plan->host, err) == 0 &&
        feed_join(lanes->feed, (int)tap->lane, group->members->fd, &id) == 0)
        return 0;
    if (errno == ESRCH || !cpu_list_has(online, group->target.cpu))
        return 0;
    if (group->refused)
        return error_prefix(err, "cannot sample %s", group->refused);
    return error_errno(err, "cannot follow what programs map");
}

struct lanes *lanes_open(const struct plan *plan, struct error *err)
{
    struct lanes *lanes = xcalloc(1, sizeof(*lanes));
    struct cpu_list online;

    lanes->plan = plan;
    lanes->cpu_limit = host_cpu_limit(plan->host);
    lanes->count = (1 + plan->sampled_slots) * lanes->cpu_limit;
    lanes->items = xcalloc(lanes->count, sizeof(*lanes->items));
    lanes->feed = feed_new_deep(plan->host, 1 + plan->sampled_slots, LONGEST_NEWS);
    for (size_t lane = 0; lane < lanes->count; lane++)
        lanes->items[lane].owner = -1;
    lay_out(lanes);
    host_read_online(plan->host, &online);

    int rc = descriptors_reserve(lanes->count + lanes->tap_count + PROFILER_DESCRIPTORS, err) < 0
                 ? -1
                 : map_rings(lanes, err);

    for (size_t i = 0; rc == 0 && i < lanes->tap_count; i++)
        rc = open_tap(lanes, &lanes->taps[i], &online, err);
    if (rc == 0)
        return lanes;
    lanes_close(lanes);
    return NULL;
}

void lanes_close(struct lanes *lanes)
{
    if (!lanes)
        return;
    for (size_t i = 0; i < lanes->tap_count; i++)
        group_free(&lanes->taps[i].group);
    unmap_rings(lanes);
    feed_free(lanes->feed);
    free(lanes->taps);
    free(lanes->items);
    free(lanes);
}

void lanes_enable(struct lanes *lanes, bool is_on)
{
    for (const struct tap *tap = lanes->taps; tap < lanes->taps + lanes->tap_count; tap++) {
        if (tap->group.is_open && is_on)
            group_enable(&tap->group);
        else if (tap->group.is_open)
            ioctl(tap->group.members->fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* A CPU's own events die when it goes offline, and the time of its news then stands still. */
bool lanes_revive(struct lanes *lanes)
{
    struct tap *end = lanes->taps + lanes->tap_count;
    struct cpu_list online;
    struct error ignored;
    bool has_any = false;

    if (scope_is_task(&lanes->plan->scope))
        return false;
    host_read_online(lanes->plan->host, &online);
    for (struct tap *news = lanes->taps; news < end && is_news(news); news++) {
        int cpu = news->group.target.cpu;

        if (!cpu_list_has(&online, cpu) ||
            (news->group.is_open && group_read(&news->group, INT64_MAX)))
            continue;
        has_any = true;
        for (struct tap *tap = news; tap < end; tap++) {
            if (tap->group.target.cpu != cpu)
                continue;
            group_close(&tap->group);
            lanes->items[tap->lane].told = 0;
            if (open_tap(lanes, tap, &online, &ignored) == 0 && tap->group.is_open)
                group_enable(&tap->group);
        }
    }
    return has_any;
}

void lanes_note_loss(struct lanes *lanes, size_t lane, uint64_t count)
{
    lanes->items[lane].told += count;
}

const char *lanes_find_losses(const struct lanes *lanes, int64_t *lost)
{
    uint64_t *totals = xcalloc(lanes->count, sizeof(*totals));
    const char *shut_out = NULL;

    for (const struct tap *tap = lanes->taps; tap < lanes->taps + lanes->tap_count; tap++) {
        uint64_t reading[2] = {0}; /* the count, and from Linux 6.0 the losses */

        if (tap->group.is_open && !is_news(tap) &&
            read(tap->group.members->fd, reading, sizeof(reading)) == 0)
            shut_out = tap->group.members->event->series.counter;
        totals[tap->lane] += reading[1];
    }
    for (size_t lane = lanes->cpu_limit; lane < lanes->count; lane++)
        if (totals[lane] > lanes->items[lane].told)
            lost[lanes->items[lane].event->slot] +=
                (int64_t)(totals[lane] - lanes->items[lane].told);
    free(totals);
    return shut_out;
}
