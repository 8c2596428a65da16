/*
 * Reduces samples to a summary for each time bucket.
 *
 * The scan goes chapter by chapter, and within one job by job, so each span's times are decoded
 * once and the blocks of neighbouring series are found in pages that were just read.
 */
#include <math.h>
#include <string.h>

#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

#define NO_BUCKET SIZE_MAX

struct job_state {
    const struct aggregate_job *job;
    struct job_inputs inputs;
    size_t bucket;             /* being filled, or NO_BUCKET */
    int64_t start_ns, end_ns;  /* of that bucket */
    struct summary *summaries; /* of that bucket, one for each input */
};

struct aggregation {
    struct store *store;
    const struct buckets *buckets;
    int64_t after_ns; /* ticks up to this time are done with */
    struct chapter chapter;
    int64_t previous_ns[CHAPTER_MAX_SPANS + 1]; /* the time of the tick before each span */
    size_t bucket_of_span[CHAPTER_MAX_SPANS];   /* NO_BUCKET unless all its ticks end in one */
    bool any_span_in_a_bucket;
    struct span_walk walk;
    bool shares_spans; /* among several jobs; one alone reuses spans[0], which stays in cache */
    bool span_is_read[CHAPTER_MAX_SPANS];
    struct span spans[CHAPTER_MAX_SPANS];
    /* Room for the job with the most inputs. */
    struct job_reading reading;
    struct digest_entry (*digests)[CHAPTER_MAX_SPANS];
    struct sample *samples;
};

/* A span on its way into buckets. */
struct source {
    const struct span *span;
    int64_t previous_ns;
    size_t at; /* the next tick */
    /* A plain block's text, to take sums from. If NULL, the scan's reading has the samples. */
    const char *text;
    size_t width;
};

/* A tick that lies across a bucket's edge. The scan's `samples` has its values. */
struct cut_tick {
    int64_t start_ns, t_ns, dt_ns;
    bool scaled;
};

static void emit_bucket(const struct job_state *state)
{
    if (state->bucket != NO_BUCKET)
        state->job->emit(state->job->context, state->bucket, state->summaries);
}

static void enter_bucket(const struct aggregation *scan, struct job_state *state, size_t bucket)
{
    static const struct summary empty;

    if (bucket == state->bucket)
        return;
    emit_bucket(state);
    for (size_t i = 0; i < state->inputs.count; i++)
        state->summaries[i] = empty;
    state->bucket = bucket;
    state->start_ns = buckets_start(scan->buckets, bucket);
    state->end_ns = buckets_end(scan->buckets, bucket);
}

/* Enters the bucket that holds a time. Most often that is the one being filled, or the next. */
static void enter_time(const struct aggregation *scan, struct job_state *state, int64_t t_ns)
{
    if (state->bucket == NO_BUCKET || t_ns > state->end_ns) {
        size_t next = state->bucket + 1;

        enter_bucket(scan, state,
                     t_ns <= buckets_end(scan->buckets, next) ? next
                                                              : buckets_find(scan->buckets, t_ns));
    }
}

/* Gives each bucket that the tick overlaps its share. It must overlap the range. */
static void share_tick(const struct aggregation *scan, struct job_state *state,
                       const struct cut_tick *tick)
{
    const struct buckets *buckets = scan->buckets;
    int64_t length_ns = tick->t_ns - tick->start_ns;
    int64_t at_ns = tick->start_ns > buckets->from_ns ? tick->start_ns : buckets->from_ns;

    while (at_ns < tick->t_ns && at_ns < buckets->to_ns) {
        enter_time(scan, state, at_ns + 1);

        int64_t part_ns = (tick->t_ns < state->end_ns ? tick->t_ns : state->end_ns) - at_ns;
        double share = (double)part_ns / (double)length_ns;
        int64_t dt_ns = tick->dt_ns == length_ns ? part_ns : llround((double)tick->dt_ns * share);

        for (size_t i = 0; i < state->inputs.count; i++) {
            enum series_kind kind = state->inputs.items[i].kind;
            struct sample part = scan->samples[i];

            if (kind == SERIES_DELTA && part.value.type != VALUE_NULL)
                part.value = value_real(value_as_double(part.value) * share);
            summary_add_sample(&state->summaries[i], part, dt_ns, kind);
        }
        state->summaries->scaled |= tick->scaled;
        at_ns += part_ns;
    }
}

enum progress {
    PROGRESS_FAILED = -1,
    PROGRESS_MADE,
    PROGRESS_NEEDS_COLUMNS, /* the text holds more than plain counts */
};

/* Adds the ticks from source->at to `end`, whole, to the bucket being filled. */
static enum progress add_run(const struct aggregation *scan, struct job_state *state,
                             const struct source *source, size_t end, struct error *err)
{
    const struct aggregate_job *job = state->job;
    const struct job_reading *reading = &scan->reading;
    size_t begin = source->at;
    int64_t sum;

    if (source->text) {
        if (!digit_sum(source->text, source->width, begin, end, &sum))
            return PROGRESS_NEEDS_COLUMNS;
        summary_add_sum(state->summaries, source->span, sum, begin, end);
        return PROGRESS_MADE;
    }
    for (size_t i = 0; i < state->inputs.count; i++)
        summary_add(&state->summaries[i], source->span, &reading->columns[i], begin, end,
                    state->inputs.items[i].kind);
    if (state->inputs.count > 1 && memchr(reading->scaled + begin, true, end - begin))
        state->summaries->scaled = true;
    if (job->visit && job->visit(job->context, source->span, reading->columns, begin, end, err) < 0)
        return PROGRESS_FAILED;
    return PROGRESS_MADE;
}

/* Shares out the next tick, which began at start_ns. */
static enum progress share_next(struct aggregation *scan, struct job_state *state,
                                struct source *source, int64_t start_ns)
{
    size_t at = source->at;
    struct cut_tick tick = {.start_ns = start_ns,
                            .t_ns = source->span->t_ns[at],
                            .dt_ns = source->span->dt_ns[at],
                            .scaled = state->inputs.count > 1 && scan->reading.scaled[at]};
    int64_t count = 0;

    if (source->text && !digit_sum(source->text, source->width, at, at + 1, &count))
        return PROGRESS_NEEDS_COLUMNS;
    for (size_t i = 0; i < state->inputs.count; i++)
        scan->samples[i] =
            source->text ? sample_integer(count) : column_sample(&scan->reading.columns[i], at);
    share_tick(scan, state, &tick);
    source->at++;
    return PROGRESS_MADE;
}

/* Puts the next tick, which began at start_ns, in the empty buckets that it passes through. */
static enum progress hold_next(const struct aggregation *scan, struct job_state *state,
                               const struct source *source, int64_t start_ns, struct error *err)
{
    const struct buckets *buckets = scan->buckets;

    for (size_t bucket = buckets_find(buckets, start_ns + 1);
         bucket < buckets->count && buckets_end(buckets, bucket) < source->span->t_ns[source->at];
         bucket++) {
        if (bucket == state->bucket || (bucket == 0 && state->job->first_has_ticks))
            continue;
        enter_bucket(scan, state, bucket);
        if (add_run(scan, state, source, source->at + 1, err) == PROGRESS_FAILED)
            return PROGRESS_FAILED;
    }
    return PROGRESS_MADE;
}

/* Adds the next tick, and those after it that end in the same bucket. */
static enum progress add_next(struct aggregation *scan, struct job_state *state,
                              struct source *source, struct error *err)
{
    const struct span *span = source->span;
    size_t at = source->at;
    int64_t t_ns = span->t_ns[at], to_ns = scan->buckets->to_ns;
    int64_t start_ns =
        tick_start(t_ns, span->dt_ns[at], at ? span->t_ns[at - 1] : source->previous_ns);
    bool may_be_cut = start_ns < t_ns && start_ns < to_ns;

    if (may_be_cut && state->job->rule == TICKS_SHARED) {
        enter_time(scan, state, start_ns + 1);
        if (start_ns < state->start_ns || t_ns > state->end_ns)
            return share_next(scan, state, source, start_ns);
    }
    if (may_be_cut && state->job->rule == TICKS_HELD &&
        hold_next(scan, state, source, start_ns, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    if (t_ns > to_ns) {
        source->at = span->count;
        return PROGRESS_MADE;
    }
    enter_time(scan, state, t_ns);

    size_t end = span_first_after(span, at, state->end_ns);
    enum progress progress = add_run(scan, state, source, end, err);

    source->at = progress == PROGRESS_MADE ? end : at;
    return progress;
}

static int add_from_blocks(struct aggregation *scan, struct job_state *state, size_t index,
                           struct error *err)
{
    struct span *span = &scan->spans[scan->shares_spans ? index : 0];
    const struct aggregate_job *job = state->job;
    const struct job_input *first = state->inputs.items;
    bool tries_text =
        job->sums_suffice && job->rule != TICKS_HELD && state->inputs.count == 1 && first->stored;

    if ((tries_text || !scan->span_is_read[index]) &&
        span_walk_to(scan->store, &scan->walk, scan->chapter.spans[index].id, first->slot,
                     scan->span_is_read[index] ? NULL : span, err) < 0)
        return -1;
    scan->span_is_read[index] = true;

    struct source source = {.span = span,
                            .previous_ns = scan->previous_ns[index],
                            .at = span_first_after(span, 0, scan->after_ns)};

    if (tries_text)
        source.text = span_walk_plain_text(&scan->walk, span, first->part_count, &source.width);
    for (enum progress progress = source.text ? PROGRESS_MADE : PROGRESS_NEEDS_COLUMNS;
         source.at < span->count;) {
        if (progress == PROGRESS_NEEDS_COLUMNS) {
            source.text = NULL;
            if (job_inputs_read(scan->store, &scan->walk, &state->inputs, &scan->chapter, index,
                                span, &scan->reading, err) < 0)
                return -1;
        }
        progress = add_next(scan, state, &source, err);
        if (progress == PROGRESS_FAILED)
            return -1;
    }
    return 0;
}

/* Shares out the span's first tick, and takes it out of the digests. False if they lack it. */
static bool share_head(struct aggregation *scan, struct job_state *state, size_t index)
{
    struct cut_tick tick = {.t_ns = scan->chapter.spans[index].first_ns};

    for (size_t i = 0; i < state->inputs.count; i++)
        if (!scan->digests[i][index].has_head)
            return false;
    tick.dt_ns = scan->digests[0][index].head_dt_ns;
    tick.start_ns = tick_start(tick.t_ns, tick.dt_ns, scan->previous_ns[index]);
    if (tick.start_ns >= buckets_start(scan->buckets, scan->bucket_of_span[index]))
        return true;
    for (size_t i = 0; i < state->inputs.count; i++) {
        struct digest_entry *entry = &scan->digests[i][index];

        scan->samples[i] = entry->head;
        summary_remove_sample(&entry->summary, entry->head, tick.dt_ns,
                              state->inputs.items[i].kind);
    }
    share_tick(scan, state, &tick);
    return true;
}

/* Returns false where the digests will not do. */
static bool add_from_digests(struct aggregation *scan, struct job_state *state, size_t index)
{
    size_t bucket = scan->bucket_of_span[index];
    int64_t previous_ns = scan->previous_ns[index];

    if (bucket == NO_BUCKET)
        return false;
    if (state->job->rule == TICKS_SHARED && previous_ns < buckets_start(scan->buckets, bucket) &&
        !share_head(scan, state, index))
        return false;
    /* The first tick may pass through an empty bucket. */
    if (state->job->rule == TICKS_HELD && bucket > 0 &&
        previous_ns <= buckets_start(scan->buckets, bucket - 1))
        return false;
    enter_bucket(scan, state, bucket);
    for (size_t i = 0; i < state->inputs.count; i++)
        summary_merge(&state->summaries[i], &scan->digests[i][index].summary);
    return true;
}

static int add_chapter(struct aggregation *scan, struct job_state *state, struct error *err)
{
    const struct chapter *chapter = &scan->chapter;
    int64_t to_ns = scan->buckets->to_ns;
    span_set digested = 0;

    if (scan->any_span_in_a_bucket && !state->job->visit &&
        job_inputs_read_digests(scan->store, &state->inputs, chapter, scan->digests, &digested,
                                err) < 0)
        return -1;
    for (size_t i = 0; i < chapter->count; i++) {
        /* A tick that ends after the range may still overlap it. */
        if (chapter->spans[i].first_ns > to_ns &&
            (state->job->rule == TICKS_WHOLE || scan->previous_ns[i] >= to_ns))
            break;
        if (chapter->spans[i].last_ns > scan->after_ns &&
            !(digested >> i & 1 && add_from_digests(scan, state, i)) &&
            add_from_blocks(scan, state, i, err) < 0)
            return -1;
    }
    return 0;
}

static void place_spans(struct aggregation *scan)
{
    const struct buckets *buckets = scan->buckets;

    scan->any_span_in_a_bucket = false;
    for (size_t i = 0; i < scan->chapter.count; i++) {
        const struct span_entry *span = &scan->chapter.spans[i];
        size_t bucket = buckets_find(buckets, span->first_ns);
        bool inside =
            span->first_ns > scan->after_ns && span->last_ns <= buckets_end(buckets, bucket);

        scan->previous_ns[i + 1] = span->last_ns;
        scan->span_is_read[i] = false;
        scan->bucket_of_span[i] = inside ? bucket : NO_BUCKET;
        scan->any_span_in_a_bucket |= inside;
    }
}

static int scan_all(struct aggregation *scan, const struct capture *capture,
                    struct job_state *states, size_t count, struct error *err)
{
    struct chapter *chapter = &scan->chapter;
    int rc;

    scan->shares_spans = count > 1;
    scan->previous_ns[0] = span_end_before(scan->store, capture, scan->after_ns, err);
    if (scan->previous_ns[0] < 0)
        return -1;
    while ((rc = chapter_next(scan->store, capture->id, scan->after_ns, scan->buckets->to_ns,
                              chapter, err)) > 0) {
        place_spans(scan);
        for (size_t i = 0; i < count; i++)
            if (store_check_wanted(scan->store, err) < 0 || add_chapter(scan, &states[i], err) < 0)
                return -1;
        scan->after_ns = scan->previous_ns[0] = scan->previous_ns[chapter->count];
    }
    for (size_t i = 0; rc == 0 && i < count; i++)
        emit_bucket(&states[i]);
    return rc;
}

static struct aggregation *scan_new(struct store *store, const struct capture *capture,
                                    const struct buckets *buckets, size_t most_inputs)
{
    struct aggregation *scan = xmalloc(sizeof *scan);

    scan->store = store;
    scan->walk = (struct span_walk){0};
    scan->buckets = buckets;
    scan->after_ns = buckets->from_ns - buckets->closed;
    /* A chapter may still list spans that retention has dropped. */
    if (capture->info.kept_from_ns > 0 && capture->info.kept_from_ns > scan->after_ns)
        scan->after_ns = capture->info.kept_from_ns;
    scan->reading.columns = xrealloc(NULL, most_inputs, sizeof *scan->reading.columns);
    scan->digests = xrealloc(NULL, most_inputs, sizeof *scan->digests);
    scan->samples = xrealloc(NULL, most_inputs, sizeof *scan->samples);
    return scan;
}

int aggregate_run(struct store *store, const struct capture *capture, const struct buckets *buckets,
                  const struct aggregate_job *jobs, size_t job_count, struct error *err)
{
    size_t most_inputs = 1;
    int rc = 0;

    if (job_count == 0 || buckets->count == 0)
        return 0;
    if (store_begin_read(store, err) < 0)
        return -1;

    struct job_state *states = xcalloc(job_count, sizeof *states);

    for (size_t i = 0; i < job_count && (rc = store_check_wanted(store, err)) == 0; i++) {
        states[i] = (struct job_state){.job = &jobs[i], .bucket = NO_BUCKET};
        states[i].summaries = xcalloc(jobs[i].input_count, sizeof *states[i].summaries);
        job_inputs_init(&states[i].inputs, capture, &jobs[i]);
        most_inputs = jobs[i].input_count > most_inputs ? jobs[i].input_count : most_inputs;
    }

    struct aggregation *scan = scan_new(store, capture, buckets, most_inputs);

    if (rc == 0)
        rc = scan_all(scan, capture, states, job_count, err);
    span_walk_end(&scan->walk);
    store_end_read(store);
    for (size_t i = 0; i < job_count; i++) {
        job_inputs_free(&states[i].inputs);
        free(states[i].summaries);
    }
    free(states);
    free(scan->reading.columns);
    free(scan->digests);
    free(scan->samples);
    free(scan);
    return rc;
}
