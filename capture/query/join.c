/*
 * A query over a timeline. Each capture is planned by itself, and series that are alike share one
 * output. A bucket's summaries are merged before it gets its value, so a rate, a formula or a
 * percentile across a restart is exact.
 */
#include <string.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "schema/schema.h"

#define NO_BUCKET SIZE_MAX

/* One capture's share of the answer. All zero for one that is outside the range. */
struct query_part {
    struct query_plan plan;
    size_t *joint; /* for each of its outputs, the answer's */
    size_t joined; /* how many have been given that */
};

/* An output of the answer, as the plan is made. */
struct likeness {
    size_t joint;
    const struct query_part *latest; /* the part that fed it last */
};

/* Whatever would make two series' numbers mean different things. */
static void write_key(const struct query_plan *plan, const struct query_output *output,
                      struct buffer *key)
{
    const struct bound_metric *metric = plan_metric(plan, output);
    const char *texts[] = {output->counter,
                           output->device,
                           output->unit,
                           output->agg_name,
                           metric ? metric->text : NULL,
                           metric ? metric->cpuid : NULL};

    buffer_printf(key, "%zu %d %d %d", output->asked, output->cpu, output->kind, output->user_only);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_write_text(key, texts[i]);
    for (size_t i = 0; metric && i < metric->input_count; i++)
        buffer_printf(key, " %d", metric->kinds[i]);
    if (metric)
        buffer_printf(key, " %d", metric->needs_full_coverage);
}

/* The answer borrows the text and the formula of the newest capture that has the series. */
static size_t join_output(struct query_plan *joint, struct map *known,
                          const struct query_part *part, const struct query_output *output)
{
    struct buffer key = {0};
    struct likeness *found;
    void **slot;

    write_key(&part->plan, output, &key);
    /* Two series of one capture are never joined. */
    while ((found = *(slot = map_slot(known, key.data, key.length))) && found->latest == part)
        buffer_add_char(&key, '+');
    buffer_free(&key);
    if (!found) {
        found = *slot = arena_alloc(&joint->arena, sizeof *found);
        found->joint = joint->output_count;
        *ARRAY_PUSH(joint->outputs, joint->output_count) = *output;
        if (output->metric != NO_METRIC) {
            joint->outputs[found->joint].metric = joint->metrics.count;
            *ARRAY_PUSH(joint->metrics.items, joint->metrics.count) =
                *plan_metric(&part->plan, output);
        }
    }
    found->latest = part;
    return found->joint;
}

/* What no capture has is an error, and `misses` has the reason for each parameter. */
static int join_outputs(struct query_result *result, size_t param_count, const struct error *misses,
                        struct error *err)
{
    struct map known = {0};
    int rc = 0;

    for (size_t asked = 0; rc == 0 && asked <= param_count; asked++) {
        size_t before = result->plan.output_count;

        for (size_t i = result->timeline->count; i-- > 0;) {
            struct query_part *part = &result->parts[i];
            const struct query_output *outputs = part->plan.outputs;

            for (; part->joined < part->plan.output_count && outputs[part->joined].asked == asked;
                 part->joined++)
                part->joint[part->joined] =
                    join_output(&result->plan, &known, part, &outputs[part->joined]);
        }
        if (result->plan.output_count == before && misses[asked].kind == ERROR_NOT_FOUND) {
            *err = misses[asked];
            rc = -1;
        }
    }
    map_free(&known);
    return rc;
}

static int plan_parts(struct store *store, const struct params *params,
                      const struct time_range *range, struct query_result *result,
                      struct error *err)
{
    const struct timeline *timeline = result->timeline;
    bool *shown = timeline_members(timeline, range->from_ns, range->to_ns);
    struct error *misses = xcalloc(params->count + 1, sizeof *misses);
    int64_t *interval_ns = &timeline->whole->info.interval_ns;
    int rc = 0;

    /* A range without samples still has its series. */
    shown[timeline->count - 1] |= timeline_covered(timeline, range->from_ns, range->to_ns) == 0;
    for (size_t i = 0; rc == 0 && i < timeline->count; i++) {
        const struct capture *capture = timeline->captures[i];
        struct query_part *part = &result->parts[i];

        if (!shown[i])
            continue;
        rc = query_plan_make(store, params, capture->id, misses, &part->plan, err);
        part->joint = xcalloc(part->plan.output_count + 1, sizeof *part->joint);
        result->plan.percentile = part->plan.percentile;
        if (part->plan.output_count && capture->info.interval_ns > *interval_ns)
            *interval_ns = capture->info.interval_ns;
    }
    if (rc == 0)
        rc = join_outputs(result, params->count, misses, err);
    free(misses);
    free(shown);
    return rc;
}

/* An output's bucket, held until no later piece can add to it. The sink comes first, for `visit`.
 */
struct joint {
    struct sink sink;
    const struct leg *leg;
    size_t bucket; /* or NO_BUCKET */
    struct summary *summaries;
    size_t input_count, ranked_count;
    int64_t owned_ns; /* of the bucket, by the pieces that fed it */
};

/* A piece's share of the buckets, in its capture's time. */
struct leg {
    struct buckets buckets;
    size_t first; /* among the answer's */
};

static void release_bucket(struct joint *joint)
{
    struct sink *sink = &joint->sink;
    size_t next_count = sink->ranked_count - joint->ranked_count;

    if (joint->bucket == NO_BUCKET)
        return;
    sink->ranked_count = joint->ranked_count;
    sink_fill(sink, joint->bucket, joint->summaries,
              query_is_by_tick(sink->result) ? -1 : joint->owned_ns);
    /* The next bucket's ticks may have been shown already. */
    if (next_count)
        memmove(sink->ranked, sink->ranked + joint->ranked_count,
                next_count * sizeof *sink->ranked);
    sink->ranked_count = next_count;
    memset(joint->summaries, 0, joint->input_count * sizeof *joint->summaries);
    joint->bucket = NO_BUCKET;
    joint->ranked_count = 0;
    joint->owned_ns = 0;
}

static void hold_bucket(void *context, size_t bucket, const struct summary *summaries)
{
    struct joint *joint = context;
    const struct leg *leg = joint->leg;

    if (joint->bucket != leg->first + bucket)
        release_bucket(joint);
    joint->bucket = leg->first + bucket;
    joint->ranked_count = joint->sink.ranked_count;
    joint->owned_ns += buckets_end(&leg->buckets, bucket) - buckets_start(&leg->buckets, bucket);
    for (size_t i = 0; i < joint->input_count; i++)
        summary_merge(&joint->summaries[i], &summaries[i]);
    if (bucket + 1 < leg->buckets.count)
        release_bucket(joint);
}

/* The caller frees buckets.ends_ns. */
static struct leg leg_of(const struct timeline_piece *piece, const struct buckets *wall)
{
    struct leg leg = {.buckets = timeline_piece_range(piece, wall)};
    struct buckets *own = &leg.buckets;

    if (own->count == 0)
        return leg;
    leg.first = buckets_find(wall, own->from_ns + piece->offset_ns + 1);
    own->count = buckets_find(wall, own->to_ns + piece->offset_ns) - leg.first + 1;
    own->ends_ns = xcalloc(own->count, sizeof *own->ends_ns);
    for (size_t i = 0; i + 1 < own->count; i++)
        own->ends_ns[i] = buckets_end(wall, leg.first + i) - piece->offset_ns;
    own->ends_ns[own->count - 1] = own->to_ns;
    return leg;
}

/* Feeds a piece to the answer's outputs in [begin, end). */
static int run_piece(struct store *store, const struct query_result *result,
                     const struct timeline_piece *piece, struct joint *joints, size_t begin,
                     size_t end, struct error *err)
{
    const struct query_part *part = &result->parts[piece->member];
    struct aggregate_job *jobs = xcalloc(part->plan.output_count + 1, sizeof *jobs);
    struct leg leg = leg_of(piece, &result->buckets);
    size_t count = 0;

    for (size_t i = 0; i < part->plan.output_count; i++) {
        struct joint *joint = &joints[part->joint[i]];

        if (part->joint[i] < begin || part->joint[i] >= end)
            continue;
        joint->leg = &leg;
        jobs[count] = sink_job(&joint->sink, &part->plan, &part->plan.outputs[i]);
        jobs[count].first_has_ticks = joint->bucket == leg.first;
        jobs[count++].emit = hold_bucket;
    }

    int rc = aggregate_run(store, part->plan.capture, &leg.buckets, jobs, count, err);

    free(leg.buckets.ends_ns);
    free(jobs);
    return rc;
}

static int fill_cells(struct store *store, struct query_result *result, struct error *err)
{
    const struct timeline *timeline = result->timeline;
    size_t count = result->plan.output_count;
    struct joint *joints = xcalloc(count + 1, sizeof *joints);
    struct value *ranked = cells_prepare(result);
    /* Percentiles go one at a time, so that only one bucket's values are held. */
    size_t at_once = ranked ? 1 : count;
    int rc = 0;

    for (size_t i = 0; i < count; i++) {
        struct joint *joint = &joints[i];

        joint->sink = sink_for(result, i, ranked);
        joint->bucket = NO_BUCKET;
        joint->input_count = joint->sink.metric ? joint->sink.metric->input_count : 1;
        joint->summaries =
            arena_alloc(&result->plan.arena, joint->input_count * sizeof *joint->summaries);
    }
    for (size_t begin = 0; result->buckets.count && begin < count; begin += at_once) {
        for (size_t i = 0; rc == 0 && i < timeline->piece_count; i++)
            rc =
                run_piece(store, result, &timeline->pieces[i], joints, begin, begin + at_once, err);
        for (size_t i = begin; rc == 0 && i < begin + at_once; i++)
            release_bucket(&joints[i]);
    }
    free(ranked);
    free(joints);
    return rc;
}

int join_run(struct store *store, const struct params *params, struct query_result *result,
             struct error *err)
{
    struct timeline *timeline = timeline_open(store, params_get(params, "name"), err);
    struct time_range range;

    if (!timeline)
        return -1;
    result->timeline = timeline;
    result->parts = xcalloc(timeline->count, sizeof *result->parts);
    result->plan.capture = timeline->whole;
    if (timeline_range(store, timeline, params, &range, err) < 0 ||
        plan_parts(store, params, &range, result, err) < 0)
        return -1;
    timeline_note(timeline, &range, result->notes);
    if (query_timeline_buckets(store, params, &range, result, err) < 0)
        return -1;
    return fill_cells(store, result, err);
}

bool query_draws_on(const struct query_result *result, size_t member)
{
    return result->parts[member].plan.output_count > 0;
}

void join_free(struct query_result *result)
{
    if (!result->timeline)
        return;
    for (size_t i = 0; i < result->timeline->count; i++) {
        query_plan_free(&result->parts[i].plan);
        free(result->parts[i].joint);
    }
    free(result->parts);
    timeline_free(result->timeline);
    /* These were borrowed. */
    result->plan.capture = NULL;
    result->plan.metrics.count = 0;
}
