/* One benchmark over the values of a label, such as its commits. */
#include <math.h>
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

/* The runs that share a value of the label. */
struct point {
    const char *label;
    struct runs runs; /* borrowed, oldest first */
    json_t *row;
};

/* One measure, at the points that have it. */
struct track {
    struct spread *spreads;
    json_t **figures, **rows; /* borrowed from the body */
    size_t count;
    const char *name;
    bool is_duration, fractional;
};

struct history {
    struct store *store;
    const struct params *params;
    const char *name, *key;
    json_t *notes;
    struct runs all;
    struct run_reader reader;
    ARENA_LIST(struct point) points;
    ARENA_LIST(struct track) tracks;
    struct map tracks_by_key;
    struct arena arena;
};

static int by_start(const void *left, const void *right)
{
    const struct capture *a = *(struct capture *const *)left, *b = *(struct capture *const *)right;

    if (a->info.started_ns != b->info.started_ns)
        return a->info.started_ns > b->info.started_ns ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

static void note_left_out(struct history *history, const char *kind, size_t count)
{
    if (count)
        notes_add(history->notes, "%s runs left out: %zu", kind, count);
}

static int no_points(const struct history *history, const struct runs *runs, struct error *err)
{
    error_set(err, ERROR_NOT_FOUND, "no run of '%s' that ended well has the label %s",
              history->name, history->key);
    for (size_t run = runs->count; run > 0 && err->n_near == 0; run--) {
        const struct labels *labels = &runs->items[run - 1]->info.labels;

        for (size_t i = 0; i < labels->count; i++)
            error_add_near(err, "%s", labels->items[i].key);
    }
    return -1;
}

static int find_points(struct history *history, struct error *err)
{
    struct runs *all = &history->all;
    struct capture_ids found;
    struct map by_label = {0};
    size_t unlabelled = 0;
    int rc = capture_resolve_all(history->store, history->name, &found, err);

    if (rc == 0)
        rc = runs_load(history->store, found.ids, found.count, all, err);
    free(found.ids);
    if (rc < 0)
        return -1;
    note_left_out(history, "unfinished", runs_drop(all, run_is_unfinished));
    note_left_out(history, "failed", runs_drop(all, run_has_failed));
    /* If all were, that is how this benchmark is run. */
    if (runs_count(all, run_was_cut_short) < all->count)
        note_left_out(history, "timed-out", runs_drop(all, run_was_cut_short));
    /* Databases may be merged in any order, but an imported file's time says little. */
    if (all->count && runs_are_recorded(all))
        qsort(all->items, all->count, sizeof(struct capture *), by_start);
    for (size_t i = 0; i < all->count; i++) {
        const char *label = labels_get(&all->items[i]->info.labels, history->key);
        void **slot = label ? map_slot(&by_label, label, strlen(label)) : NULL;

        unlabelled += !label;
        if (!slot)
            continue;

        struct point *point = *slot;

        if (!point) {
            *slot = point = arena_alloc(&history->arena, sizeof *point);
            point->label = label;
            ARENA_APPEND(&history->arena, &history->points, point);
        }
        ARENA_APPEND(&history->arena, &point->runs, all->items[i]);
    }
    map_free(&by_label);
    note_left_out(history, "unlabelled", unlabelled);
    return history->points.count ? 0 : no_points(history, all, err);
}

/* The CAPTURE that stands for a point's runs. */
static const char *reference_of(struct history *history, const struct point *point)
{
    const struct capture *run = point->runs.items[0];
    bool is_name = text_equal(history->name, run->info.name);

    if (!is_name && !strchr(history->name, '@'))
        return arena_printf(&history->arena, "%lld", (long long)run->id);
    return arena_printf(&history->arena, "%s%c%s=%s", history->name, is_name ? '@' : ',',
                        history->key, point->label);
}

static struct track *track_for(struct history *history, const struct measured *measured)
{
    void **slot = map_slot(&history->tracks_by_key, measured->key, strlen(measured->key));
    struct arena *arena = &history->arena;
    struct track *track = *slot;

    if (!track) {
        *slot = track = arena_alloc(arena, sizeof *track);
        track->spreads = arena_alloc(arena, history->points.count * sizeof *track->spreads);
        track->figures = arena_alloc(arena, history->points.count * sizeof(json_t *));
        track->rows = arena_alloc(arena, history->points.count * sizeof(json_t *));
        track->name = measured->cpuid
                          ? arena_printf(arena, "%s on %s", measured->name, measured->cpuid)
                          : arena_strdup(arena, measured->name);
        track->is_duration = !measured->list;
        ARENA_APPEND(arena, &history->tracks, track);
    }
    return track;
}

static void add_measured(struct history *history, json_t *row, const struct measured *measured)
{
    struct track *track = track_for(history, measured);
    json_t *into = measured->list ? json_object_get(row, measured->list) : row;
    const struct spread *spread = measured->spread;

    if (json_object_get(into, track->name)) {
        notes_add(history->notes, "%s is counted in several ways, of which the first is shown",
                  track->name);
        return;
    }

    json_t *figures = json_pack(
        "{so so so so sI so sb sb sn}", "mean", number_json(spread->count ? spread->mean : NAN),
        "stddev", number_json(spread_stddev(spread)), "min",
        number_json(spread->count ? spread->min : NAN), "max",
        number_json(spread->count ? spread->max : NAN), "runs", (json_int_t)spread->count, "unit",
        json_text(measured->unit), "partial", measured->partial, "changed", false, "percent");

    if (measured->partial)
        notes_add(history->notes, "%s covers only part of a run in some rows, which are not judged",
                  track->name);
    track->fractional |= measured->fractional;
    if (json_object_set_new(into, track->name, figures) == 0 && spread->count &&
        !measured->partial) {
        track->spreads[track->count] = *spread;
        track->figures[track->count] = figures;
        track->rows[track->count++] = row;
    }
}

static int add_run(struct history *history, int64_t id, struct pairs *pairs, struct error *err)
{
    const struct report *report =
        run_reader_read(&history->reader, history->store, id, history->params, err);

    if (!report)
        return -1;
    pairs_add_run(pairs, SIDE_A, report);
    for (size_t i = 0; i < report->row_count; i++)
        if (report_row_is_estimate(&report->rows[i]))
            notes_add(history->notes, "%s is an estimate: its inputs were multiplexed",
                      report->rows[i].metric->name);
    return 0;
}

static json_t *start_row(struct history *history, const struct point *point)
{
    char started_at[TIMESTAMP_TEXT_MAX];

    timestamp_format(started_at, point->runs.items[0]->info.started_ns);
    return json_pack("{so so sI so ss sb s{} s{}}", "label", json_text(point->label), "reference",
                     json_text(reference_of(history, point)), "runs", (json_int_t)point->runs.count,
                     "captures", runs_ids_json(&point->runs), "started_at", started_at, "changed",
                     false, "counters", "metrics");
}

/* A run that lacks what was asked for, as an old one may, is left out. err then says what. */
static int measure_point(struct history *history, struct point *point, size_t *lacking,
                         struct error *err)
{
    struct runs *runs = &point->runs;
    size_t first = runs->count > COMPARE_MAX_RUNS ? runs->count - COMPARE_MAX_RUNS : 0, kept = 0;
    struct pairs *pairs = pairs_new(false, false);
    struct measured measured;
    int rc = 0;

    if (first)
        notes_add(history->notes, "only the newest %d runs of a row are used", COMPARE_MAX_RUNS);
    for (size_t i = first; rc == 0 && i < runs->count; i++) {
        if (add_run(history, runs->items[i]->id, pairs, err) == 0)
            runs->items[kept++] = runs->items[i];
        else if (err->kind == ERROR_NOT_FOUND)
            ++*lacking;
        else
            rc = -1;
    }
    runs->count = kept;
    if (rc == 0 && kept) {
        point->row = start_row(history, point);
        for (size_t i = 0; pairs_measured(pairs, i, &measured); i++)
            add_measured(history, point->row, &measured);
    }
    pairs_free(pairs);
    return rc;
}

static void note_differences(struct history *history, const struct point *before,
                             const struct point *point)
{
    struct difference difference;

    for (size_t at = 0;
         runs_next_difference(before->runs.items[0], point->runs.items[0], &at, &difference);)
        /* In CI each commit has a new host, which would bury the other notes. */
        if (text_equal(difference.what, "host"))
            notes_add(history->notes, "the rows are not all from one host");
        else
            notes_add(history->notes, "the %s changes at %s, from '%s' to '%s'", difference.what,
                      point->label, difference.a, difference.b);
}

static int add_rows(struct history *history, json_t *rows, struct error *err)
{
    const struct point *before = NULL;
    size_t lacking = 0;

    for (size_t i = 0; i < history->points.count; i++) {
        struct point *point = history->points.items[i];

        if (measure_point(history, point, &lacking, err) < 0)
            return -1;
        if (!point->row)
            continue;
        json_array_append_new(rows, point->row);
        if (before)
            note_differences(history, before, point);
        before = point;
    }
    if (lacking)
        notes_add(history->notes, "runs left out for lack of a counter or metric: %zu", lacking);
    return before ? 0 : -1;
}

/* The duration has half of the chance of a false alarm, and the other measures share the rest. */
static void mark_steps(const struct history *history, const struct track *track)
{
    size_t others = history->tracks.count - 1;
    double share = !others ? 1 : track->is_duration ? 0.5 : 0.5 / (double)others;
    struct step *steps = xcalloc(track->count, sizeof *steps);

    steps_find(track->spreads, track->count, !track->fractional, share * COMPARE_SIGNIFICANCE,
               steps);
    for (size_t i = 0; i < track->count; i++) {
        if (!steps[i].changed)
            continue;
        json_object_set_new(track->rows[i], "changed", json_true());
        json_object_set_new(track->figures[i], "changed", json_true());
        json_object_set_new(track->figures[i], "percent",
                            number_json(100 * (steps[i].to - steps[i].from) / fabs(steps[i].from)));
    }
    free(steps);
}

static int make_rows(struct history *history, json_t *rows, struct error *err)
{
    int64_t limit = HISTORY_DEFAULT_ROWS;

    if (label_check_key(history->key, err) < 0 ||
        params_int(history->params, "limit", 1, HISTORY_MAX_ROWS, &limit, err) < 0 ||
        find_points(history, err) < 0)
        return -1;
    if (history->points.count > (size_t)limit) {
        notes_add(history->notes, "these are the newest %d of %zu rows; a higher limit gives more",
                  (int)limit, history->points.count);
        history->points.items += history->points.count - (size_t)limit;
        history->points.count = (size_t)limit;
    }
    if (add_rows(history, rows, err) < 0)
        return -1;
    for (size_t i = 0; i < history->tracks.count; i++) {
        if (store_check_wanted(history->store, err) < 0)
            return -1;
        mark_steps(history, history->tracks.items[i]);
    }
    if (json_array_size(rows) > 1 && json_array_size(rows) < HISTORY_ENOUGH_POINTS)
        notes_add(history->notes, "fewer than %d rows cannot tell a change from a machine's drift",
                  HISTORY_ENOUGH_POINTS);
    return 0;
}

json_t *capture_answer_history(struct store *store, const struct params *params, struct error *err)
{
    const char *key = params_get(params, "by-label");
    struct history history = {.store = store,
                              .params = params,
                              .name = params_get(params, "name"),
                              .key = key ? key : "commit",
                              .notes = json_array()};
    json_t *rows = json_array();
    json_t *body = json_pack("{so so so so}", "name", json_text(history.name), "by_label",
                             json_text(history.key), "rows", rows, "notes", history.notes);

    if (make_rows(&history, rows, err) < 0) {
        json_decref(body);
        body = NULL;
    }
    runs_free(&history.all);
    run_reader_free(&history.reader);
    map_free(&history.tracks_by_key);
    arena_free(&history.arena);
    return body;
}
