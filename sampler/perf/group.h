/* Events that the kernel schedules together on one CPU or thread, and that one read returns. */
#ifndef PMUDB_SAMPLER_PERF_GROUP_H
#define PMUDB_SAMPLER_PERF_GROUP_H

#include "sampler/diagnose.h"
#include "sampler/perf/ring.h"

enum {
    GROUP_MAX_EVENTS = 64
};

struct group_member {
    const struct planned_event *event;
    struct tally *tally; /* NULL in a group that is never read */
    bool keeps_time;     /* it adds the time enabled to its tally */
    bool is_stand_in;    /* the slots that event needs as its leader; it has no tally */
    int fd;
    uint64_t value; /* at the last read */
};

/* Set target, add members, and open. */
struct group {
    struct event_target target;
    struct group_member *members;
    size_t count;
    bool is_open;
    bool separate; /* the kernel cannot read an inherited group at once */
    uint64_t enabled, running;
    struct ring ring;
};

/* Members keep their order, except that Intel's slots go first, and are added if needed. */
void group_add(struct group *group, const struct planned_event *event, struct tally *tally,
               bool keeps_time);

/*
 * Opens all members, disabled, or none. Failure gives -1 with errno set and, unless host is NULL,
 * err naming the member and the cause.
 */
int group_open(struct group *group, const struct host *host, struct error *err);
/*
 * Whether a group of one CPU's core PMU, not yet open, would wait for ever: opening checks it
 * against an empty PMU, but the NMI watchdog and other pinned events never give way.
 */
bool group_is_shut_out(struct group *group);
/* Starts counting, unless an exec is to do so. */
void group_enable(const struct group *group);

/*
 * Adds what was counted in the last dt_ns to the members' tallies. Returns false if the group has
 * stopped for good, as a CPU's groups do when it goes offline; only opening it again helps.
 */
bool group_read(struct group *group, int64_t dt_ns);

/* The group can be opened again after group_close, but not after group_free. */
void group_close(struct group *group);
void group_free(struct group *group);

#endif
