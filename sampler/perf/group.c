/* Events that the kernel schedules together on one CPU or thread, and that one read returns. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/perf/internal.h"

/* While a child forks or exits its copy of the group is incomplete, and a read gives ECHILD. */
enum {
    BUSY_RETRIES = 200,
    BUSY_PAUSE_NS = 50000,
};

/* The layout of PERF_FORMAT_GROUP with both times. */
struct group_reading {
    uint64_t count, enabled, running;
    uint64_t values[GROUP_MAX_EVENTS];
};

static void add_leader(struct group *group, struct group_member leader)
{
    struct group_member *last = ARRAY_PUSH(group->members, group->count);

    *last = group->members[0];
    group->members[0] = leader;
}

void group_add(struct group *group, const struct planned_event *event, struct tally *tally,
               bool keeps_time)
{
    struct group_member member = {
        .event = event, .tally = tally, .keeps_time = keeps_time, .fd = -1};
    bool has_stand_in = group->count && group->members[0].is_stand_in;
    bool has_slots = has_stand_in || (group->count && group->members[0].event->is_slots);

    if (event->needs_slots && !has_slots)
        add_leader(group, (struct group_member){.event = event, .is_stand_in = true, .fd = -1});
    if (event->is_slots && has_stand_in)
        group->members[0] = member;
    else if (event->is_slots)
        add_leader(group, member);
    else
        *ARRAY_PUSH(group->members, group->count) = member;
}

static int open_attr(const struct group *group, struct perf_event_attr *attr, int leader_fd)
{
    const struct event_target *target = &group->target;

    return perf_open(attr, target->pid, target->cpu, leader_fd,
                     target->cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

static int open_member(struct group *group, size_t index, struct perf_event_attr *attr)
{
    struct group_member *member = &group->members[index];
    int leader_fd = index ? group->members[0].fd : -1;

    event_attr(member->event, &group->target, index == 0, attr);
    if (member->is_stand_in)
        attr->config = INTEL_SLOTS_CONFIG;
    if (group->separate)
        attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
    member->value = 0;
    member->fd = open_attr(group, attr, leader_fd);
    if (member->fd < 0 && errno == EINVAL && index == 0 && attr->inherit) {
        /* Kernels before 4.13 refuse inherit with a group read. */
        attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
        member->fd = open_attr(group, attr, leader_fd);
        group->separate = member->fd >= 0;
    }
    if (member->fd < 0 && errno == EOPNOTSUPP && !(member->event->flags & EVENT_GUEST)) {
        /* Some PMUs, such as Apple's, cannot count guests and insist on being told not to. */
        attr->exclude_guest = 1;
        member->fd = open_attr(group, attr, leader_fd);
        attr->exclude_guest = 0;
        if (member->fd < 0)
            errno = EOPNOTSUPP;
    }
    return member->fd;
}

int group_open(struct group *group, const struct host *host, struct error *err)
{
    const struct event_target *target = &group->target;
    struct perf_event_attr attr;
    struct diagnosis diagnosis;
    size_t opened = 0;
    int cause;

    group->enabled = group->running = 0;
    while (opened < group->count && open_member(group, opened, &attr) >= 0)
        opened++;
    group->is_open = opened == group->count;
    if (group->is_open)
        return 0;
    cause = errno;
    group_close(group);
    if (host) {
        struct perf_attempt attempt = {&attr, target->pid, target->cpu, target->cgroup, opened > 0};

        diagnose_open(host, &attempt, cause, &diagnosis);
        group->refused = group->members[opened].event->series.counter;
        diagnosis_error(&diagnosis, err);
    }
    errno = cause;
    return -1;
}

void group_enable(const struct group *group)
{
    if (group->is_open && !group->target.on_exec)
        ioctl(group->members[0].fd, PERF_EVENT_IOC_ENABLE, 0);
}

static bool read_separately(const struct group *group, struct group_reading *reading)
{
    for (size_t i = group->count; i-- > 0;) {
        uint64_t words[3];

        if (read(group->members[i].fd, words, sizeof(words)) != sizeof(words))
            return false;
        reading->values[i] = words[0];
        reading->enabled = words[1];
        reading->running = words[2];
    }
    return true;
}

/* A group that hotplug has split reads short, and a pinned one that lost its place reads empty. */
static bool read_values(const struct group *group, struct group_reading *reading)
{
    size_t size =
        offsetof(struct group_reading, values) + group->count * sizeof(reading->values[0]);
    ssize_t got;

    if (group->separate)
        return read_separately(group, reading);
    for (int tries = 0;; tries++) {
        got = read(group->members[0].fd, reading, size);
        if (got >= 0 || errno != ECHILD || tries == BUSY_RETRIES)
            return got == (ssize_t)size;
        clock_sleep_ns(BUSY_PAUSE_NS);
    }
}

bool group_is_shut_out(struct group *group)
{
    struct group_reading reading;
    struct affinity before;
    bool shut_out;

    /* An uncore PMU counts for no task; on a core's, our own needs the least privilege. */
    group->target =
        (struct event_target){.pid = group->members[0].event->origin == ORIGIN_UNCORE ? -1 : 0,
                              .cpu = group->target.cpu,
                              .pinned = true};
    affinity_move(group->target.cpu, &before);
    group_open(group, NULL, NULL);
    group_enable(group);
    shut_out = group->is_open && !read_values(group, &reading);
    group_close(group);
    affinity_restore(&before);
    return shut_out;
}

/*
 * A CPU's event is enabled all the time, so its clock stands still only after hotplug. One that
 * falls short of the interval stopped within it, or was read early: a second read tells which.
 */
static bool has_stopped(const struct group *group, struct group_reading *reading, int64_t dt_ns)
{
    uint64_t enabled = reading->enabled;

    if (group->target.pid != -1 || dt_ns == 0)
        return false;
    if (enabled == group->enabled)
        return true;
    if (enabled - group->enabled >= (uint64_t)(dt_ns - dt_ns / 16))
        return false;
    return !read_values(group, reading) || reading->enabled == enabled;
}

/* A total can dip while an exiting child's share moves to its parent. */
static uint64_t advance(uint64_t *last, uint64_t now)
{
    uint64_t delta = now > *last ? now - *last : 0;

    *last += delta;
    return delta;
}

static void add_to_tally(struct group_member *member, uint64_t value, uint64_t enabled,
                         uint64_t running)
{
    struct tally *tally = member->tally;

    tally->read = true;
    switch (member->event->method) {
    case METHOD_COUNT:
        tally->failed |=
            __builtin_add_overflow(tally->value, advance(&member->value, value), &tally->value);
        tally->enabled += member->keeps_time ? enabled : 0;
        tally->running += running;
        break;
    case METHOD_LEVEL:
        tally->failed |= running == 0 || __builtin_add_overflow(tally->value, value, &tally->value);
        break;
    case METHOD_FIELD_SUM:
        tally->enabled += advance(&member->value, value);
        break;
    case METHOD_FIELD_LAST:
    case METHOD_SWITCHES:
        break;
    }
}

bool group_read(struct group *group, int64_t dt_ns)
{
    struct group_reading reading = {0};
    size_t first = group->members[0].is_stand_in;
    uint64_t enabled, running;

    if (!read_values(group, &reading) || has_stopped(group, &reading, dt_ns)) {
        for (size_t i = first; i < group->count; i++)
            group->members[i].tally->failed = true;
        /* A task's events outlive hotplug, and opening them again would lose its children. */
        return target_is_task(&group->target);
    }
    enabled = advance(&group->enabled, reading.enabled);
    running = advance(&group->running, reading.running);
    for (size_t i = first; i < group->count; i++)
        add_to_tally(&group->members[i], reading.values[i], enabled, running);
    return true;
}

void group_close(struct group *group)
{
    ring_unmap(&group->ring);
    for (size_t i = group->count; i-- > 0;) {
        if (group->members[i].fd >= 0)
            close(group->members[i].fd);
        group->members[i].fd = -1;
    }
    group->is_open = false;
}

void group_free(struct group *group)
{
    group_close(group);
    free(group->members);
    *group = (struct group){0};
}
