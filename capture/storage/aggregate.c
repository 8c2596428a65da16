/*
 * Reduces samples to a summary for each time bucket.
 *
 * The scan goes chapter by chapter, and within one job by job, so each span's times are decoded
 * once and the blocks of neighbouring series are found in pages that were just read.
 */
#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

#define NO_BUCKET SIZE_MAX

struct job_state {
    const struct aggregate_job *job;
    struct job_inputs inputs;
    size_t bucket;             /* being filled, or NO_BUCKET */
    struct summary *summaries; /* of that bucket, one for each input */
};

struct aggregation {
    struct store *store;
    const struct buckets *buckets;
    int64_t after_ns, to_ns; /* ticks in (after_ns, to_ns] count */
    struct chapter chapter;
    size_t bucket_of_span[CHAPTER_MAX_SPANS]; /* NO_BUCKET unless one bucket holds it all */
    bool any_span_in_a_bucket;
    struct span_walk walk;
    bool shares_spans; /* among several jobs; one alone reuses spans[0], which stays in cache */
    bool span_is_read[CHAPTER_MAX_SPANS];
    struct span spans[CHAPTER_MAX_SPANS];
    /* Room for the job with the most inputs. */
    struct column *columns;
    struct digest_entry (*digests)[CHAPTER_MAX_SPANS];
};

struct buckets buckets_over(int64_t from_ns, int64_t to_ns, size_t count)
{
    struct buckets buckets = {
        .from_ns = from_ns, .to_ns = to_ns, .step_ns = 1, .count = 1, .closed = from_ns == 0};

    if (to_ns > from_ns) {
        buckets.step_ns = (to_ns - from_ns - 1) / (int64_t)count + 1;
        buckets.count = (size_t)((to_ns - from_ns - 1) / buckets.step_ns + 1);
    }
    return buckets;
}

static size_t bucket_at(const struct buckets *buckets, int64_t t_ns)
{
    return t_ns <= buckets->from_ns ? 0
                                    : (size_t)((t_ns - buckets->from_ns - 1) / buckets->step_ns);
}

static int64_t bucket_end(const struct aggregation *scan, size_t bucket)
{
    int64_t start_ns = scan->buckets->from_ns + (int64_t)bucket * scan->buckets->step_ns;

    return scan->to_ns - start_ns < scan->buckets->step_ns ? scan->to_ns
                                                           : start_ns + scan->buckets->step_ns;
}

static void enter_bucket(struct job_state *state, size_t bucket)
{
    static const struct summary empty;

    if (bucket == state->bucket)
        return;
    if (state->bucket != NO_BUCKET)
        state->job->emit(state->job->context, state->bucket, state->summaries);
    for (size_t i = 0; i < state->inputs.count; i++)
        state->summaries[i] = empty;
    state->bucket = bucket;
}

/* Enters the bucket of tick `begin`, and gives the end of its ticks; `begin` if none are left. */
static size_t enter_run(const struct aggregation *scan, struct job_state *state,
                        const struct span *span, size_t begin)
{
    if (begin == span->count || span->t_ns[begin] > scan->to_ns)
        return begin;

    size_t bucket = bucket_at(scan->buckets, span->t_ns[begin]);

    enter_bucket(state, bucket);
    return span_first_after(span, begin, bucket_end(scan, bucket));
}

/* Sums straight from the text that the walk stands on. Returns false, at *begin, if it cannot. */
static bool add_from_text(struct aggregation *scan, struct job_state *state,
                          const struct span *span, size_t *begin)
{
    size_t parts = state->inputs.items->selection->count, width = 0;
    const char *text = span_walk_plain_text(&scan->walk, span, parts, &width);
    int64_t sum;

    for (size_t end; text && (end = enter_run(scan, state, span, *begin)) > *begin; *begin = end) {
        if (!digit_sum(text, width, *begin, end, &sum))
            return false;
        summary_add_sum(state->summaries, span, sum, *begin, end);
    }
    return text != NULL;
}

static int add_from_blocks(struct aggregation *scan, struct job_state *state, size_t index,
                           struct error *err)
{
    struct span *span = &scan->spans[scan->shares_spans ? index : 0];
    const struct job_input *first = state->inputs.items;
    bool tries_text = state->job->sums_suffice && state->inputs.count == 1 && first->stored;

    if ((tries_text || !scan->span_is_read[index]) &&
        span_walk_to(scan->store, &scan->walk, scan->chapter.spans[index].id, first->slot,
                     scan->span_is_read[index] ? NULL : span, err) < 0)
        return -1;
    scan->span_is_read[index] = true;

    size_t begin = span_first_after(span, 0, scan->after_ns);

    if (tries_text && add_from_text(scan, state, span, &begin))
        return 0;
    if (job_inputs_read(scan->store, &scan->walk, &state->inputs, span, scan->columns, err) < 0)
        return -1;
    for (size_t end; (end = enter_run(scan, state, span, begin)) > begin; begin = end)
        for (size_t i = 0; i < state->inputs.count; i++)
            summary_add(&state->summaries[i], span, &scan->columns[i], begin, end,
                        state->inputs.items[i].kind);
    return 0;
}

/* Returns false where the digests will not do. */
static bool add_from_digests(struct aggregation *scan, struct job_state *state, size_t index)
{
    size_t count = state->inputs.count;

    if (scan->bucket_of_span[index] == NO_BUCKET)
        return false;
    for (size_t i = 0; count > 1 && i < count; i++)
        if (!scan->digests[i][index].whole)
            return false;
    enter_bucket(state, scan->bucket_of_span[index]);
    for (size_t i = 0; i < count; i++)
        summary_merge(&state->summaries[i], &scan->digests[i][index].summary);
    return true;
}

static int add_chapter(struct aggregation *scan, struct job_state *state, struct error *err)
{
    const struct chapter *chapter = &scan->chapter;
    int digested = scan->any_span_in_a_bucket;

    for (size_t i = 0; digested > 0 && i < state->inputs.count; i++)
        digested = job_input_read_digest(scan->store, &state->inputs.items[i], chapter,
                                         scan->digests[i], err);
    if (digested < 0)
        return -1;
    for (size_t i = 0; i < chapter->count && chapter->spans[i].first_ns <= scan->to_ns; i++) {
        if (chapter->spans[i].last_ns <= scan->after_ns)
            continue;
        if (!(digested && add_from_digests(scan, state, i)) &&
            add_from_blocks(scan, state, i, err) < 0)
            return -1;
    }
    return 0;
}

static void place_spans(struct aggregation *scan)
{
    scan->any_span_in_a_bucket = false;
    for (size_t i = 0; i < scan->chapter.count; i++) {
        const struct span_entry *span = &scan->chapter.spans[i];

        scan->span_is_read[i] = false;
        scan->bucket_of_span[i] = NO_BUCKET;
        if (span->first_ns <= scan->after_ns || span->last_ns > scan->to_ns)
            continue;

        size_t bucket = bucket_at(scan->buckets, span->first_ns);

        if (span->last_ns <= bucket_end(scan, bucket)) {
            scan->bucket_of_span[i] = bucket;
            scan->any_span_in_a_bucket = true;
        }
    }
}

static int scan_all(struct aggregation *scan, int64_t capture, struct job_state *states,
                    size_t count, struct error *err)
{
    struct chapter *chapter = &scan->chapter;
    int rc;

    scan->shares_spans = count > 1;
    while ((rc = chapter_next(scan->store, capture, scan->after_ns, scan->to_ns, chapter, err)) >
           0) {
        place_spans(scan);
        for (size_t i = 0; i < count; i++)
            if (add_chapter(scan, &states[i], err) < 0)
                return -1;
        scan->after_ns = chapter->spans[chapter->count - 1].last_ns;
    }
    for (size_t i = 0; rc == 0 && i < count; i++)
        enter_bucket(&states[i], NO_BUCKET);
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
    scan->to_ns = buckets->to_ns;
    if (buckets->count == 0)
        scan->to_ns = scan->after_ns;
    else if (bucket_at(buckets, scan->to_ns) >= buckets->count)
        scan->to_ns = bucket_end(scan, buckets->count - 1);
    scan->columns = xrealloc(NULL, most_inputs, sizeof *scan->columns);
    scan->digests = xrealloc(NULL, most_inputs, sizeof *scan->digests);
    return scan;
}

int aggregate_run(struct store *store, const struct capture *capture, const struct buckets *buckets,
                  const struct aggregate_job *jobs, size_t job_count, struct error *err)
{
    size_t most_inputs = 1;

    if (job_count == 0)
        return 0;
    if (store_begin_read(store, err) < 0)
        return -1;

    struct job_state *states = xcalloc(job_count, sizeof *states);

    for (size_t i = 0; i < job_count; i++) {
        states[i] = (struct job_state){.job = &jobs[i], .bucket = NO_BUCKET};
        states[i].summaries = xcalloc(jobs[i].input_count, sizeof *states[i].summaries);
        job_inputs_init(&states[i].inputs, capture, &jobs[i]);
        most_inputs = jobs[i].input_count > most_inputs ? jobs[i].input_count : most_inputs;
    }

    struct aggregation *scan = scan_new(store, capture, buckets, most_inputs);
    int rc = scan_all(scan, capture->id, states, job_count, err);

    span_walk_end(&scan->walk);
    store_end_read(store);
    for (size_t i = 0; i < job_count; i++) {
        job_inputs_free(&states[i].inputs);
        free(states[i].summaries);
    }
    free(states);
    free(scan->columns);
    free(scan->digests);
    free(scan);
    return rc;
}
