/* A name's captures on the wall clock, with each moment given to one of them. */
#include <inttypes.h>
#include <string.h>

#include "capture/select/internal.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "schema/schema.h"

static int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

/* The first piece that ends after t_ns, or the count. */
static size_t first_after(const struct timeline *timeline, int64_t t_ns)
{
    size_t low = 0, high = timeline->piece_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (timeline->pieces[middle].to_ns <= t_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds the parts of a stretch that no piece has yet. */
static void claim(struct timeline *timeline, struct timeline_piece stretch)
{
    struct timeline_piece piece = stretch;

    for (size_t at = first_after(timeline, piece.from_ns); piece.from_ns < stretch.to_ns; at++) {
        const struct timeline_piece *next =
            at < timeline->piece_count ? &timeline->pieces[at] : NULL;

        piece.to_ns = next ? earlier(next->from_ns, stretch.to_ns) : stretch.to_ns;
        if (piece.from_ns < piece.to_ns) {
            *ARRAY_PUSH(timeline->pieces, timeline->piece_count) = piece;
            memmove(&timeline->pieces[at + 1], &timeline->pieces[at],
                    (timeline->piece_count - 1 - at) * sizeof piece);
            timeline->pieces[at] = piece;
        }
        piece.from_ns = timeline->pieces[at].to_ns;
        piece.is_cut = true;
    }
}

void timeline_cut(struct timeline *timeline, const bool *left_out)
{
    free(timeline->pieces);
    timeline->pieces = NULL;
    timeline->piece_count = 0;
    for (size_t i = 0; i < timeline->stretch_count; i++)
        if (!left_out || !left_out[timeline->stretches[i].member])
            claim(timeline, timeline->stretches[i]);
}

static int add_stretches(struct store *store, struct timeline *timeline, size_t member,
                         struct error *err)
{
    const struct capture *capture = timeline->captures[member];
    const struct capture_info *info = &capture->info;
    struct tick_extent first = {.to_ns = -1};

    if (info->scope_kind == CAPTURE_SCOPE_UNKNOWN &&
        capture_tick_after(store, capture, -1, &first, err) < 0)
        return -1;
    for (size_t i = 0; i <= info->anchor_count; i++) {
        struct stretch stretch = capture_stretch(info, capture->duration_ns, i);
        int64_t offset_ns = info->started_ns + stretch.shift_ns;
        /* An import may have a tick at 0, which needs a moment to end. */
        struct timeline_piece piece = {.member = member,
                                       .offset_ns = offset_ns,
                                       .from_ns = offset_ns + stretch.from_ns -
                                                  (i == 0 && first.to_ns == 0),
                                       .to_ns = offset_ns + stretch.to_ns};

        if (piece.to_ns > TIMELINE_MAX_NS)
            return error_set(err, ERROR_LIMIT,
                             "capture %" PRId64 " ends after 2115, which no timeline can",
                             capture->id);
        if (piece.from_ns < piece.to_ns)
            *ARRAY_PUSH(timeline->stretches, timeline->stretch_count) = piece;
    }
    return 0;
}

/*
 * The capture that began first keeps its time, so a passing recording never displaces a service's.
 * Within one, the later stretch does: its clock is the corrected one.
 */
static int by_claim(const void *left, const void *right, void *context)
{
    const struct timeline_piece *a = left, *b = right;
    struct capture *const *captures = context;
    const struct capture *x = captures[a->member], *y = captures[b->member];
    int64_t x_ns = x->info.started_ns + capture_shift_at(&x->info, x->duration_ns);
    int64_t y_ns = y->info.started_ns + capture_shift_at(&y->info, y->duration_ns);

    if (x == y)
        return a->to_ns - a->offset_ns > b->to_ns - b->offset_ns ? -1 : a != b;
    return x_ns < y_ns || (x_ns == y_ns && x->id < y->id) ? -1 : 1;
}

static void describe_whole(struct timeline *timeline)
{
    struct capture *whole = timeline->whole;
    const struct capture *newest = timeline->captures[timeline->count - 1];
    int64_t start_ns = earlier(newest->info.started_ns, TIMELINE_MAX_NS);
    size_t count = timeline->piece_count;

    whole->info.kept_from_ns = count ? timeline->pieces[0].from_ns : start_ns;
    whole->duration_ns = count ? timeline->pieces[count - 1].to_ns : start_ns;
    whole->state = CAPTURE_COMPLETE;
    for (size_t i = 0; i < timeline->count; i++)
        if (timeline->captures[i]->state == CAPTURE_RECORDING)
            whole->state = CAPTURE_RECORDING;
}

/* An id or `latest` stands for its name. */
static int find_members(struct store *store, const char *reference, struct capture *whole,
                        struct capture_ids *runs, struct error *err)
{
    if (!capture_is_one(reference)) {
        whole->info.name = arena_strdup(&whole->arena, reference);
        return capture_resolve_all(store, reference, runs, err);
    }

    int64_t id = capture_resolve(store, reference, err);
    struct capture *one = id < 0 ? NULL : capture_load_header(store, id, err);

    if (!one)
        return -1;
    whole->info.name = arena_strdup(&whole->arena, one->info.name);
    capture_free(one);
    return capture_list(store, whole->info.name, &runs->ids, &runs->count, err);
}

struct timeline *timeline_open(struct store *store, const char *reference, struct error *err)
{
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    struct capture_ids runs = {0};

    timeline->whole = xcalloc(1, sizeof *timeline->whole);

    int rc = find_members(store, reference, timeline->whole, &runs, err);

    timeline->captures = xcalloc(runs.count + 1, sizeof(struct capture *));
    for (size_t i = 0; rc == 0 && i < runs.count; i++, timeline->count++) {
        timeline->captures[i] = capture_load_header(store, runs.ids[i], err);
        rc = timeline->captures[i] ? add_stretches(store, timeline, i, err) : -1;
    }
    free(runs.ids);
    if (rc < 0) {
        timeline_free(timeline);
        return NULL;
    }
    if (timeline->stretch_count)
        qsort_r(timeline->stretches, timeline->stretch_count, sizeof *timeline->stretches, by_claim,
                timeline->captures);
    timeline_cut(timeline, NULL);
    describe_whole(timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    for (size_t i = 0; i < timeline->count; i++)
        capture_free(timeline->captures[i]);
    capture_free(timeline->whole);
    free(timeline->captures);
    free(timeline->stretches);
    free(timeline->pieces);
    free(timeline);
}

int timeline_snap(struct store *store, struct timeline *timeline, struct error *err)
{
    for (size_t i = 0; i < timeline->piece_count; i++) {
        struct timeline_piece *piece = &timeline->pieces[i];
        int64_t from_ns = piece->from_ns - piece->offset_ns;
        struct tick_extent tick = {from_ns, from_ns};

        if (piece->is_cut &&
            capture_tick_after(store, timeline->captures[piece->member], from_ns, &tick, err) < 0)
            return -1;
        if (tick.from_ns < from_ns)
            piece->from_ns = earlier(tick.to_ns + piece->offset_ns, piece->to_ns);
    }
    return 0;
}

int64_t timeline_overlap(const struct timeline_piece *piece, int64_t from_ns, int64_t to_ns)
{
    return later(earlier(piece->to_ns, to_ns) - later(piece->from_ns, from_ns), 0);
}

int64_t timeline_covered(const struct timeline *timeline, int64_t from_ns, int64_t to_ns)
{
    int64_t covered_ns = 0;

    for (size_t i = first_after(timeline, from_ns);
         i < timeline->piece_count && timeline->pieces[i].from_ns < to_ns; i++)
        covered_ns += timeline_overlap(&timeline->pieces[i], from_ns, to_ns);
    return covered_ns;
}

struct buckets timeline_piece_range(const struct timeline_piece *piece, const struct buckets *wall)
{
    int64_t from_ns = later(piece->from_ns, wall->from_ns);
    int64_t to_ns = earlier(piece->to_ns, wall->to_ns);

    if (from_ns >= to_ns)
        return (struct buckets){0};
    return (struct buckets){.from_ns = from_ns - piece->offset_ns,
                            .to_ns = to_ns - piece->offset_ns,
                            .step_ns = to_ns - from_ns,
                            .count = 1};
}

static int by_time(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;

    return a->t_ns != b->t_ns ? (a->t_ns > b->t_ns) - (a->t_ns < b->t_ns)
                              : (a->id > b->id) - (a->id < b->id);
}

int timeline_read_marks(struct store *store, const struct timeline *timeline, struct mark **marks,
                        size_t *count, struct error *err)
{
    int rc = 0;

    *marks = NULL;
    *count = 0;
    for (size_t i = 0; rc == 0 && i < timeline->count; i++) {
        const struct capture *capture = timeline->captures[i];
        struct mark *own;
        size_t own_count;

        rc = capture_read_marks(store, capture->id, &own, &own_count, err);
        for (size_t k = 0; k < own_count; k++)
            if (own[k].t_ns >= capture->info.kept_from_ns)
                *ARRAY_PUSH(*marks, *count) = (struct mark){
                    .id = own[k].id,
                    .t_ns = earlier(capture_unix_ns(&capture->info, own[k].t_ns), TIMELINE_MAX_NS),
                    .text = xstrdup(own[k].text)};
        marks_free(own, own_count);
    }
    if (*count)
        qsort(*marks, *count, sizeof **marks, by_time);
    return rc;
}

bool *timeline_members(const struct timeline *timeline, int64_t from_ns, int64_t to_ns)
{
    bool *shown = xcalloc(timeline->count, sizeof *shown);

    for (size_t i = 0; i < timeline->piece_count; i++)
        shown[timeline->pieces[i].member] |=
            timeline_overlap(&timeline->pieces[i], from_ns, to_ns) > 0;
    return shown;
}

static void note_members(const struct timeline *timeline, const bool *shown, json_t *notes)
{
    const struct capture *first = NULL;

    for (size_t i = 0; i < timeline->count; i++) {
        const struct capture *capture = timeline->captures[i];

        if (shown[i] && !first)
            first = capture;
        if (!shown[i] || (text_equal(first->info.scope, capture->info.scope) &&
                          text_equal(first->info.host, capture->info.host)))
            continue;
        notes_add(notes,
                  "captures %" PRId64 " and %" PRId64
                  " differ in host or scope, so their figures may not be comparable",
                  first->id, capture->id);
        return;
    }
}

void timeline_note(const struct timeline *timeline, const struct time_range *range, json_t *notes)
{
    const struct capture *whole = timeline->whole;
    int64_t from_ns = later(range->from_ns, whole->info.kept_from_ns);
    int64_t to_ns = earlier(range->to_ns, whole->duration_ns);
    int64_t covered_ns = timeline_covered(timeline, from_ns, to_ns);
    bool *shown = timeline_members(timeline, from_ns, to_ns);
    char first[TIMESTAMP_TEXT_MAX], second[TIMESTAMP_TEXT_MAX];

    if (covered_ns == 0) {
        notes_add(notes, "the range has no samples; the timeline runs from %s to %s",
                  wall_clock_format(first, whole, whole->info.kept_from_ns),
                  wall_clock_format(second, whole, whole->duration_ns));
    } else if (covered_ns < to_ns - from_ns) {
        duration_format(first, to_ns - from_ns - covered_ns);
        notes_add(notes, "the timeline has gaps: %s of the range was not recorded", first);
    }
    for (size_t i = 0; i < timeline->stretch_count; i++) {
        const struct timeline_piece *stretch = &timeline->stretches[i];
        int64_t begin_ns = later(stretch->from_ns, from_ns),
                end_ns = earlier(stretch->to_ns, to_ns);

        for (size_t k = first_after(timeline, begin_ns);
             k < timeline->piece_count && timeline->pieces[k].from_ns < end_ns; k++) {
            const struct timeline_piece *owner = &timeline->pieces[k];

            if (begin_ns >= end_ns ||
                (owner->member == stretch->member && owner->offset_ns == stretch->offset_ns))
                continue;
            notes_add(notes,
                      owner->member == stretch->member
                          ? "the clock was set back; of a time that it showed twice, only "
                            "the later is counted"
                          : "captures overlap; there only the one that began first is counted");
            break;
        }
    }
    note_members(timeline, shown, notes);
    free(shown);
}
