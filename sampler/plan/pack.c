/*
 * Packs the events of metrics into few groups, where a PMU cannot count them all at once.
 *
 * A bundle is some counters that fit each of their PMUs together; it becomes one group on each.
 * Every metric that fits one lies whole in a bundle, so that a ratio's sides cover the same time,
 * and a counter that several bundles need is copied. The other metrics fill the room that is left.
 */
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/plan/internal.h"

/* For a PMU whose number of counters nothing gives. Nearly all have this many. */
#define ASSUMED_COUNTERS 4

struct packed_counter {
    const char *name;
    struct event_set events; /* one for each PMU */
    bool is_placed;
    size_t home; /* the first bundle that has it, which needs no copy; SIZE_MAX if braces have it */
};

struct bundle {
    struct packed_counter **items;
    size_t count;
};

struct packed_metric {
    struct demand *demand;
    struct bundle inputs;   /* those on crowded PMUs */
    struct bundle together; /* those that lie in the next */
    size_t bundle;
};

struct packing {
    struct planner *planner;
    struct arena arena;
    struct map counters; /* by name */
    struct map crowded;  /* by device: the packing if it is, the planner if it is not */
    struct packed_metric *metrics;
    struct bundle *bundles;
    size_t bundle_count;
};

static bool bundle_has(const struct bundle *bundle, const struct packed_counter *counter)
{
    for (size_t i = 0; i < bundle->count; i++)
        if (bundle->items[i] == counter)
            return true;
    return false;
}

static size_t count_missing(const struct bundle *bundle, const struct bundle *wanted)
{
    size_t missing = 0;

    for (size_t i = 0; i < wanted->count; i++)
        missing += !bundle_has(bundle, wanted->items[i]);
    return missing;
}

static void **crowded_slot(struct packing *packing, const struct planned_event *event)
{
    return map_slot(&packing->crowded, event->device->name, strlen(event->device->name));
}

static bool is_crowded(struct packing *packing, const struct planned_event *event)
{
    void **known = crowded_slot(packing, event);

    if (!*known) {
        struct event_set all = event_set_select(packing->planner->plan, event, NULL);

        *known = event_set_fits(packing->planner, &all) ? (void *)packing->planner : packing;
        free(all.items);
    }
    return *known == packing;
}

/* It has no events if it takes no PMU's counter. */
static struct packed_counter *find_counter(struct packing *packing, const char *name)
{
    struct plan *plan = packing->planner->plan;
    char *key = text_lower(arena_strdup(&packing->arena, name));
    void **slot = map_slot(&packing->counters, key, strlen(key));

    if (*slot)
        return *slot;

    struct packed_counter *counter = *slot = arena_alloc(&packing->arena, sizeof(*counter));

    for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++) {
        if (!event->device || !text_equal_nocase(event->series.counter, name))
            continue;
        ARENA_APPEND(&packing->arena, &counter->events, event);
        counter->name = event->series.counter;
        counter->is_placed |= event->wish != 0;
    }
    counter->home = SIZE_MAX;
    return counter;
}

static void find_inputs(struct packing *packing, struct packed_metric *metric)
{
    for (size_t i = 0; i < metric->demand->count; i++) {
        struct packed_counter *counter = find_counter(packing, metric->demand->items[i]);
        bool must_pack = false;

        for (size_t k = 0; k < counter->events.count; k++)
            must_pack |= is_crowded(packing, counter->events.items[k]);
        if (must_pack && !bundle_has(&metric->inputs, counter))
            ARENA_APPEND(&packing->arena, &metric->inputs, counter);
    }
}

/* Adds to set the bundle's events on that device, but for those of the counters in `except`. */
static void gather(const struct bundle *bundle, const struct bundle *except,
                   const struct pmu_device *device, struct event_set *set)
{
    for (size_t i = 0; i < bundle->count; i++) {
        const struct event_set *events = &bundle->items[i]->events;

        for (size_t k = 0; k < events->count; k++)
            if (events->items[k]->device == device && !bundle_has(except, bundle->items[i]))
                *ARRAY_PUSH(set->items, set->count) = events->items[k];
    }
}

static bool fits_with(const struct packing *packing, const struct bundle *bundle,
                      const struct bundle *more)
{
    const struct host *host = packing->planner->plan->host;
    bool fits = true;

    for (size_t i = 0; fits && i < host->device_count; i++) {
        struct event_set set = {.assumed = ASSUMED_COUNTERS};

        gather(more, bundle, &host->devices[i], &set);
        if (set.count)
            gather(bundle, &(struct bundle){0}, &host->devices[i], &set);
        fits = set.count <= 1 || event_set_fits(packing->planner, &set);
        free(set.items);
    }
    return fits;
}

/* Whether adding `more` would put all of a metric in one group, which its catalogue forbids. */
static bool would_unite(const struct packed_metric *metric, const struct bundle *bundle,
                        const struct bundle *more)
{
    return metric->demand->must_part && metric->inputs.count > more->count &&
           count_missing(bundle, &metric->inputs) == count_missing(bundle, more);
}

/* Puts counters together in the bundle that lacks the fewest of them and has room, or a new one. */
static size_t place(struct packing *packing, const struct packed_metric *metric,
                    const struct bundle *counters)
{
    size_t best = packing->bundle_count, fewest = SIZE_MAX;

    for (size_t i = 0; i < packing->bundle_count; i++) {
        const struct bundle *bundle = &packing->bundles[i];
        size_t missing = count_missing(bundle, counters);

        if (missing < fewest && !would_unite(metric, bundle, counters) &&
            fits_with(packing, bundle, counters)) {
            best = i;
            fewest = missing;
        }
    }
    if (best == packing->bundle_count)
        *ARRAY_PUSH(packing->bundles, packing->bundle_count) = (struct bundle){0};
    for (size_t i = 0; i < counters->count; i++) {
        struct packed_counter *counter = counters->items[i];

        if (!bundle_has(&packing->bundles[best], counter))
            ARENA_APPEND(&packing->arena, &packing->bundles[best], counter);
        counter->home = counter->is_placed ? counter->home : best;
        counter->is_placed = true;
    }
    return best;
}

/* All of a metric's inputs if they fit; else those that count only in one group with slots. */
static void choose_together(struct packing *packing, struct packed_metric *metric)
{
    if (!metric->demand->must_part && fits_with(packing, &(struct bundle){0}, &metric->inputs)) {
        metric->together = metric->inputs;
        return;
    }
    for (size_t i = 0; i < metric->inputs.count; i++) {
        const struct planned_event *event = metric->inputs.items[i]->events.items[0];

        if (event->is_slots || event->needs_slots)
            ARENA_APPEND(&packing->arena, &metric->together, metric->inputs.items[i]);
    }
    metric->demand->is_split =
        metric->inputs.count > 1 && metric->together.count < metric->inputs.count;
}

static int by_size(const void *left, const void *right)
{
    const struct packed_metric *a = left, *b = right;

    if (a->together.count != b->together.count)
        return a->together.count < b->together.count ? 1 : -1;
    return (a->demand > b->demand) - (a->demand < b->demand);
}

/* Those with the least choice of counters go first, so that the others fill the gaps. */
static void place_rest(struct packing *packing)
{
    for (int choice = 0; choice <= GROUP_MAX_EVENTS; choice++) {
        for (size_t i = 0; i < packing->planner->demand_count; i++) {
            const struct packed_metric *metric = &packing->metrics[i];

            for (size_t k = 0; k < metric->inputs.count; k++) {
                struct packed_counter **counter = &metric->inputs.items[k];

                if (!(*counter)->is_placed &&
                    __builtin_popcountll((*counter)->events.items[0]->counters) == choice)
                    place(packing, metric, &(struct bundle){counter, 1});
            }
        }
    }
}

/*
 * A bundle's copies are called COUNTER@METRIC, after the first metric that reads one. Any other
 * that does gets the constant OTHER@METRIC, by which it finds them in the capture.
 */
static const char *name_copies(struct packing *packing, size_t bundle)
{
    struct plan *plan = packing->planner->plan;
    const char *first = NULL;

    for (size_t i = 0; i < packing->planner->demand_count; i++) {
        const struct packed_metric *metric = &packing->metrics[i];
        bool reads_copy = false;

        for (size_t k = 0; metric->bundle == bundle && k < metric->together.count; k++)
            reads_copy |= metric->together.items[k]->home != bundle;
        if (reads_copy && first)
            plan_add_constant(
                plan, arena_printf(&plan->arena, "%s@%s", metric->demand->metric, first), 1);
        else if (reads_copy)
            first = metric->demand->metric;
    }
    return first;
}

/* Gives each bundle's events a wish. The copies go to `copies`, or the plan's events would move. */
static void apply_bundle(struct packing *packing, size_t index, struct parts *copies)
{
    const struct bundle *bundle = &packing->bundles[index];
    const char *suffix = name_copies(packing, index);
    int wish = ++packing->planner->wish_count;

    for (size_t i = 0; i < bundle->count; i++) {
        const struct packed_counter *counter = bundle->items[i];

        for (size_t k = 0; k < counter->events.count; k++) {
            struct planned_event *event = counter->events.items[k];

            if (counter->home != index) {
                event = ARRAY_PUSH(copies->items, copies->count);
                *event = *counter->events.items[k];
                event->series.counter =
                    arena_printf(&packing->planner->plan->arena, "%s@%s", counter->name, suffix);
            }
            event->wish = wish;
            event->is_packed = true;
        }
    }
}

/* What a catalogue says cannot be one group makes its PMUs crowded, whatever our count says. */
static void crowd_for_constraint(struct packing *packing, const struct demand *demand)
{
    for (size_t i = 0; demand->must_part && i < demand->count; i++) {
        const struct event_set *events = &find_counter(packing, demand->items[i])->events;

        for (size_t k = 0; k < events->count; k++)
            if (events->items[k]->origin != ORIGIN_OTHER)
                *crowded_slot(packing, events->items[k]) = packing;
    }
}

void planner_pack(struct planner *planner)
{
    struct packing packing = {.planner = planner};
    struct plan *plan = planner->plan;
    size_t count = planner->demand_count;
    struct parts copies = {0};

    packing.metrics = arena_alloc(&packing.arena, count * sizeof(*packing.metrics));
    for (size_t i = 0; i < count; i++)
        crowd_for_constraint(&packing, &planner->demands[i]);
    for (size_t i = 0; i < count; i++) {
        packing.metrics[i].demand = &planner->demands[i];
        find_inputs(&packing, &packing.metrics[i]);
        choose_together(&packing, &packing.metrics[i]);
    }
    qsort(packing.metrics, count, sizeof(*packing.metrics), by_size);
    for (struct packed_metric *metric = packing.metrics; metric < packing.metrics + count; metric++)
        if (metric->together.count)
            metric->bundle = place(&packing, metric, &metric->together);
    place_rest(&packing);
    for (size_t i = 0; i < packing.bundle_count; i++)
        apply_bundle(&packing, i, &copies);
    for (size_t i = 0; i < copies.count; i++)
        *ARRAY_PUSH(plan->events, plan->event_count) = copies.items[i];
    free(copies.items);
    free(packing.bundles);
    map_free(&packing.counters);
    map_free(&packing.crowded);
    arena_free(&packing.arena);
}
