/* A comparison: which runs each side has, and what a reader should know about them. */
#include <math.h>
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/text/text.h"

/* Past this ratio of lengths, totals of a machine say more about the lengths than the machine. */
#define UNEQUAL_LENGTHS 1.1

struct comparison {
    struct store *store;
    const struct params *params;
    struct pairs *pairs;
    json_t *notes;
    struct runs sides[SIDES];
    struct run_reader readers[SIDES];
    bool range_noted[SIDES];
};

static const char *const side_names[SIDES] = {"a", "b"};

static const struct capture *first_run(const struct comparison *comparison, enum side side)
{
    return comparison->sides[side].items[0];
}

/* A run that was cut short would pass for noise, so it counts only if there is no other. */
static void keep_complete(struct comparison *comparison, enum side side)
{
    struct runs *runs = &comparison->sides[side];
    size_t unfinished = runs_count(runs, run_is_unfinished);

    if (unfinished == runs->count)
        notes_add(comparison->notes, "%s has no complete run", side_names[side]);
    else if (unfinished)
        notes_add(comparison->notes, "%s: unfinished runs left out: %zu", side_names[side],
                  runs_drop(runs, run_is_unfinished));
}

static void note_run(struct comparison *comparison, enum side side, const struct capture *run)
{
    const struct capture *first = first_run(comparison, side);
    struct difference difference;

    if (!text_equal(first->info.command, run->info.command) ||
        !text_equal(first->info.host, run->info.host))
        notes_add(comparison->notes, "%s: its runs are not all of one command on one host",
                  side_names[side]);
    else
        for (size_t at = 0; runs_next_difference(first, run, &at, &difference);)
            notes_add(comparison->notes, "%s: the %s differs among its runs", side_names[side],
                      difference.what);
    if (run_has_failed(run))
        notes_add(comparison->notes, "%s: a run's command failed", side_names[side]);
    if (run_was_cut_short(run))
        notes_add(comparison->notes, "%s: a run ended before its command did", side_names[side]);
}

static int find_runs(struct comparison *comparison, enum side side, struct error *err)
{
    const char *reference = params_get(comparison->params, side_names[side]);
    struct runs *runs = &comparison->sides[side];
    struct capture_ids found;

    if (!reference)
        return error_set(err, ERROR_USAGE, "two captures are needed");

    int rc = capture_resolve_all(comparison->store, reference, &found, err);
    size_t first = found.count > COMPARE_MAX_RUNS ? found.count - COMPARE_MAX_RUNS : 0;

    if (rc == 0)
        rc = runs_load(comparison->store, found.ids + first, found.count - first, runs, err);
    free(found.ids);
    if (rc < 0)
        return -1;
    if (first)
        notes_add(comparison->notes, "%s: only the newest %d runs are used", side_names[side],
                  COMPARE_MAX_RUNS);
    keep_complete(comparison, side);
    for (size_t i = 0; i < runs->count; i++)
        note_run(comparison, side, runs->items[i]);
    return 0;
}

/* Of the runs whose range calls for notes, the first speaks for its side. */
static void note_report(struct comparison *comparison, enum side side, const struct report *report)
{
    json_t *note;
    size_t i;

    if (!comparison->range_noted[side])
        json_array_foreach(report->notes, i, note)
            notes_add(comparison->notes, "%s: %s", side_names[side], json_string_value(note));
    if (report_lacks_start(report))
        notes_add(comparison->notes,
                  "%s: only the end of a run was kept, so its duration and totals are partial",
                  side_names[side]);
    comparison->range_noted[side] |= json_array_size(report->notes) > 0;
    for (i = 0; i < report->row_count; i++)
        if (report_row_is_estimate(&report->rows[i]))
            notes_add(comparison->notes, ESTIMATE_NOTE);
}

static int add_run(struct comparison *comparison, enum side side, size_t index, struct error *err)
{
    const struct report *report =
        run_reader_read(&comparison->readers[side], comparison->store,
                        comparison->sides[side].items[index]->id, comparison->params, err);

    if (!report)
        return -1;
    pairs_add_run(comparison->pairs, side, report);
    note_report(comparison, side, report);
    return 0;
}

static int add_runs(struct comparison *comparison, bool paired, struct error *err)
{
    size_t in_a = comparison->sides[SIDE_A].count, all = in_a + comparison->sides[SIDE_B].count;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < all; i++)
        rc = paired     ? add_run(comparison, i % 2 ? SIDE_B : SIDE_A, i / 2, err)
             : i < in_a ? add_run(comparison, SIDE_A, i, err)
                        : add_run(comparison, SIDE_B, i - in_a, err);
    return rc;
}

static void note_lengths(struct comparison *comparison)
{
    double a = pairs_duration(comparison->pairs, SIDE_A);
    double b = pairs_duration(comparison->pairs, SIDE_B);

    if (!first_run(comparison, SIDE_A)->info.command && fmax(a, b) > fmin(a, b) * UNEQUAL_LENGTHS)
        notes_add(comparison->notes, "the captures differ in length, so their totals do too; "
                                     "agg rate compares them by the second");
}

static void note_differences(struct comparison *comparison)
{
    const struct capture *a = first_run(comparison, SIDE_A), *b = first_run(comparison, SIDE_B);
    struct difference difference;

    /* Only the kind matters: one process may fairly be set beside another. */
    if (a->info.scope && b->info.scope && a->info.scope_kind != b->info.scope_kind)
        notes_add(comparison->notes, "the scopes differ: '%s' in a, '%s' in b", a->info.scope,
                  b->info.scope);
    for (size_t at = 0; runs_next_difference(a, b, &at, &difference);)
        notes_add(comparison->notes, "the %s differs: '%s' in a, '%s' in b", difference.what,
                  difference.a, difference.b);
}

/* Null where the question does not arise, or an import hides when the runs were made. */
static json_t *judge_interleaving(struct comparison *comparison, bool paired)
{
    const struct runs *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];

    if (paired)
        return json_true();
    if (a->count + b->count < 3 || !runs_are_recorded(a) || !runs_are_recorded(b))
        return json_null();
    if (runs_are_interleaved(comparison->sides))
        return json_true();
    notes_add(comparison->notes, "the runs were not interleaved, so a machine that drifted would "
                                 "look like a change; `pmudb bench` interleaves them");
    return json_false();
}

static json_t *describe(struct comparison *comparison, bool rates, bool paired)
{
    json_t *body = json_pack("{ss sO}", "agg", rates ? "rate" : "sum", "notes", comparison->notes);

    for (enum side side = SIDE_A; side < SIDES; side++)
        json_object_set_new(body, side_names[side],
                            json_pack("{so so}", "name",
                                      json_text(first_run(comparison, side)->info.name), "captures",
                                      runs_ids_json(&comparison->sides[side])));
    pairs_judge(comparison->pairs, body);
    note_differences(comparison);
    if (!rates)
        note_lengths(comparison);
    json_object_set_new(body, "paired", json_boolean(paired));
    json_object_set_new(body, "interleaved", judge_interleaving(comparison, paired));
    return body;
}

json_t *capture_answer_compare(struct store *store, const struct params *params, struct error *err)
{
    static const char *const aggs[] = {"sum", "rate", NULL};
    double limit;
    int rates = 0;

    if (params_choice(params, "agg", aggs, &rates, err) < 0 || gate_parse(params, &limit, err) < 0)
        return NULL;

    struct comparison comparison = {.store = store, .params = params, .notes = json_array()};
    json_t *body = NULL;

    if (find_runs(&comparison, SIDE_A, err) == 0 && find_runs(&comparison, SIDE_B, err) == 0) {
        bool paired = runs_pair_up(&comparison.sides[SIDE_A], &comparison.sides[SIDE_B]);

        comparison.pairs = pairs_new(rates, paired);
        if (add_runs(&comparison, paired, err) == 0) {
            body = describe(&comparison, rates, paired);
            gate_judge(params, limit, comparison.sides, body);
        }
        pairs_free(comparison.pairs);
    }
    json_decref(comparison.notes);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        runs_free(&comparison.sides[side]);
        run_reader_free(&comparison.readers[side]);
    }
    return body;
}
