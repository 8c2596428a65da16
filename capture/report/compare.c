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
    struct capture *first_runs[SIDES];
    bool range_noted[SIDES];
};

static const char *const side_names[SIDES] = {"a", "b"};

/* A run that was cut short would pass for noise, so it counts only if there is no other. */
static int keep_complete(struct comparison *comparison, enum side side, int64_t *ids, size_t *count,
                         struct error *err)
{
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++) {
        struct capture *capture = capture_load_header(comparison->store, ids[i], err);

        if (!capture)
            return -1;
        if (capture->state == CAPTURE_COMPLETE)
            ids[kept++] = ids[i];
        capture_free(capture);
    }
    if (kept == 0) {
        notes_add(comparison->notes, "%s has no complete run", side_names[side]);
        return 0;
    }
    if (kept < *count)
        notes_add(comparison->notes, "%s: unfinished runs left out: %zu", side_names[side],
                  *count - kept);
    *count = kept;
    return 0;
}

static int find_runs(struct comparison *comparison, enum side side, int64_t **ids, size_t *count,
                     struct error *err)
{
    const char *reference = params_get(comparison->params, side_names[side]);

    if (!reference)
        return error_set(err, ERROR_USAGE, "two captures are needed");
    struct capture_ids runs;
    int rc = capture_resolve_all(comparison->store, reference, &runs, err);

    *ids = runs.ids;
    *count = runs.count;
    if (rc < 0)
        return -1;
    if (*count > COMPARE_MAX_RUNS) {
        memmove(*ids, *ids + *count - COMPARE_MAX_RUNS, COMPARE_MAX_RUNS * sizeof **ids);
        *count = COMPARE_MAX_RUNS;
        notes_add(comparison->notes, "%s: only the newest %d runs are used", side_names[side],
                  COMPARE_MAX_RUNS);
    }
    return keep_complete(comparison, side, *ids, count, err);
}

static void note_run(struct comparison *comparison, enum side side, const struct capture_info *run)
{
    const struct capture_info *first = &comparison->first_runs[side]->info;

    if (!text_equal(first->command, run->command) || !text_equal(first->host, run->host))
        notes_add(comparison->notes, "%s: its runs are not all of one command on one host",
                  side_names[side]);
    if (run->has_exit_status && run->exit_status != 0)
        notes_add(comparison->notes, "%s: a run's command failed", side_names[side]);
}

/* Of the runs whose range calls for notes, the first speaks for its side. */
static void note_report(struct comparison *comparison, enum side side, const struct report *report)
{
    json_t *note;
    size_t i;

    if (!comparison->range_noted[side])
        json_array_foreach(report->notes, i, note)
            notes_add(comparison->notes, "%s: %s", side_names[side], json_string_value(note));
    comparison->range_noted[side] |= json_array_size(report->notes) > 0;
    for (i = 0; i < report->row_count; i++)
        if (report_row_is_estimate(&report->rows[i]))
            notes_add(comparison->notes, ESTIMATE_NOTE);
}

static int add_run(struct comparison *comparison, enum side side, int64_t id, struct error *err)
{
    struct capture *capture = capture_load(comparison->store, id, err);
    struct report report;

    if (!capture)
        return -1;
    if (!comparison->first_runs[side])
        comparison->first_runs[side] = capture;

    int rc = report_make(comparison->store, capture, comparison->params, 1, &report, err);

    if (rc == 0) {
        pairs_add_run(comparison->pairs, side, &report);
        note_run(comparison, side, &capture->info);
        note_report(comparison, side, &report);
    }
    report_free(&report);
    if (capture != comparison->first_runs[side])
        capture_free(capture);
    return rc;
}

static int add_side(struct comparison *comparison, enum side side, json_t *body, struct error *err)
{
    json_t *captures = json_array();
    int64_t *ids = NULL;
    size_t count = 0;
    int rc = find_runs(comparison, side, &ids, &count, err);

    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = add_run(comparison, side, ids[i], err);
        json_array_append_new(captures, json_integer(ids[i]));
    }

    const struct capture *first = comparison->first_runs[side];

    json_object_set_new(body, side_names[side],
                        json_pack("{so so}", "name", json_text(first ? first->info.name : NULL),
                                  "captures", captures));
    free(ids);
    return rc;
}

static void note_lengths(struct comparison *comparison)
{
    double a = pairs_duration(comparison->pairs, SIDE_A);
    double b = pairs_duration(comparison->pairs, SIDE_B);

    if (!comparison->first_runs[SIDE_A]->info.command && fmax(a, b) > fmin(a, b) * UNEQUAL_LENGTHS)
        notes_add(comparison->notes, "the captures differ in length, so their totals do too; "
                                     "agg rate compares them by the second");
}

/* Only the kind matters: one process may fairly be set beside another. */
static void note_scopes(struct comparison *comparison)
{
    const struct capture_info *a = &comparison->first_runs[SIDE_A]->info;
    const struct capture_info *b = &comparison->first_runs[SIDE_B]->info;

    if (a->scope && b->scope && a->scope_kind != b->scope_kind)
        notes_add(comparison->notes, "the scopes differ: '%s' in a, '%s' in b", a->scope, b->scope);
}

json_t *capture_answer_compare(struct store *store, const struct params *params, struct error *err)
{
    static const char *const aggs[] = {"sum", "rate", NULL};
    int rates = 0;

    if (params_choice(params, "agg", aggs, &rates, err) < 0)
        return NULL;

    struct comparison comparison = {
        .store = store, .params = params, .pairs = pairs_new(rates), .notes = json_array()};
    json_t *body = json_pack("{ss so}", "agg", aggs[rates], "notes", comparison.notes);
    if (add_side(&comparison, SIDE_A, body, err) == 0 &&
        add_side(&comparison, SIDE_B, body, err) == 0) {
        pairs_judge(comparison.pairs, body);
        note_scopes(&comparison);
        if (!rates)
            note_lengths(&comparison);
    } else {
        json_decref(body);
        body = NULL;
    }
    pairs_free(comparison.pairs);
    capture_free(comparison.first_runs[SIDE_A]);
    capture_free(comparison.first_runs[SIDE_B]);
    return body;
}
