/* Whether a comparison may let a change through. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

struct gate {
    double limit;
    json_t *notes;
    struct buffer worse, unknown; /* the first reason to fail, and the first not to judge */
};

int gate_parse(const struct params *params, double *limit, struct error *err)
{
    const char *text = params_get(params, "fail-over");

    *limit = NAN;
    if (!text)
        return 0;

    bool has_sign = text_ends_with(text, "%");
    char *number = xstrndup(text, strlen(text) - has_sign);
    bool is_valid = number_parse_real(number, limit) && *limit >= 0;

    free(number);
    /* A bare 0.05 may well be meant as 5%. */
    if (!is_valid || (!has_sign && *limit > 0 && *limit < 1))
        return error_set(err, ERROR_USAGE, "fail-over must be a percentage such as 5%%, not '%s'",
                         text);
    return 0;
}

static void check_runs(struct gate *gate, const struct runs sides[SIDES])
{
    const struct runs *a = &sides[SIDE_A], *b = &sides[SIDE_B];
    /* Counts over one fixed time can be compared, but not with those of a command that ended. */
    bool all_cut =
        runs_count(a, run_was_cut_short) + runs_count(b, run_was_cut_short) == a->count + b->count;

    for (enum side side = SIDE_A; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count && !gate->unknown.length; i++) {
            const struct capture *run = sides[side].items[i];

            if (run_has_failed(run))
                buffer_printf(&gate->unknown, "the command of capture %lld failed with status %d",
                              (long long)run->id, run->info.exit_status);
            else if (run_is_unfinished(run))
                buffer_printf(&gate->unknown, "capture %lld is unfinished", (long long)run->id);
            else if (run_was_cut_short(run) && !all_cut)
                buffer_printf(&gate->unknown, "capture %lld ended before its command did",
                              (long long)run->id);
        }
    for (size_t i = 0; i < a->count; i++)
        for (size_t k = 0; k < b->count && !gate->unknown.length; k++)
            if (a->items[i]->id == b->items[k]->id)
                buffer_printf(&gate->unknown, "capture %lld is on both sides",
                              (long long)a->items[i]->id);
}

static bool is_partial(const json_t *row, const char *side)
{
    return json_is_true(json_object_get(json_object_get(row, side), "partial"));
}

static void judge_row(struct gate *gate, const json_t *row)
{
    const char *name = json_get_text(row, "name"), *verdict = json_get_text(row, "verdict");
    const json_t *percent = json_object_get(row, "percent");
    const json_t *highest = json_object_get(row, "percent_high");

    if (json_is_null(json_object_get(row, "significant"))) {
        if (!gate->unknown.length)
            buffer_printf(&gate->unknown, "%s: %s", name, verdict);
    } else if (is_partial(row, "a") || is_partial(row, "b")) {
        if (!gate->unknown.length)
            buffer_printf(&gate->unknown, "%s covers only part of a run", name);
    } else if (text_equal(verdict, "higher") &&
               (json_is_null(percent) || json_number_value(percent) > gate->limit)) {
        if (!gate->worse.length && json_is_null(percent))
            buffer_printf(&gate->worse, "%s rose from 0", name);
        else if (!gate->worse.length)
            buffer_printf(&gate->worse, "%s is %.1f%% higher, and the limit is %g%%", name,
                          json_number_value(percent), gate->limit);
    } else if (json_number_value(highest) > gate->limit) {
        notes_add(gate->notes, "the runs cannot rule out that %s is %.1f%% higher; more may", name,
                  json_number_value(highest));
    }
}

/* A length that the options chose is the same however slow B is, so it cannot pass. */
static void judge_duration(struct gate *gate, const struct params *params,
                           const struct runs sides[SIDES], const json_t *body)
{
    static const char *const bounds[] = {"from", "to"};
    struct error ignored;
    int64_t t_ns;

    for (size_t i = 0; i < COUNT_OF(bounds) && !gate->unknown.length; i++) {
        const char *text = params_get(params, bounds[i]);

        if (text && range_parse_time(sides[SIDE_A].items[0], bounds[i], text, &t_ns, &ignored) == 0)
            buffer_add_text(&gate->unknown,
                            "the range sets the duration; bound it by marks, or judge a counter");
    }
    for (enum side side = SIDE_A; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count && !gate->unknown.length; i++) {
            const struct capture *run = sides[side].items[i];

            if (text_equal(run->info.source, "record") && !run->info.has_exit_status &&
                !params_get(params, "to"))
                buffer_printf(
                    &gate->unknown,
                    "the duration of capture %lld is not that of a command; judge a counter",
                    (long long)run->id);
        }
    judge_row(gate, json_object_get(body, "duration"));
}

/* With a name, only that counter's rows; a tracepoint's may have wildcards. */
static void judge_counters(struct gate *gate, const json_t *body, const char *name)
{
    const json_t *row;
    size_t i, found = 0;

    json_array_foreach(json_object_get(body, "counters"), i, row) {
        const char *counter = json_get_text(row, "counter");

        if (name && !text_equal_nocase(name, counter) && fnmatch(name, counter, 0) != 0 &&
            !text_equal_nocase(name, json_get_text(row, "event")))
            continue;
        judge_row(gate, row);
        found++;
    }
    if (!found && !gate->unknown.length)
        buffer_printf(&gate->unknown, "no counter is named %s", name ? name : "so");
}

static void judge_rows(struct gate *gate, const struct params *params,
                       const struct runs sides[SIDES], const json_t *body)
{
    const char *name;

    params_foreach(params, "judge", name)
        judge_counters(gate, body, name);
    if (params_get(params, "counter"))
        judge_counters(gate, body, NULL);
    else if (!params_get(params, "judge"))
        judge_duration(gate, params, sides, body);
}

void gate_judge(const struct params *params, double limit, const struct runs sides[SIDES],
                json_t *body)
{
    struct gate gate = {.limit = limit, .notes = json_object_get(body, "notes")};

    if (isnan(limit)) {
        json_object_set_new(body, "gate", json_null());
        return;
    }
    check_runs(&gate, sides);
    if (!gate.unknown.length)
        judge_rows(&gate, params, sides, body);

    const char *reason = gate.worse.length ? gate.worse.data : gate.unknown.data;

    json_object_set_new(body, "gate",
                        json_pack("{so ss so}", "limit", value_json(value_real(limit)), "result",
                                  gate.worse.length ? GATE_FAIL
                                  : reason          ? GATE_UNKNOWN
                                                    : GATE_PASS,
                                  "reason", json_text(reason)));
    buffer_free(&gate.worse);
    buffer_free(&gate.unknown);
}
