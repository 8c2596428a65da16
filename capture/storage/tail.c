/* The growing end of a capture: cuts ticks into spans and chapters, and stores them. */
#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"

/* A span that would be shorter runs on past its end: the rows would outweigh the samples. */
#define SPAN_MIN_TICKS 64
/* So many holes end a span however short it is. A capture with more is full of them. */
#define FEW_HOLES 16
/* Fewer series than this are quick to add up, and a combined block would cost much space. */
#define COMBINED_MIN_PARTS 4
/* More would slow the readers of a live capture, and fewer would have ticks rewritten more often.
 */
#define MAX_OPEN_SPANS 8

struct track {
    enum series_kind kind;
    bool average;
    struct column column;
    struct buffer digest;
    /* A counter's series form a list; the fields after `next` are used in its first only. */
    struct track *next;
    struct track *last;
    size_t parts;
    struct buffer combined_digest;
};

struct open_span {
    int64_t id;
    size_t begin;
};

struct tail {
    struct store *store;
    int64_t capture, interval_ns, longest_ns;
    struct track **tracks;
    size_t track_count;
    struct span span;
    size_t stored; /* ticks of `span` that are in open spans */
    struct open_span open[MAX_OPEN_SPANS];
    size_t open_count;
    size_t holes; /* met inside a span */
    struct chapter chapter;
    struct combiner combiner;
    struct column combined;
};

struct tail *tail_new(struct store *store, int64_t capture, int64_t interval_ns, int64_t longest_ns)
{
    struct tail *tail = xcalloc(1, sizeof *tail);

    tail->store = store;
    tail->capture = capture;
    tail->interval_ns = interval_ns;
    tail->longest_ns = longest_ns;
    return tail;
}

void tail_free(struct tail *tail)
{
    if (!tail)
        return;
    for (size_t slot = 0; slot < tail->track_count; slot++) {
        buffer_free(&tail->tracks[slot]->digest);
        buffer_free(&tail->tracks[slot]->combined_digest);
        free(tail->tracks[slot]);
    }
    free(tail->tracks);
    free(tail);
}

int64_t tail_interval(const struct tail *tail)
{
    return tail->interval_ns;
}

static int close_chapter(struct tail *tail, struct error *err)
{
    struct chapter *chapter = &tail->chapter;

    if (chapter->count == 0)
        return 0;
    if (chapter_insert(tail->store, tail->capture, chapter, err) < 0)
        return -1;
    /* Two passes, so that rows go in by rising key and fill their pages. */
    for (size_t slot = 0; slot < tail->track_count; slot++) {
        struct track *track = tail->tracks[slot];

        if (digest_insert(tail->store, chapter, slot, 1, &track->digest, err) < 0)
            return -1;
        buffer_truncate(&track->digest, 0);
    }
    for (size_t slot = 0; slot < tail->track_count; slot++) {
        struct track *track = tail->tracks[slot];

        if (track->parts > 1 && digest_insert(tail->store, chapter, SLOT_COMBINED + slot,
                                              track->parts, &track->combined_digest, err) < 0)
            return -1;
        buffer_truncate(&track->combined_digest, 0);
    }
    chapter->count = 0;
    return 0;
}

int tail_add_series(struct tail *tail, const struct series *series, size_t first_slot,
                    struct error *err)
{
    /* All the spans of a chapter have the same series. */
    if (close_chapter(tail, err) < 0)
        return -1;

    struct track *track = xcalloc(1, sizeof *track);

    track->kind = series->kind;
    track->average = series->average_cores;
    column_reset(&track->column, tail->span.count);
    *ARRAY_PUSH(tail->tracks, tail->track_count) = track;

    struct track *first = tail->tracks[first_slot];

    if (first->last)
        first->last->next = track;
    first->last = track;
    first->parts++;
    return 0;
}

/* Spans end where long buckets do, so a tick that is off the beat lies across a bucket's edge. */
static void keep_head(const struct tail *tail, const struct column *column,
                      struct digest_entry *entry)
{
    const struct span *span = &tail->span;

    entry->has_head =
        tail->interval_ns > 0 && (span->t_ns[0] - span->dt_ns[0]) % tail->interval_ns != 0;
    if (entry->has_head) {
        entry->head = column_sample(column, 0);
        entry->head_dt_ns = span->dt_ns[0];
    }
}

static int write_combined(struct tail *tail, size_t slot, struct error *err)
{
    struct track *first = tail->tracks[slot];
    struct digest_entry entry = {0};

    combiner_start(&tail->combiner, tail->span.count);
    for (const struct track *part = first; part; part = part->next)
        combiner_add(&tail->combiner, &part->column);
    entry.whole = combiner_finish(&tail->combiner, first->average, &tail->combined);
    summary_add(&entry.summary, &tail->span, &tail->combined, 0, tail->span.count, first->kind);
    for (size_t i = 0; i < tail->span.count; i++)
        entry.absent +=
            (int64_t)(first->parts - tail->combiner.plain_parts - tail->combiner.present[i]);
    keep_head(tail, &tail->combined, &entry);
    pack_digest_entry(&first->combined_digest, &entry);
    if (first->parts < COMBINED_MIN_PARTS)
        return 0;
    return block_insert(tail->store, slot_key(tail->span.id, SLOT_COMBINED + slot), &tail->combined,
                        0, &entry, first->parts, err);
}

/* Stores the ticks from `begin` on as one span, in place of the open spans that held any. */
static int write_span(struct tail *tail, size_t begin, bool sealed, struct error *err)
{
    struct span *span = &tail->span;

    while (tail->open_count > 0 && tail->open[tail->open_count - 1].begin >= begin)
        if (span_delete(tail->store, tail->open[--tail->open_count].id, err) < 0)
            return -1;
    span->id = span_insert(tail->store, tail->capture, span, begin, sealed, err);
    if (span->id < 0)
        return -1;
    for (size_t slot = 0; slot < tail->track_count; slot++) {
        struct track *track = tail->tracks[slot];
        struct digest_entry entry = {0};

        summary_add(&entry.summary, span, &track->column, begin, span->count, track->kind);
        entry.whole = entry.summary.n == entry.summary.ticks;
        if (block_insert(tail->store, slot_key(span->id, slot), &track->column, begin, &entry, 1,
                         err) < 0)
            return -1;
        if (sealed) {
            keep_head(tail, &track->column, &entry);
            pack_digest_entry(&track->digest, &entry);
        }
    }
    return 0;
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

    return (left > right) - (left < right);
}

/* The median time between ticks; rounded to two digits if they are uneven, to undo the jitter. */
static int64_t usual_interval(const struct span *span)
{
    int64_t gaps[SPAN_MAX_TICKS], unit = 1;
    size_t count = span->count - 1;

    if (count == 0)
        return span->dt_ns[0];
    for (size_t i = 0; i < count; i++)
        gaps[i] = span->t_ns[i + 1] - span->t_ns[i];
    qsort(gaps, count, sizeof *gaps, compare_times);

    int64_t median = gaps[count / 2];

    if (gaps[count / 4] == gaps[count - 1 - count / 4])
        return median;
    while (median / unit >= 100)
        unit *= 10;
    return (median + unit / 2) / unit * unit;
}

static int seal(struct tail *tail, struct error *err)
{
    if (tail->interval_ns == 0)
        tail->interval_ns = usual_interval(&tail->span);
    if (write_span(tail, 0, true, err) < 0)
        return -1;
    for (size_t slot = 0; slot < tail->track_count; slot++)
        if (tail->tracks[slot]->parts > 1 && write_combined(tail, slot, err) < 0)
            return -1;
    tail->chapter.spans[tail->chapter.count++] = span_entry_of(&tail->span);
    for (size_t slot = 0; slot < tail->track_count; slot++)
        column_reset(&tail->tracks[slot]->column, 0);
    tail->span.count = tail->stored = 0;
    return tail->chapter.count == CHAPTER_MAX_SPANS ? close_chapter(tail, err) : 0;
}

static bool span_ends_before(const struct tail *tail, int64_t t_ns)
{
    const struct span *span = &tail->span;

    if (span->count == 0 || span->count == SPAN_MAX_TICKS)
        return span->count > 0;
    /* No span may end at 0 here: a kept_from_ns of 0 says that nothing was dropped. */
    if (tail->longest_ns > 0 && t_ns - span->t_ns[0] >= tail->longest_ns &&
        span->t_ns[span->count - 1] > 0)
        return true;
    if (tail->interval_ns == 0 || span->count < SPAN_MIN_TICKS)
        return false;
    return (t_ns - 1) / tail->interval_ns / SPAN_INTERVALS !=
           (span->t_ns[span->count - 1] - 1) / tail->interval_ns / SPAN_INTERVALS;
}

/* A span's range then has no hole, and a plain rate over a row of `summaries` is right. */
static bool span_ends_at_hole(struct tail *tail, int64_t t_ns, int64_t dt_ns)
{
    const struct span *span = &tail->span;

    /* The first span is left whole if the interval is to be worked out from it. */
    if (span->count == 0 || tail->interval_ns == 0 ||
        t_ns - dt_ns - span->t_ns[span->count - 1] <= tail->interval_ns / 2)
        return false;
    return tail->holes++ < FEW_HOLES || span->count >= SPAN_MIN_TICKS;
}

int tail_append(struct tail *tail, int64_t t_ns, int64_t dt_ns, const struct sample *samples,
                size_t count, struct error *err)
{
    const struct sample missing = sample_null();

    if ((span_ends_before(tail, t_ns) || span_ends_at_hole(tail, t_ns, dt_ns)) &&
        seal(tail, err) < 0)
        return -1;
    tail->span.t_ns[tail->span.count] = t_ns;
    tail->span.dt_ns[tail->span.count++] = dt_ns;
    for (size_t slot = 0; slot < tail->track_count; slot++)
        column_push(&tail->tracks[slot]->column, slot < count ? &samples[slot] : &missing);
    return 0;
}

/*
 * Where the next open span begins. Once there is no room for another, new ticks take in the last
 * one, and those before it that are not twice their length. So a commit rewrites little, and a
 * reader finds few rows, however often commits come.
 */
static size_t next_open_begin(const struct tail *tail)
{
    if (tail->open_count < MAX_OPEN_SPANS)
        return tail->stored;

    const struct open_span *first = &tail->open[MAX_OPEN_SPANS - 1];

    while (first > tail->open &&
           first->begin - first[-1].begin < 2 * (tail->span.count - first->begin))
        first--;
    return first->begin;
}

int tail_flush(struct tail *tail, struct error *err)
{
    size_t begin = next_open_begin(tail), end = tail->span.count;

    if (tail->stored == end)
        return 0;
    if (write_span(tail, begin, false, err) < 0)
        return -1;
    tail->open[tail->open_count++] = (struct open_span){.id = tail->span.id, .begin = begin};
    tail->stored = end;
    return 0;
}

int tail_finish(struct tail *tail, struct error *err)
{
    if (tail->span.count > 0 && seal(tail, err) < 0)
        return -1;
    return close_chapter(tail, err);
}
