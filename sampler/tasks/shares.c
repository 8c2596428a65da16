/* Gives what one CPU's groups counted between two readings to the thread that ran then. */
#include <string.h>

#include "sampler/tasks/internal.h"

/* A cgroup's events run on for a moment after the sample that ends its turn. */
#define CGROUP_TAIL_NS (20 * NS_PER_US)

static void credit_counts(struct tasks *tasks, const struct group *group,
                          struct tracked_thread *thread, const struct group_reading *counted)
{
    for (size_t i = 0; i < group->count; i++) {
        if (!group->members[i].tally || !(counted->running || counted->values[i]))
            continue;

        size_t slot = tasks->event_slots[group->members[i].event - tasks->plan->events];

        thread_credit(thread, slot, (int64_t)counted->values[i]);
        thread->values[tasks->counters.count + slot] += (int64_t)counted->running;
        thread->has_run = true;
    }
}

/* In a scope of tasks, counts that may be anybody's are left out, and their time is missing. */
static void note_missed(const struct shared_group *shared, const struct station *station,
                        const struct group_reading *counted)
{
    for (size_t i = 0; i < shared->group->count; i++) {
        struct tally *tally = shared->group->members[i].tally;

        if (!tally)
            continue;
        tally->enabled +=
            shared->has_lost ? counted->enabled : (uint64_t)(station->scope_ns - shared->scope_ns);
        tally->is_lossy |= shared->has_lost;
    }
}

static void take_reading(struct tasks *tasks, struct station *station, struct shared_group *shared,
                         struct group_reading *reading, bool ends_slice)
{
    struct tracked_thread *thread = station->current;

    group_advance(shared->group, reading);

    /* A group that takes turns on the PMU sees no switch while it waits. */
    bool is_clean = station->is_known && !shared->has_lost &&
                    (reading->running == reading->enabled || shared->next_slice == station->slice);

    if (shared->is_clock) {
        station->is_in_cgroup = true;
        thread = is_clean && thread ? thread : tasks->unattributed;
        thread_credit(thread, FIGURE_CPU_TIME, (int64_t)reading->enabled);
        thread->time.heard_ns += (int64_t)reading->enabled;
        thread->has_run = true;
    } else if (!scope_is_task(&tasks->plan->scope) || (is_clean && thread && thread->in_scope)) {
        group_tally(shared->group, reading);
        if (is_clean && thread)
            credit_counts(tasks, shared->group, thread, reading);
    } else if (!is_clean) {
        note_missed(shared, station, reading);
    }
    shared->next_slice = station->slice + ends_slice;
    shared->scope_ns = station->scope_ns;
    shared->has_lost = false;
}

void shares_take_sample(struct tasks *tasks, struct station *station,
                        const struct feed_record *record)
{
    for (size_t i = 0; i < station->group_count; i++) {
        struct shared_group *shared = station->groups[i];
        struct group_reading reading;
        size_t trigger = 0;

        while (trigger < GROUP_MAX_TRIGGERS && shared->trigger_ids[trigger] != record->id)
            trigger++;
        if (trigger == GROUP_MAX_TRIGGERS || record->size != group_reading_size(shared->group))
            continue;
        memcpy(&reading, record->body, record->size);
        if (reading.enabled >= shared->held.enabled)
            shared->held.count = 0;
        take_reading(tasks, station, shared, &reading, trigger == 0);
    }
}

void shares_take_held(struct tasks *tasks, struct station *station)
{
    for (size_t i = 0; i < station->group_count; i++) {
        struct shared_group *shared = station->groups[i];
        const struct group *group = shared->group;

        if (shared->held.count &&
            !(group->target.cgroup && shared->held.enabled < group->enabled + CGROUP_TAIL_NS))
            take_reading(tasks, station, shared, &shared->held, false);
        shared->held.count = 0;
    }
}

void shares_time_partial(const struct station *station, int64_t scope_ns)
{
    for (size_t i = 0; i < station->group_count; i++) {
        const struct group *group = station->groups[i]->group;

        for (size_t k = 0; k < group->count; k++)
            if (group->members[k].tally && group->members[k].event->partial)
                group->members[k].tally->enabled = (uint64_t)scope_ns;
    }
}
