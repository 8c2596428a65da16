/* Matching the rows of many runs' reports, and judging each pair. */
#include <ctype.h>
#include <math.h>

#include "capture/metrics/metrics.h"
#include "capture/report/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/json/json.h"
#include "common/text/text.h"

struct runs {
    json_t *row; /* the first run's; NULL if no run has it */
    struct spread spread;
    double coverage; /* the lowest */
};

struct pair {
    const char *list; /* the key of the body that it goes under */
    char *subject;    /* what is counted; rows pair up if they also count it alike */
    struct runs sides[SIDES];
    bool fractional;
    bool unlike; /* the sides count it in different ways */
    size_t last_run;
};

struct pairs {
    bool rates;
    struct pair *items;
    size_t count;
    json_t *index; /* from a key to a position in items */
    size_t runs;
};

struct pairs *pairs_new(bool rates)
{
    struct pairs *pairs = xcalloc(1, sizeof *pairs);

    pairs->rates = rates;
    pairs->index = json_object();
    return pairs;
}

void pairs_free(struct pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        free(pairs->items[i].subject);
        json_decref(pairs->items[i].sides[SIDE_A].row);
        json_decref(pairs->items[i].sides[SIDE_B].row);
    }
    free(pairs->items);
    json_decref(pairs->index);
    free(pairs);
}

static const char *text_of(const json_t *row, const char *key)
{
    const char *text = json_get_text(row, key);

    return text ? text : "";
}

static char *subject_of(const char *list, const json_t *row)
{
    const char *counter = json_get_text(row, "counter");
    const char *name = text_of(row, counter ? "event" : "name");
    const json_t *cpu = json_object_get(row, "cpu");
    struct perf_name generic;

    if (counter && series_excludes_user(&(struct series){.counter = counter}))
        name = counter;
    else if (counter && arm_event_synonym(name) && !perf_name_find(name, &generic))
        name = arm_event_synonym(name);

    char *subject = xasprintf("%s\n%s\n%lld\n%s\n%s", list, name,
                              json_is_integer(cpu) ? json_integer_value(cpu) : -1,
                              text_of(row, "device"), text_of(row, "cpuid"));
    for (char *c = subject; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return subject;
}

/* The software clocks run in either mode. */
static const char *mode_of(const json_t *row)
{
    struct perf_name generic;

    return perf_name_find(text_of(row, "event"), &generic) && generic.unit ? "all"
                                                                           : text_of(row, "mode");
}

/* A run's second counter of one event, such as a copy in another group, pairs with the other runs'
 * second. */
static struct pair *pair_for(struct pairs *pairs, const char *list, const json_t *row)
{
    char *subject = subject_of(list, row);
    struct pair *pair = NULL;

    for (int repeat = 0; !pair || pair->last_run == pairs->runs; repeat++) {
        char *key = xasprintf("%s\n%s\n%s\n%s\n%d", subject, mode_of(row), text_of(row, "unit"),
                              text_of(row, "kind"), repeat);
        const json_t *position = json_object_get(pairs->index, key);

        if (position) {
            pair = &pairs->items[json_integer_value(position)];
        } else {
            json_object_set_new_nocheck(pairs->index, key, json_integer((json_int_t)pairs->count));
            pair = ARRAY_PUSH(pairs->items, pairs->count);
            *pair = (struct pair){.list = list, .subject = xstrdup(subject)};
        }
        free(key);
    }
    pair->last_run = pairs->runs;
    free(subject);
    return pair;
}

static void add_row(struct pairs *pairs, enum side side, const char *list, json_t *row)
{
    const char *kind = json_get_text(row, "kind");
    const char *figure = text_equal(kind, "gauge")    ? "mean"
                         : !text_equal(kind, "delta") ? "value"
                         : pairs->rates               ? "rate"
                                                      : "total";
    const json_t *value = json_object_get(row, figure);
    struct pair *pair = pair_for(pairs, list, row);
    struct runs *runs = &pair->sides[side];

    if (!runs->row)
        *runs = (struct runs){.row = json_incref(row), .coverage = 1};
    runs->coverage = fmin(runs->coverage, json_number_value(json_object_get(row, "coverage")));
    if (json_is_number(value))
        spread_add(&runs->spread, json_number_value(value));
    pair->fractional |= json_is_real(value) || !text_equal(figure, "total");
}

void pairs_add_run(struct pairs *pairs, enum side side, const json_t *report)
{
    static const char *const lists[] = {"counters", "metrics"};
    double seconds = json_number_value(json_object_get(report, "to")) -
                     json_number_value(json_object_get(report, "from"));
    json_t *row = json_pack("{ss ss ss sf si}", "name", "duration", "kind", "time", "unit", "s",
                            "value", seconds, "coverage", 1);
    size_t i;

    pairs->runs++;
    add_row(pairs, side, "duration", row);
    json_decref(row);
    for (size_t k = 0; k < COUNT_OF(lists); k++)
        json_array_foreach(json_object_get(report, lists[k]), i, row)
            add_row(pairs, side, lists[k], row);
}

/* Puts on one row what each side alone has of one subject, so that the mismatch is seen. */
static void join_unlike(struct pairs *pairs)
{
    json_t *only_in_a = json_object();

    for (size_t i = 0; i < pairs->count; i++) {
        struct pair *pair = &pairs->items[i];
        const json_t *position = json_object_get(only_in_a, pair->subject);

        if (!pair->sides[SIDE_B].row && !position) {
            json_object_set_new_nocheck(only_in_a, pair->subject, json_integer((json_int_t)i));
        } else if (!pair->sides[SIDE_A].row && position) {
            struct pair *earlier = &pairs->items[json_integer_value(position)];

            earlier->sides[SIDE_B] = pair->sides[SIDE_B];
            earlier->unlike = true;
            pair->sides[SIDE_B].row = NULL;
            json_object_del(only_in_a, pair->subject);
        }
    }
    json_decref(only_in_a);
}

static json_t *number_json(double number)
{
    return value_json(value_real(number));
}

static json_t *unit_json(const struct pairs *pairs, const json_t *row)
{
    if (pairs->rates && text_equal(json_get_text(row, "kind"), "delta"))
        return json_sprintf("%s/s", text_of(row, "unit"));
    return json_text(json_get_text(row, "unit"));
}

static json_t *runs_json(const struct pairs *pairs, const struct runs *runs)
{
    const struct spread *spread = &runs->spread;

    if (!runs->row)
        return json_null();
    return json_pack("{so so so so sI so so so}", "value",
                     number_json(spread->count ? spread->mean : NAN), "stddev",
                     number_json(spread_stddev(spread)), "min",
                     number_json(spread->count ? spread->min : NAN), "max",
                     number_json(spread->count ? spread->max : NAN), "runs",
                     (json_int_t)spread->count, "mode", json_text(json_get_text(runs->row, "mode")),
                     "unit", unit_json(pairs, runs->row), "coverage", number_json(runs->coverage));
}

/* Why a pair has no change to show, or NULL if it has one. */
static const char *obstacle(const struct pair *pair)
{
    const struct runs *a = &pair->sides[SIDE_A], *b = &pair->sides[SIDE_B];

    if (!a->row || !b->row)
        return a->row ? "only in a" : "only in b";
    if (pair->unlike)
        return "not comparable";
    return a->spread.count && b->spread.count ? NULL : "not measured";
}

static const char *reason(const struct pair *pair)
{
    if (!pair->unlike)
        return NULL;

    const json_t *a = pair->sides[SIDE_A].row, *b = pair->sides[SIDE_B].row;
    if (text_equal(mode_of(a), mode_of(b)))
        return "the units or kinds differ";
    return text_equal(mode_of(a), "user") ? "a counts user mode only" : "b counts user mode only";
}

static void add_judgement(json_t *item, const struct pair *pair, double p)
{
    double from = pair->sides[SIDE_A].spread.mean;
    double change = obstacle(pair) ? NAN : pair->sides[SIDE_B].spread.mean - from;
    const char *verdict = obstacle(pair);

    if (!verdict && isnan(p))
        verdict = "single runs";
    else if (!verdict)
        verdict = p >= COMPARE_SIGNIFICANCE ? "within noise" : change > 0 ? "higher" : "lower";
    json_object_set_new(item, "change", number_json(change));
    json_object_set_new(item, "percent", number_json(change == 0 ? 0 : 100 * change / fabs(from)));
    json_object_set_new(item, "p", number_json(p));
    json_object_set_new(item, "significant",
                        isnan(p) ? json_null() : json_boolean(p < COMPARE_SIGNIFICANCE));
    json_object_set_new(item, "verdict", json_string(verdict));
    json_object_set_new(item, "reason", json_text(reason(pair)));
}

static json_t *pair_json(const struct pairs *pairs, const struct pair *pair, const json_t *row)
{
    const char *counter = json_get_text(row, "counter"), *kind = json_get_text(row, "kind");
    json_t *cpu = json_object_get(row, "cpu");
    json_t *item = json_pack("{so}", "name", json_text(counter ? counter : text_of(row, "name")));

    if (counter) {
        json_object_set_new(item, "counter", json_text(counter));
        json_object_set_new(item, "event", json_text(json_get_text(row, "event")));
    }
    json_object_set(item, "cpu", cpu ? cpu : json_null());
    json_object_set_new(item, "device", json_text(json_get_text(row, "device")));
    json_object_set_new(item, "cpuid", json_text(json_get_text(row, "cpuid")));
    json_object_set_new(item, "kind", json_text(kind ? kind : "metric"));
    json_object_set_new(item, "unit", unit_json(pairs, row));
    json_object_set_new(item, "a", runs_json(pairs, &pair->sides[SIDE_A]));
    json_object_set_new(item, "b", runs_json(pairs, &pair->sides[SIDE_B]));
    return item;
}

void pairs_judge(struct pairs *pairs, json_t *body)
{
    double *p = xcalloc(pairs->count, sizeof *p);

    join_unlike(pairs);
    for (size_t i = 0; i < pairs->count; i++) {
        const struct pair *pair = &pairs->items[i];

        p[i] = obstacle(pair) ? NAN
                              : spread_p_value(&pair->sides[SIDE_A].spread,
                                               &pair->sides[SIDE_B].spread, !pair->fractional);
    }
    p_values_adjust(p, pairs->count);
    json_object_set_new(body, "counters", json_array());
    json_object_set_new(body, "metrics", json_array());
    for (size_t i = 0; i < pairs->count; i++) {
        const struct pair *pair = &pairs->items[i];
        const json_t *row = pair->sides[pair->sides[SIDE_A].row ? SIDE_A : SIDE_B].row;

        if (!row)
            continue;
        json_t *item = pair_json(pairs, pair, row), *list = json_object_get(body, pair->list);
        add_judgement(item, pair, p[i]);
        if (list)
            json_array_append_new(list, item);
        else
            json_object_set_new(body, pair->list, item);
    }
    free(p);
}
