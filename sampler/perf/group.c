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

void group_add_trigger(struct group *group, const struct perf_event_attr *attr)
{
    *ARRAY_PUSH(group->members, group->count) = (struct group_member){.attr = attr, .fd = -1};
}

size_t group_reading_size(const struct group *group)
{
    return offsetof(struct group_reading, values) + group->count * sizeof(uint64_t);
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

    member->value = 0;
    if (!member->event) {
        *attr = *member->attr;
        return member->fd = open_attr(group, attr, leader_fd);
    }
    event_attr(member->event, &group->target, index == 0, attr);
    if (member->is_stand_in)
        attr->config = INTEL_SLOTS_CONFIG;
    if (group->separate)
        attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
    member->fd = open_attr(group, attr, leader_fd);
    if (member->fd < 0 && errno == EINVAL && attr->read_format == READ_FORMAT_LOST) {
        attr->read_format = 0;
        member->fd = open_attr(group, attr, leader_fd);
    }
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

    group->enabled = group->running = group->read_enabled = 0;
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
        group->refused =
            group->members[group->members[opened].event ? opened : 0].event->series.counter;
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
    size_t size = group_reading_size(group);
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
    if (enabled == group->read_enabled)
        return true;
    if (enabled - group->read_enabled >= (uint64_t)(dt_ns - dt_ns / 16))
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

void group_advance(struct group *group, struct group_reading *reading)
{
    reading->enabled = advance(&group->enabled, reading->enabled);
    reading->running = advance(&group->running, reading->running);
    for (size_t i = 0; i < group->count; i++) {
        struct group_member *member = &group->members[i];

        if (member->tally && member->event->method != METHOD_LEVEL)
            reading->values[i] = advance(&member->value, reading->values[i]);
    }
}

static void add_to_tally(const struct group_member *member, uint64_t value,
                         const struct group_reading *change)
{
    struct tally *tally = member->tally;

    switch (member->event->method) {
    case METHOD_COUNT:
        tally->failed |= __builtin_add_overflow(tally->value, value, &tally->value);
        tally->enabled += member->keeps_time ? change->enabled : 0;
        tally->running += change->running;
        break;
    case METHOD_LEVEL:
        tally->failed |=
            change->running == 0 || __builtin_add_overflow(tally->value, value, &tally->value);
        break;
    case METHOD_FIELD_SUM:
        tally->enabled += value;
        break;
    case METHOD_FIELD_LAST:
    case METHOD_SWITCHES:
        break;
    }
}

void group_tally(const struct group *group, const struct group_reading *change)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i].tally)
            add_to_tally(&group->members[i], change->values[i], change);
}

bool group_read(struct group *group, int64_t dt_ns)
{
    struct group_reading reading = {0};
    bool is_read = read_values(group, &reading) && !has_stopped(group, &reading, dt_ns);

    for (size_t i = 0; i < group->count; i++) {
        struct tally *tally = group->members[i].tally;

        if (tally) {
            tally->read |= is_read;
            tally->failed |= !is_read;
        }
    }
    /* A task's events outlive hotplug, and opening them again would lose its children. */
    if (!is_read)
        return target_is_task(&group->target);
    group->read_enabled = reading.enabled;
    if (group->held) {
        *group->held = reading;
    } else {
        group_advance(group, &reading);
        group_tally(group, &reading);
    }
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
