/* A profile as a table: hot places, or the callers or callees of one. */
#include "capture/profile/internal.h"

#define NO_ROW UINT32_MAX

struct place_row {
    const struct place *place;
    int64_t self[SIDES], total[SIDES];
    uint32_t open; /* its calls on the path being walked */
};

/* The place whose row a call counts for. */
static inline uint32_t row_of(const struct profile *profile, size_t index)
{
    const struct call *call = &profile->tree.calls[index];

    if (!profile->focus)
        return call->place;
    if (call->caller == 0)
        return NO_ROW;

    uint32_t caller = profile->tree.calls[call->caller].place;

    if (profile->wants_callers)
        return profile->focus[call->place] ? caller : NO_ROW;
    return profile->focus[caller] ? call->place : NO_ROW;
}

/* A total is the weight that the walk passes while its row is open, so a recursion counts once. */
static void add_up(const struct profile *profile, size_t side, struct place_row *rows)
{
    const struct call *calls = profile->tree.calls;
    const struct hit_tally *tally = &profile->sides[side];
    int64_t passed = 0;

    for (uint32_t call = calls[0].first_callee; call;) {
        uint32_t row = row_of(profile, call), next = calls[call].first_callee;
        int64_t self = hit_tally_self(tally, call).weight;

        if (row != NO_ROW) {
            rows[row].self[side] += self;
            rows[row].total[side] -= rows[row].open++ ? 0 : passed;
        }
        passed += self;
        for (; !next && call; call = calls[call].caller) {
            if ((row = row_of(profile, call)) != NO_ROW)
                rows[row].total[side] += --rows[row].open ? 0 : passed;
            next = calls[call].sibling;
        }
        call = next;
    }
}

static int by_weight(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct place_row *a = left, *b = right;
    /* Without a base, the change is the weight itself. */
    int64_t self = llabs(b->self[OWN] - b->self[BASE]) - llabs(a->self[OWN] - a->self[BASE]);
    int64_t total = llabs(b->total[OWN] - b->total[BASE]) - llabs(a->total[OWN] - a->total[BASE]);
    int64_t order = profile->focus ? (total ? total : self) : (self ? self : total);

    return order ? (order > 0) - (order < 0) : places_compare(a->place, b->place);
}

/* By place, the hits of an event that are its row's own. */
static struct amount *self_amounts(const struct profile *profile, const struct hit_tally *tally)
{
    struct amount *amounts = xcalloc(profile->tree.place_count + 1, sizeof *amounts);

    for (size_t call = 1; call < tally->count; call++) {
        uint32_t row = row_of(profile, call);

        if (row != NO_ROW) {
            amounts[row].weight += tally->self[call].weight;
            amounts[row].hits += tally->self[call].hits;
        }
    }
    return amounts;
}

static json_t *metric_json(const struct profile *profile, const struct bound_metric *metric,
                           struct amount *const *by_slot, size_t place)
{
    const struct hit_tally *own = &profile->sides[OWN];
    struct buckets whole = range_buckets(own->capture, &own->range, 1);
    struct summary *summaries = xcalloc(metric->input_count, sizeof *summaries);
    bool is_trusted = true;

    for (size_t i = 0; i < metric->input_count; i++) {
        struct amount amount = by_slot[metric->inputs[i].series[0]][place];

        is_trusted &= amount.hits >= PROFILE_METRIC_HITS;
        summary_add_sample(&summaries[i], sample_integer(amount.weight),
                           whole.to_ns - whole.from_ns, SERIES_DELTA);
    }

    json_t *value = is_trusted ? value_json(bound_metric_value(metric, summaries)) : json_null();

    free(summaries);
    return value;
}

static json_t *rows_json(const struct profile *profile, const struct place_row *rows, size_t count)
{
    struct amount *by_slot[CAPTURE_MAX_SAMPLED] = {0};
    json_t *list = json_array();

    for (size_t slot = 0; slot < CAPTURE_MAX_SAMPLED; slot++)
        if (profile->inputs[slot].event)
            by_slot[slot] = self_amounts(profile, &profile->inputs[slot]);
    for (const struct place_row *row = rows; row < rows + count; row++) {
        json_t *item = place_json(profile, row->place, row->self, row->total);
        json_t *metrics = json_object();

        for (size_t i = 0; i < profile->metrics.count; i++)
            json_object_set_new(metrics, profile->metrics.items[i].name,
                                metric_json(profile, &profile->metrics.items[i], by_slot,
                                            (size_t)(row->place - profile->tree.places)));
        json_object_set_new(item, "metrics", metrics);
        json_array_append_new(list, item);
    }
    for (size_t slot = 0; slot < CAPTURE_MAX_SAMPLED; slot++)
        free(by_slot[slot]);
    return list;
}

void rows_describe(const struct profile *profile, const struct page *page, json_t *body)
{
    struct place_row *rows = xcalloc(profile->tree.place_count + 1, sizeof *rows);
    json_t *metrics = json_array();
    size_t count = 0;

    for (size_t side = 0; side < profile->side_count; side++)
        add_up(profile, side, rows);
    for (size_t i = 0; i < profile->tree.place_count; i++) {
        rows[i].place = &profile->tree.places[i];
        if (rows[i].total[OWN] || rows[i].total[BASE])
            rows[count++] = rows[i];
    }
    qsort_r(rows, count, sizeof *rows, by_weight, (void *)profile);

    size_t begin = (size_t)page->offset < count ? (size_t)page->offset : count;
    size_t shown = (size_t)page->limit < count - begin ? (size_t)page->limit : count - begin;

    for (size_t i = 0; i < profile->metrics.count; i++)
        json_array_append_new(metrics, bound_metric_json(&profile->metrics.items[i]));
    json_object_set_new(body, "metrics", metrics);
    json_object_set_new(body, "rows", rows_json(profile, rows + begin, shown));
    page_describe(page, (int64_t)count, body);
    free(rows);
}
