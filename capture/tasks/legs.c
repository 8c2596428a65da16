/* The captures that a ranking draws on, and the stretches of each. */
#include <inttypes.h>

#include "capture/tasks/internal.h"
#include "common/json/json.h"
#include "common/text/text.h"

static bool is_user_only(const struct ranking_source *source, size_t slot)
{
    const struct selection *series = &source->columns.series[slot];

    return series->count && source->capture->series[series->series[0]].user_only;
}

static size_t find_like(const struct ranking_source *source, const struct ranking_source *model,
                        size_t model_slot)
{
    const struct task_counter *wanted = &model->columns.stored.items[model_slot];

    for (size_t slot = 0; slot < source->columns.stored.count; slot++) {
        const struct task_counter *counter = &source->columns.stored.items[slot];

        if (text_equal(counter->counter, wanted->counter) && counter->kind == wanted->kind &&
            text_equal(counter->unit, wanted->unit) &&
            is_user_only(source, slot) == is_user_only(model, model_slot))
            return slot;
    }
    return NO_SLOT;
}

static void match_slots(struct ranking *ranking, struct ranking_source *source)
{
    size_t count = ranking->columns->stored.count;

    source->slots = arena_alloc(&ranking->arena, count * sizeof *source->slots);
    for (size_t slot = 0; slot < count; slot++)
        source->slots[slot] =
            source == ranking->model ? slot : find_like(source, ranking->model, slot);
}

static void set_model(struct ranking *ranking, const struct ranking_source *source)
{
    ranking->model = source;
    ranking->columns = &source->columns;
}

int legs_of_capture(struct ranking *ranking, const struct params *params, size_t points,
                    json_t *notes, struct error *err)
{
    struct ranking_source *source = ARRAY_PUSH(ranking->sources, ranking->source_count);
    struct time_range range;

    source->capture = capture_open(ranking->store, params_get(params, "capture"), err);
    if (!source->capture ||
        columns_choose(ranking->store, source->capture, params, &source->columns, err) < 0 ||
        range_select(ranking->store, source->capture, params, &range, notes, err) < 0)
        return -1;
    set_model(ranking, source);
    match_slots(ranking, source);
    ranking->buckets = range_buckets(source->capture, &range, points);
    *ARRAY_PUSH(ranking->legs, ranking->leg_count) = (struct ranking_leg){
        .source = source, .from_ns = ranking->buckets.from_ns, .to_ns = ranking->buckets.to_ns};
    return 0;
}

/* The first that has all that was asked for becomes the model. Else the first reason is kept. */
static int load_source(struct ranking *ranking, size_t member, const struct params *params,
                       struct error *miss, struct error *err)
{
    struct ranking_source *source = &ranking->sources[member];

    source->capture = capture_load(ranking->store, ranking->timeline->captures[member]->id, err);
    if (!source->capture)
        return -1;

    int rc = columns_choose(ranking->store, source->capture,
                            ranking->model ? &(struct params){0} : params, &source->columns, err);

    if (rc == 0 && !ranking->model)
        set_model(ranking, source);
    if (rc < 0 && miss->kind != ERROR_NOT_FOUND)
        *miss = *err;
    return rc < 0 && err->kind != ERROR_NOT_FOUND ? -1 : 0;
}

/* Newest first, those that have time in the range; or if there are none, the newest. */
static int load_sources(struct ranking *ranking, const struct params *params,
                        const struct time_range *range, struct error *err)
{
    const struct timeline *timeline = ranking->timeline;
    bool *is_near = arena_alloc(&ranking->arena, timeline->count * sizeof *is_near);
    struct error miss = {0};

    is_near[timeline->count - 1] = timeline_covered(timeline, range->from_ns, range->to_ns) == 0;
    for (size_t i = 0; i < timeline->stretch_count; i++)
        is_near[timeline->stretches[i].member] |=
            timeline_overlap(&timeline->stretches[i], range->from_ns, range->to_ns) > 0;
    for (size_t i = timeline->count; i-- > 0;)
        if (is_near[i] && load_source(ranking, i, params, &miss, err) < 0)
            return -1;
    if (!ranking->model)
        *err = miss;
    return ranking->model ? 0 : -1;
}

/* A capture without the counter that sorts is a gap, and leaves its time to any other. */
static void leave_out_unfit(struct ranking *ranking, json_t *notes)
{
    bool *left_out = arena_alloc(&ranking->arena, ranking->source_count * sizeof *left_out);
    size_t sorting = ranking->columns->shown[0];

    for (size_t i = 0; i < ranking->source_count; i++) {
        struct ranking_source *source = &ranking->sources[i];

        if (source->capture)
            match_slots(ranking, source);
        left_out[i] = !source->capture || source->slots[sorting] == NO_SLOT;
        if (source->capture && left_out[i])
            notes_add(notes, "captures whose tasks have no %s are left out",
                      ranking->columns->stored.items[sorting].counter);
    }
    timeline_cut(ranking->timeline, left_out);
}

int legs_of_timeline(struct ranking *ranking, const struct params *params, size_t points,
                     json_t *notes, struct error *err)
{
    struct timeline *timeline = timeline_open(ranking->store, params_get(params, "name"), err);
    struct time_range range;

    if (!timeline)
        return -1;
    ranking->timeline = timeline;
    ranking->source_count = timeline->count;
    ranking->sources = xcalloc(timeline->count, sizeof *ranking->sources);
    if (timeline_range(ranking->store, timeline, params, &range, err) < 0 ||
        load_sources(ranking, params, &range, err) < 0)
        return -1;
    leave_out_unfit(ranking, notes);
    timeline_note(timeline, &range, notes);
    ranking->buckets = range_buckets(timeline->whole, &range, points);
    for (size_t i = 0; i < timeline->piece_count; i++) {
        const struct timeline_piece *piece = &timeline->pieces[i];
        struct buckets own = timeline_piece_range(piece, &ranking->buckets);

        if (own.count)
            *ARRAY_PUSH(ranking->legs, ranking->leg_count) = (struct ranking_leg){
                .source = &ranking->sources[piece->member],
                .from_ns = own.from_ns,
                .to_ns = own.to_ns,
                .offset_ns = piece->offset_ns,
                .cut_ns = piece->is_cut ? piece->from_ns - piece->offset_ns : 0};
    }
    return 0;
}

bool legs_lack(const struct ranking *ranking, size_t slot)
{
    for (size_t i = 0; i < ranking->leg_count; i++)
        if (ranking->legs[i].source->slots[slot] == NO_SLOT)
            return true;
    return false;
}

void legs_free(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->source_count; i++) {
        columns_free(&ranking->sources[i].columns);
        capture_free(ranking->sources[i].capture);
        free(ranking->sources[i].members);
    }
    free(ranking->sources);
    free(ranking->legs);
    timeline_free(ranking->timeline);
}
