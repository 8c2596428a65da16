/* Selects the hits of one event, and adds them up over a tree of calls. */
#include <inttypes.h>
#include <string.h>

#include "capture/profile/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

struct capture events_as_series(const struct capture *capture, const struct sampled_events *events,
                                struct arena *arena)
{
    struct capture named = {.id = capture->id,
                            .info = capture->info,
                            .series = arena_alloc(arena, events->count * sizeof *named.series),
                            .series_count = events->count};

    for (size_t slot = 0; slot < events->count; slot++) {
        const struct sampled_event *event = &events->items[slot];
        struct series *series = &named.series[slot];
        bool user_only, is_counted = false;
        char *canonical = perf_spelling_event(event->name, &user_only);

        *series = (struct series){.counter = event->name,
                                  .event = canonical ? arena_strdup(arena, canonical) : event->name,
                                  .unit = event->unit};
        free(canonical);
        /* What was counted too is known better. Hits of several kinds of core belong to none. */
        for (size_t i = 0; i < capture->series_count; i++) {
            if (!text_equal(capture->series[i].counter, event->name))
                continue;
            if (!is_counted)
                *series = capture->series[i];
            else if (!text_equal(series->cpuid, capture->series[i].cpuid))
                series->cpuid = NULL;
            is_counted = true;
        }
        series->cpu = SERIES_NO_CPU;
        series->slot = slot;
        series->user_only = event->user_only;
    }
    return named;
}

static int choose_event(struct hit_tally *tally, const char *name, struct arena *arena,
                        struct error *err)
{
    const struct sampled_events *events = &tally->events;

    if (events->count == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "capture %" PRId64 " has no profile; record with --profile",
                         tally->capture->id);

    struct capture named = events_as_series(tally->capture, events, arena);
    struct pool pool;

    pool_init(&pool, &named, NULL);

    const struct selection *found = name ? pool_find(&pool, name, POOL_ANY_MODE) : pool.counters;
    size_t slot = found ? found->series[0] : events->count;

    pool_free(&pool);
    if (slot < events->count) {
        tally->event = &events->items[slot];
        return 0;
    }
    error_format(err, ERROR_NOT_FOUND, "capture %" PRId64 " did not sample '%.200s'",
                 tally->capture->id, name);
    for (size_t i = 0; i < events->count; i++)
        error_add_near(err, "%s", events->items[i].name);
    return -1;
}

struct loading {
    struct store *store;
    struct call_tree *tree;
    struct hit_tally *tally;
    struct series_filter cpus;
    struct task_filter tasks;
    bool by_task;
    struct map named, kept; /* sets of tasks' numbers: with the filter's name, and selected */
    int64_t unplaced;       /* hits left out because their CPU or task is unknown */
    struct stack_set set;
    struct amount *amounts; /* by stack of the set */
};

static int note_named(void *context, const struct task *task, struct error *err)
{
    struct loading *in = context;

    (void)err;
    if (text_equal(task->comm, in->tasks.comm))
        *map_slot(&in->named, &task->number, sizeof task->number) = in;
    return 0;
}

static int note_kept(void *context, const struct task *task, struct error *err)
{
    struct loading *in = context;
    const char *process =
        map_get(&in->named, &task->leader, sizeof task->leader) ? in->tasks.comm : NULL;

    (void)err;
    if (task_filter_keeps(&in->tasks, task->pid, task->tid, task->comm, process))
        *map_slot(&in->kept, &task->number, sizeof task->number) = in;
    return 0;
}

static int parse_filters(struct loading *in, const struct params *params, struct error *err)
{
    int64_t id = in->tally->capture->id;
    struct params only_cpus = {0};
    const char *list;

    params_foreach(params, "cpu", list)
        params_add(&only_cpus, "cpu", list);

    int rc = filter_parse(&only_cpus, &in->cpus, err);

    params_free(&only_cpus);
    if (rc < 0 || task_filter_parse(params, &in->tasks, err) < 0)
        return -1;
    in->by_task = in->tasks.pid >= 0 || in->tasks.tid >= 0 || in->tasks.comm;
    if (in->tasks.comm && capture_walk_tasks(in->store, id, 0, note_named, in, err) < 0)
        return -1;
    return in->by_task ? capture_walk_tasks(in->store, id, 0, note_kept, in, err) : 0;
}

/* By node of the set, its call; by frame, its place + 1. 0 until they are needed. */
struct placed {
    uint32_t *calls, *places;
};

static uint32_t place_stack(struct loading *in, const struct placed *placed, uint32_t leaf)
{
    const struct stack_set *set = &in->set;
    uint32_t path[HIT_MAX_DEPTH], node = leaf;
    size_t depth = 0;

    for (; node != NO_NODE && !placed->calls[node]; node = set->nodes[node].caller)
        path[depth++] = node;

    uint32_t call = node == NO_NODE ? 0 : placed->calls[node];

    while (depth-- > 0) {
        uint32_t frame = set->nodes[path[depth]].frame, *place = &placed->places[frame];

        if (!*place)
            *place = call_tree_place(in->tree, &set->frames[frame], in->tally) + 1;
        call = placed->calls[path[depth]] = call_tree_call(in->tree, call, *place - 1);
    }
    return call;
}

/* Moves the amounts of the set's stacks to their calls. */
static int finish_set(struct loading *in, struct error *err)
{
    const struct stack_set *set = &in->set;
    struct hit_tally *tally = in->tally;

    if (!in->amounts)
        return 0;

    struct placed placed = {xcalloc(set->node_count, sizeof(uint32_t)),
                            xcalloc(set->frame_count, sizeof(uint32_t))};

    call_tree_reserve(in->tree, set->node_count);
    tally->self = xrealloc(tally->self, in->tree->call_room, sizeof *tally->self);
    for (size_t i = 0; i < set->stack_count; i++) {
        if (in->amounts[i].hits == 0)
            continue;

        uint32_t call = place_stack(in, &placed, set->stacks[i].leaf);

        while (tally->count <= call)
            tally->self[tally->count++] = (struct amount){0};
        tally->self[call].weight += in->amounts[i].weight;
        tally->self[call].hits += in->amounts[i].hits;
        tally->hits += in->amounts[i].hits;
        tally->cut += set->stacks[i].is_cut ? in->amounts[i].hits : 0;
    }
    free(placed.calls);
    free(placed.places);
    free(in->amounts);
    in->amounts = NULL;
    if (in->tree->call_count > PROFILE_MAX_CALLS)
        return error_set(err, ERROR_LIMIT,
                         "these hits have more than %d call paths; take a shorter range",
                         PROFILE_MAX_CALLS);
    return 0;
}

static bool keeps(struct loading *in, const struct stored_hit *hit)
{
    in->unplaced += (in->cpus.cpu_count && hit->cpu < 0) || (in->by_task && hit->task < 0);
    return (!in->cpus.cpu_count || filter_keeps(&in->cpus, &(struct series){.cpu = hit->cpu})) &&
           (!in->by_task || map_get(&in->kept, &hit->task, sizeof hit->task));
}

static int add_run(void *context, const struct hit_run *run, struct error *err)
{
    struct loading *in = context;

    if ((run->set != in->set.id && finish_set(in, err) < 0) ||
        stack_set_cover(in->store, &in->set, run, err) < 0)
        return -1;
    /* In one snapshot, the first reading of a set is all of it. */
    if (!in->amounts)
        in->amounts = xcalloc(in->set.stack_count, sizeof *in->amounts);
    for (const struct stored_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        if (!keeps(in, hit))
            continue;
        if (__builtin_add_overflow(in->tally->weight, hit->weight, &in->tally->weight))
            return error_set(err, ERROR_LIMIT,
                             "these hits weigh more than 2^63; take a shorter range");
        in->amounts[hit->stack - 1].weight += hit->weight;
        in->amounts[hit->stack - 1].hits++;
    }
    return 0;
}

static int add_losses(struct loading *in, struct hit_range range, struct error *err)
{
    struct hit_tally *tally = in->tally;
    struct hit_loss *losses = NULL;
    size_t count = 0;
    int rc = capture_read_losses(in->store, tally->capture->id, range.after_ns, range.until_ns,
                                 &losses, &count, err);

    for (size_t i = 0; i < count; i++) {
        if (losses[i].event == tally->event->slot) {
            tally->lost += losses[i].lost;
            tally->throttled += losses[i].throttled;
        }
    }
    free(losses);
    return rc;
}

/* Hits may come after the last tick, so a range without a `to` is open. */
static int load(struct loading *in, struct error *err)
{
    const struct hit_tally *tally = in->tally;
    const struct time_range *times = &tally->range;
    struct hit_range range = {.after_ns = times->from_ns > 0 ? times->from_ns : -1,
                              .until_ns = times->has_to ? times->to_ns : INT64_MAX,
                              .events = UINT64_C(1) << tally->event->slot};

    if (capture_walk_hits(in->store, tally->capture, range, add_run, in, err) < 0 ||
        finish_set(in, err) < 0)
        return -1;
    return add_losses(in, range, err);
}

int hit_tally_load(struct store *store, const struct capture *capture, const struct params *params,
                   struct call_tree *tree, struct hit_tally *tally, json_t *notes,
                   struct error *err)
{
    struct loading in = {.store = store, .tree = tree, .tally = tally};

    tally->capture = capture;
    call_tree_reserve(tree, 0);
    if (capture_read_sampled_events(store, capture->id, &tree->arena, &tally->events, err) < 0 ||
        choose_event(tally, params_get(params, "event"), &tree->arena, err) < 0)
        return -1;
    if (tally->event->is_timeless && (params_get(params, "from") || params_get(params, "to")))
        return error_set(err, ERROR_USAGE,
                         "the hits of capture %" PRId64 " have no times, so it takes no range",
                         capture->id);

    bool failed = range_select(store, capture, params, &tally->range, notes, err) < 0 ||
                  parse_filters(&in, params, err) < 0 || load(&in, err) < 0;

    if (in.unplaced)
        notes_add(notes,
                  "%" PRId64 " hits of capture %" PRId64
                  " are left out, since their CPU or task is not known",
                  in.unplaced, capture->id);
    filter_free(&in.cpus);
    map_free(&in.named);
    map_free(&in.kept);
    stack_set_free(&in.set);
    free(in.amounts);
    return failed ? -1 : 0;
}

void hit_tally_free(struct hit_tally *tally)
{
    free(tally->self);
}
