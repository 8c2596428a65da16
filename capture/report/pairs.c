/* Matching the rows of many runs' reports, and judging each pair. */
#include <math.h>
#include <string.h>

#include "capture/metrics/metrics.h"
#include "capture/report/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* A total that lacks more than this share of its time would pass for a lower one. */
#define MOST_UNMEASURED 0.01

enum measure_kind {
    MEASURE_TIME, /* the run's length */
    MEASURE_DELTA,
    MEASURE_GAUGE,
    MEASURE_METRIC,
};

/* What a row of a report measures, and how. */
struct measure {
    enum measure_kind kind;
    const char *name, *device, *unit;
    const char *event; /* of a counter */
    const char *cpuid; /* of a metric */
    int cpu;
    bool user_only;
};

struct pair_side {
    const struct measure *measure; /* the first run's; NULL if no run has it */
    struct spread spread;
    double coverage;        /* the lowest */
    bool estimate, partial; /* in any run */
};

/* How well one run's value was measured. */
struct quality {
    double coverage;
    bool estimate, partial;
};

struct pair {
    const char *subject; /* what is counted; rows pair up if they also count it alike */
    const char *key;
    struct pair_side sides[SIDES];
    struct spread differences; /* of each b from the a just before it */
    double last_a;
    size_t last_a_run;
    bool fractional;
    bool unlike; /* the sides count it in different ways */
    size_t last_run;
};

struct pairs {
    bool rates, paired;
    ARENA_LIST(struct pair) all; /* the runs' length is first */
    struct map by_key;
    size_t runs;
    struct arena arena;
};

struct pairs *pairs_new(bool rates, bool paired)
{
    struct pairs *pairs = xcalloc(1, sizeof *pairs);

    pairs->rates = rates;
    pairs->paired = paired;
    return pairs;
}

void pairs_free(struct pairs *pairs)
{
    map_free(&pairs->by_key);
    arena_free(&pairs->arena);
    free(pairs);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool is_counter(const struct measure *measure)
{
    return measure->kind == MEASURE_DELTA || measure->kind == MEASURE_GAUGE;
}

/* One name for all the spellings of a counter's event. */
static const char *event_of(const struct measure *counter)
{
    const char *event = or_empty(counter->event), *synonym = arm_event_synonym(event);
    struct perf_name generic;

    if (event_flags_exclude_user(perf_spelling_flags(counter->name)))
        return counter->name;
    return synonym && !perf_name_find(event, &generic) ? synonym : event;
}

static char *subject_of(const struct measure *measure)
{
    bool counter = is_counter(measure);

    return text_lower(xasprintf("%d\n%s\n%d\n%s\n%s",
                                (int)(counter ? MEASURE_DELTA : measure->kind),
                                counter ? event_of(measure) : measure->name, measure->cpu,
                                or_empty(measure->device), or_empty(measure->cpuid)));
}

/* The software clocks run in either mode. */
static bool misses_kernel(const struct measure *measure)
{
    struct perf_name generic;

    return measure->user_only &&
           !(perf_name_find(or_empty(measure->event), &generic) && generic.unit);
}

/* A run's second counter of one event, such as a copy in another group, pairs with the other runs'
 * second. */
static struct pair *pair_for(struct pairs *pairs, const struct measure *measure)
{
    char *subject = subject_of(measure);
    struct pair *pair = NULL;

    for (int repeat = 0; !pair || pair->last_run == pairs->runs; repeat++) {
        char *key = xasprintf("%s\n%d\n%s\n%d\n%d", subject, misses_kernel(measure),
                              or_empty(measure->unit), (int)measure->kind, repeat);
        void **slot = map_slot(&pairs->by_key, key, strlen(key));

        pair = *slot;
        if (!pair) {
            *slot = pair = arena_alloc(&pairs->arena, sizeof *pair);
            pair->subject = arena_strdup(&pairs->arena, subject);
            pair->key = arena_strdup(&pairs->arena, key);
            ARENA_APPEND(&pairs->arena, &pairs->all, pair);
        }
        free(key);
    }
    pair->last_run = pairs->runs;
    free(subject);
    return pair;
}

/* A copy that outlives the report, in the unit that the comparison shows. */
static const struct measure *keep_measure(struct pairs *pairs, const struct measure *measure)
{
    struct arena *arena = &pairs->arena;
    struct measure *copy = arena_alloc(arena, sizeof *copy);

    *copy = *measure;
    copy->name = arena_strdup(arena, measure->name);
    copy->device = arena_strdup(arena, measure->device);
    copy->event = arena_strdup(arena, measure->event);
    copy->cpuid = arena_strdup(arena, measure->cpuid);
    copy->unit = pairs->rates && measure->kind == MEASURE_DELTA
                     ? arena_printf(arena, "%s/s", or_empty(measure->unit))
                     : arena_strdup(arena, measure->unit);
    return copy;
}

static void add_value(struct pairs *pairs, enum side side, const struct measure *measure,
                      struct value value, struct quality quality)
{
    struct pair *pair = pair_for(pairs, measure);
    struct pair_side *runs = &pair->sides[side];

    if (!runs->measure)
        *runs = (struct pair_side){.measure = keep_measure(pairs, measure), .coverage = 1};
    runs->coverage = fmin(runs->coverage, quality.coverage);
    runs->estimate |= quality.estimate;
    runs->partial |= quality.partial && value.type != VALUE_NULL;
    pair->fractional |= value.type == VALUE_REAL || measure->kind != MEASURE_DELTA || pairs->rates;
    if (value.type == VALUE_NULL)
        return;
    spread_add(&runs->spread, value_as_double(value));
    if (side == SIDE_A) {
        pair->last_a = value_as_double(value);
        pair->last_a_run = pairs->runs;
    } else if (pairs->paired && pair->last_a_run == pairs->runs - 1) {
        spread_add(&pair->differences, value_as_double(value) - pair->last_a);
    }
}

static bool total_is_partial(const struct report_row *row)
{
    const struct summary *total = row->totals;

    return report_lacks_start(row->report) || row->report->has_holes ||
           (double)total->measured_ns < (1 - MOST_UNMEASURED) * (double)total->duration_ns;
}

static void add_row(struct pairs *pairs, enum side side, const struct report_row *row)
{
    struct measure measure = {.cpu = row->cpu, .device = row->device};
    struct value value;

    if (row->metric) {
        measure.kind = MEASURE_METRIC;
        measure.name = row->metric->name;
        measure.cpuid = row->metric->cpuid;
        measure.unit = row->metric->unit;
        measure.user_only = row->metric->user_only;
        value = bound_metric_value(row->metric, row->totals);
    } else {
        bool gauge = row->series->kind == SERIES_GAUGE;
        enum agg of_delta = pairs->rates ? AGG_RATE : AGG_SUM;

        measure.kind = gauge ? MEASURE_GAUGE : MEASURE_DELTA;
        measure.name = row->series->counter;
        measure.event = row->series->event;
        measure.unit = row->series->unit;
        measure.user_only = row->series->user_only;
        value = summary_value(row->totals, gauge ? AGG_TIME_MEAN : of_delta, row->series->kind);
    }
    add_value(pairs, side, &measure, value,
              (struct quality){.coverage = report_row_coverage(row),
                               .estimate = report_row_is_estimate(row),
                               .partial = measure.kind == MEASURE_DELTA && !pairs->rates &&
                                          total_is_partial(row)});
}

void pairs_add_run(struct pairs *pairs, enum side side, const struct report *report)
{
    static const struct measure duration = {
        .kind = MEASURE_TIME, .name = "duration", .unit = "s", .cpu = SERIES_NO_CPU};
    double seconds =
        (double)report->buckets.to_ns / NS_PER_S - (double)report->buckets.from_ns / NS_PER_S;

    pairs->runs++;
    add_value(pairs, side, &duration, value_real(report_has_no_time(report) ? NAN : seconds),
              (struct quality){.coverage = 1, .partial = report_lacks_start(report)});
    for (size_t i = 0; i < report->row_count; i++)
        add_row(pairs, side, &report->rows[i]);
}

double pairs_duration(const struct pairs *pairs, enum side side)
{
    const struct spread *spread = &pairs->all.items[0]->sides[side].spread;

    return spread->count ? spread->mean : NAN;
}

bool pairs_measured(const struct pairs *pairs, size_t index, struct measured *measured)
{
    if (index >= pairs->all.count)
        return false;

    const struct pair *pair = pairs->all.items[index];
    const struct measure *measure = pair->sides[SIDE_A].measure;

    *measured = (struct measured){.key = pair->key,
                                  .list = measure->kind == MEASURE_TIME ? NULL
                                          : is_counter(measure)         ? "counters"
                                                                        : "metrics",
                                  .name = measure->name,
                                  .cpuid = measure->cpuid,
                                  .unit = measure->unit,
                                  .spread = &pair->sides[SIDE_A].spread,
                                  .fractional = pair->fractional,
                                  .partial = pair->sides[SIDE_A].partial};
    return true;
}

/* Puts on one row what each side alone has of one subject, so that the mismatch is seen. */
static void join_unlike(struct pairs *pairs)
{
    struct map only_in_a = {0};

    for (size_t i = 0; i < pairs->all.count; i++) {
        struct pair *pair = pairs->all.items[i];
        void **slot = map_slot(&only_in_a, pair->subject, strlen(pair->subject));
        struct pair *earlier = *slot;

        if (!pair->sides[SIDE_B].measure && !earlier) {
            *slot = pair;
        } else if (!pair->sides[SIDE_A].measure && earlier) {
            earlier->sides[SIDE_B] = pair->sides[SIDE_B];
            earlier->unlike = true;
            pair->sides[SIDE_B].measure = NULL;
            *slot = NULL;
        }
    }
    map_free(&only_in_a);
}

static json_t *mode_json(const struct measure *measure)
{
    if (measure->kind == MEASURE_TIME)
        return json_null();
    return json_string(measure->user_only ? "user" : "all");
}

static json_t *runs_json(const struct pair_side *runs)
{
    const struct spread *spread = &runs->spread;

    if (!runs->measure)
        return json_null();
    return json_pack(
        "{so so so so sI so so so sb sb}", "value", number_json(spread->count ? spread->mean : NAN),
        "stddev", number_json(spread_stddev(spread)), "min",
        number_json(spread->count ? spread->min : NAN), "max",
        number_json(spread->count ? spread->max : NAN), "runs", (json_int_t)spread->count, "mode",
        mode_json(runs->measure), "unit", json_text(runs->measure->unit), "coverage",
        number_json(runs->coverage), "estimate", runs->estimate, "partial", runs->partial);
}

/* Why a pair has no change to show, or NULL if it has one. */
static const char *obstacle(const struct pair *pair)
{
    const struct pair_side *a = &pair->sides[SIDE_A], *b = &pair->sides[SIDE_B];

    if (!a->measure || !b->measure)
        return a->measure ? "only in a" : "only in b";
    if (pair->unlike)
        return "not comparable";
    return a->spread.count && b->spread.count ? NULL : "not measured";
}

static const char *reason(const struct pair *pair)
{
    if (!pair->unlike)
        return NULL;

    bool a_user = misses_kernel(pair->sides[SIDE_A].measure);
    if (a_user == misses_kernel(pair->sides[SIDE_B].measure))
        return "the units or kinds differ";
    return a_user ? "a counts user mode only" : "b counts user mode only";
}

/* Runs are paired only if every one of them measured it. */
static struct contrast pair_contrast(const struct pair *pair)
{
    const struct spread *a = &pair->sides[SIDE_A].spread, *b = &pair->sides[SIDE_B].spread;
    bool paired = pair->differences.count == a->count && a->count == b->count;

    if (obstacle(pair))
        return (struct contrast){0};
    return contrast_of(a, b, paired ? &pair->differences : NULL, !pair->fractional);
}

static void add_interval(json_t *item, const struct pair *pair, double significance)
{
    struct contrast contrast = pair_contrast(pair);
    struct interval interval = contrast_interval(&contrast, significance);

    /* What is never negative cannot fall by more than all of it. */
    if (pair->sides[SIDE_A].spread.min >= 0 && pair->sides[SIDE_B].spread.min >= 0 &&
        interval.percent_low < -100)
        interval.percent_low = -100;
    json_object_set_new(item, "change_low", number_json(interval.low));
    json_object_set_new(item, "change_high", number_json(interval.high));
    json_object_set_new(item, "percent_low", number_json(interval.percent_low));
    json_object_set_new(item, "percent_high", number_json(interval.percent_high));
}

static void add_judgement(json_t *item, const struct pair *pair, struct test test)
{
    double p = test.p;
    double from = pair->sides[SIDE_A].spread.mean;
    double change = obstacle(pair) ? NAN : pair->sides[SIDE_B].spread.mean - from;
    const char *verdict = obstacle(pair);

    if (!verdict && isnan(p))
        verdict = "single runs";
    else if (!verdict)
        verdict = p >= COMPARE_SIGNIFICANCE ? "within noise" : change > 0 ? "higher" : "lower";
    json_object_set_new(item, "change", number_json(change));
    json_object_set_new(item, "percent", number_json(change == 0 ? 0 : 100 * change / fabs(from)));
    add_interval(item, pair, test.significance);
    json_object_set_new(item, "p", number_json(p));
    json_object_set_new(item, "significant",
                        isnan(p) ? json_null() : json_boolean(p < COMPARE_SIGNIFICANCE));
    json_object_set_new(item, "verdict", json_string(verdict));
    json_object_set_new(item, "reason", json_text(reason(pair)));
}

static json_t *pair_json(const struct pair *pair, const struct measure *measure)
{
    static const char *const kinds[] = {[MEASURE_TIME] = "time",
                                        [MEASURE_DELTA] = "delta",
                                        [MEASURE_GAUGE] = "gauge",
                                        [MEASURE_METRIC] = "metric"};
    json_t *item = json_pack("{so}", "name", json_text(measure->name));

    if (is_counter(measure)) {
        json_object_set_new(item, "counter", json_text(measure->name));
        json_object_set_new(item, "event", json_text(measure->event));
    }
    json_object_set_new(item, "cpu", measure->cpu < 0 ? json_null() : json_integer(measure->cpu));
    json_object_set_new(item, "device", json_text(measure->device));
    json_object_set_new(item, "cpuid", json_text(measure->cpuid));
    json_object_set_new(item, "kind", json_string(kinds[measure->kind]));
    json_object_set_new(item, "unit", json_text(measure->unit));
    json_object_set_new(item, "a", runs_json(&pair->sides[SIDE_A]));
    json_object_set_new(item, "b", runs_json(&pair->sides[SIDE_B]));
    return item;
}

void pairs_judge(struct pairs *pairs, json_t *body)
{
    struct test *tests = xcalloc(pairs->all.count, sizeof *tests);
    json_t *counters = json_array(), *metrics = json_array();

    join_unlike(pairs);
    for (size_t i = 0; i < pairs->all.count; i++) {
        struct contrast contrast = pair_contrast(pairs->all.items[i]);

        tests[i].p = contrast_p_value(&contrast);
    }
    tests_adjust(tests, pairs->all.count, pairs->paired);
    json_object_set_new(body, "counters", counters);
    json_object_set_new(body, "metrics", metrics);
    for (size_t i = 0; i < pairs->all.count; i++) {
        const struct pair *pair = pairs->all.items[i];
        const struct measure *measure =
            pair->sides[pair->sides[SIDE_A].measure ? SIDE_A : SIDE_B].measure;

        if (!measure)
            continue;
        json_t *item = pair_json(pair, measure);
        add_judgement(item, pair, tests[i]);
        if (measure->kind == MEASURE_TIME)
            json_object_set_new(body, "duration", item);
        else
            json_array_append_new(is_counter(measure) ? counters : metrics, item);
    }
    free(tests);
}
