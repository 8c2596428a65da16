/* How a range lies against its capture and the ticks in it, and what a reader must be told. */
#include <inttypes.h>

#include "capture/select/internal.h"
#include "common/json/json.h"
#include "schema/schema.h"

#define MOST_CAPTURES_NAMED 5
/* A range is as good as on the ticks if its ends are off by no more than this part of it. */
#define FIT_TOLERANCE 100

/* Says when the capture ran, and which others have samples from from_ns to to_ns of its time. */
static int describe_extent(struct store *store, const struct capture *capture, int64_t from_ns,
                           int64_t to_ns, struct buffer *out, struct error *err)
{
    char time[TIMESTAMP_TEXT_MAX];
    int named = 0, rc;

    buffer_printf(out, "capture %" PRId64 ", which has samples from %s", capture->id,
                  wall_clock_format(time, capture, capture->info.kept_from_ns));
    buffer_printf(out, " to %s (", wall_clock_format(time, capture, capture->duration_ns));
    buffer_add_seconds(out, capture->info.kept_from_ns);
    buffer_add_text(out, " to ");
    buffer_add_seconds(out, capture->duration_ns);
    buffer_add_text(out, " s); ");

    sqlite3_stmt *select = store_query(
        store, err,
        "SELECT DISTINCT id, name FROM anchors CROSS JOIN captures ON id = capture WHERE id != ?1"
        " AND until_ns >= kept_from_ns AND offset_ns - ?2 + max(after_ns, kept_from_ns) <= ?3"
        " AND offset_ns - ?2 + until_ns >= ?4 ORDER BY id DESC LIMIT ?5 + 1",
        "lllli", capture->id, capture->info.started_ns,
        to_ns + capture_shift_at(&capture->info, to_ns),
        from_ns + capture_shift_at(&capture->info, from_ns), MOST_CAPTURES_NAMED);

    while ((rc = store_step(store, select, err)) > 0) {
        buffer_add_text(out, named == 0 ? "that time is in " : ", ");
        if (named++ < MOST_CAPTURES_NAMED)
            buffer_printf(out, "capture %lld (%.100s)", sqlite3_column_int64(select, 0),
                          column_text(select, 1));
        else
            buffer_add_text(out, "and more");
    }
    if (named == 0)
        buffer_add_text(out, "no other capture has that time");
    return rc;
}

static int note_excess(struct store *store, const struct capture *capture, const char *how,
                       int64_t from_ns, int64_t to_ns, json_t *notes, struct error *err)
{
    struct buffer text = {0};
    int rc = describe_extent(store, capture, from_ns, to_ns, &text, err);

    notes_add(notes, "the range %s %s", how, buffer_text(&text));
    buffer_free(&text);
    return rc;
}

int range_select(struct store *store, const struct capture *capture, const struct params *params,
                 struct time_range *range, json_t *notes, struct error *err)
{
    int64_t first_ns = capture->info.kept_from_ns, last_ns = capture->duration_ns;
    bool ended = capture->state != CAPTURE_RECORDING;

    if (range_parse(store, capture, params, range, err) < 0)
        return -1;

    int64_t from_ns = range->has_from ? range->from_ns : range->to_ns;
    int64_t to_ns = range->has_to ? range->to_ns : range->from_ns;

    /* One who polls asks from the last tick on, and a recording may yet reach any later time. */
    if ((ended && range->from_ns > last_ns) ||
        (range->has_to && to_ns <= first_ns && (first_ns > 0 || from_ns < 0))) {
        struct buffer text = {0};

        if (describe_extent(store, capture, from_ns, to_ns, &text, err) == 0)
            error_format(err, ERROR_NOT_FOUND, "the range misses %s", text.data);
        buffer_free(&text);
        return -1;
    }
    if (range->has_from && from_ns < first_ns &&
        note_excess(store, capture, "begins before", from_ns, first_ns - 1, notes, err) < 0)
        return -1;
    if (range->has_from && from_ns >= last_ns && last_ns > 0)
        return note_excess(store, capture, "lies after the last tick of", from_ns, to_ns, notes,
                           err);
    /* A recording is a little longer or shorter than was asked for. */
    if (ended && range->has_to && to_ns - last_ns > capture->info.interval_ns)
        return note_excess(store, capture, "ends after", last_ns + 1, to_ns, notes, err);
    return 0;
}

static int64_t kept_part(const struct capture *capture, int64_t *from_ns, int64_t *to_ns)
{
    *from_ns = *from_ns > capture->info.kept_from_ns ? *from_ns : capture->info.kept_from_ns;
    *to_ns = *to_ns < capture->duration_ns ? *to_ns : capture->duration_ns;
    return *to_ns > *from_ns ? *to_ns - *from_ns : 0;
}

double range_ticked_share(const struct capture *capture, int64_t from_ns, int64_t to_ns,
                          int64_t ticked_ns)
{
    int64_t length_ns = kept_part(capture, &from_ns, &to_ns), hole_ns = length_ns - ticked_ns;

    /* Times that jitter around a fixed dt leave slivers. */
    if (hole_ns <= capture->info.interval_ns / 10 && hole_ns <= length_ns / FIT_TOLERANCE)
        return 1;
    return (double)ticked_ns / (double)length_ns;
}

static void note_cut(struct range_fit *fit, struct tick_extent tick)
{
    if (tick.to_ns - tick.from_ns > fit->cut_tick_ns)
        fit->cut_tick_ns = tick.to_ns - tick.from_ns;
}

int range_fit(struct store *store, const struct capture *capture, const struct time_range *range,
              struct range_fit *fit, struct error *err)
{
    int64_t from_ns = range->from_ns, to_ns = range->to_ns;
    struct tick_extent first = {from_ns, from_ns}, beyond = {to_ns, to_ns};

    *fit = (struct range_fit){.length_ns = kept_part(capture, &from_ns, &to_ns)};
    if (fit->length_ns == 0 || !(range->has_from || range->has_to))
        return 0;
    if (capture_tick_after(store, capture, from_ns, &first, err) < 0 ||
        capture_tick_after(store, capture, to_ns, &beyond, err) < 0)
        return -1;
    fit->in_hole = first.from_ns >= to_ns && first.to_ns > to_ns;
    if (first.from_ns < from_ns && first.to_ns > from_ns && first.to_ns <= to_ns) {
        fit->foreign_ns = from_ns - first.from_ns;
        note_cut(fit, first);
    }
    if (beyond.from_ns < to_ns) {
        fit->uncounted_ns = to_ns - (beyond.from_ns > from_ns ? beyond.from_ns : from_ns);
        note_cut(fit, beyond);
    }
    if (fit->cut_tick_ns <= fit->length_ns &&
        fit->foreign_ns + fit->uncounted_ns <= fit->length_ns / FIT_TOLERANCE)
        fit->foreign_ns = fit->uncounted_ns = fit->cut_tick_ns = 0;
    return 0;
}

void range_fit_note(const struct range_fit *fit, bool split, json_t *notes)
{
    char tick[TIMESTAMP_TEXT_MAX], foreign[TIMESTAMP_TEXT_MAX], uncounted[TIMESTAMP_TEXT_MAX];
    bool finer = fit->cut_tick_ns > fit->length_ns;

    duration_format(tick, fit->cut_tick_ns);
    duration_format(foreign, fit->foreign_ns);
    duration_format(uncounted, fit->uncounted_ns);
    if (fit->in_hole)
        notes_add(notes, "the range lies in a hole: the capture has no ticks there");
    else if (split && finer)
        notes_add(notes,
                  "the range is finer than the ticks (%s), so its figures are estimates: a share "
                  "of what a whole tick counted",
                  tick);
    else if (!split && fit->cut_tick_ns > 0)
        notes_add(
            notes,
            "the range %s ticks (%s), which count whole where they end: its figures take in %s "
            "before it and leave out its last %s",
            finer ? "is finer than the" : "cuts through", tick, foreign, uncounted);
}
