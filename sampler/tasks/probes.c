/*
 * Counters that are opened on each thread as it is found, beside those of the totals. What a thread
 * did before then stays unattributed.
 */
#include "sampler/tasks/internal.h"

bool probes_fit(const struct plan *plan, const struct planned_event *first)
{
    return first->origin != ORIGIN_CORE || plan_fits_twice(plan, first->device);
}

static bool is_probed(const void *context, const struct planned_event *first)
{
    const struct tasks *tasks = context;

    return first->method == METHOD_COUNT &&
           tasks->event_slots[first - tasks->plan->events] != NO_SLOT;
}

void probes_open(struct tasks *tasks, struct tracked_thread *thread, bool on_exec)
{
    struct layout *probes = &thread->probes;

    if (tasks->probe_room == 0)
        return;
    layout_init(probes, tasks->plan);
    layout_add(probes,
               (struct event_target){.pid = thread->tid, .is_alone = true, .on_exec = on_exec},
               is_probed, tasks);

    bool is_open = layout_descriptors(probes) <= tasks->probe_room;

    for (size_t i = 0; is_open && i < probes->group_count; i++) {
        is_open = group_open(&probes->groups[i], NULL, NULL) == 0;
        group_enable(&probes->groups[i]);
    }
    thread->is_probed_late = !on_exec && thread->start_ns;
    if (is_open)
        tasks->probe_room -= layout_descriptors(probes);
    else
        layout_free(probes);
}

void probes_read(struct tasks *tasks, struct tracked_thread *thread, bool keep)
{
    struct layout *probes = &thread->probes;

    for (size_t i = 0; i < probes->group_count; i++)
        group_read(&probes->groups[i], 0);
    for (size_t i = 0; i < probes->tally_count; i++) {
        struct value value = tally_take(&probes->tallies[i]).value;
        size_t slot = tasks->row_slots[tasks->plan->first_event_slot + i];

        /* That a late counter saw nothing does not show that nothing happened. */
        if (keep && value.type == VALUE_INTEGER && (value.integer || !thread->is_probed_late))
            thread_credit(thread, slot, value.integer);
    }
    thread->is_probed_late = false;
}

void probes_close(struct tasks *tasks, struct tracked_thread *thread)
{
    tasks->probe_room += layout_descriptors(&thread->probes);
    layout_free(&thread->probes);
}
