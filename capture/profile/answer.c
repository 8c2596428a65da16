/* The answer of `profile`. */
#include <inttypes.h>
#include <sys/param.h>

#include "capture/profile/internal.h"
#include "capture/report/report.h"
#include "common/text/text.h"

static const char *const by_names[] = {"function", "module", "line", NULL};

/* Fewer cut stacks than this share are not worth a note. */
#define NOTABLE_SHARE 0.01

/* Equal paths are merged only to bound the memory: it takes a third of the time. */
#define UNMERGED_CALLS (1 << 21)

struct asking {
    struct store *store;
    const struct params *params;
    struct capture *captures[SIDES];
    struct profile profile;
    const char *focus;
    bool as_tree, inverted;
    int64_t nodes;
    struct page page;
};

static json_t *integer_if(bool is_known, int64_t number)
{
    return is_known ? json_integer(number) : json_null();
}

json_t *sampled_event_json(const struct sampled_event *event)
{
    return json_pack("{so so so so ss sb}", "event", json_text(event->name), "unit",
                     json_text(event->unit), "period", integer_if(event->period, event->period),
                     "frequency", integer_if(event->frequency, event->frequency), "mode",
                     event->user_only ? "user" : "all", "timeless", event->is_timeless);
}

static json_t *side_json(const struct hit_tally *tally)
{
    const struct sampled_event *event = tally->event;
    struct buckets whole = range_buckets(tally->capture, &tally->range, 1);
    bool is_timed = !event->is_timeless, is_ours = !event->is_imported;

    return json_pack("{so so so so so so sI so so so}", "capture", capture_json(tally->capture),
                     "event", json_text(event->name), "unit", json_text(event->unit), "from",
                     is_timed ? seconds_json(whole.from_ns) : json_null(), "to",
                     is_timed ? seconds_json(whole.to_ns) : json_null(), "hits",
                     integer_if(is_timed, tally->hits), "weight", (json_int_t)tally->weight, "lost",
                     integer_if(is_ours || tally->lost, tally->lost), "throttled",
                     integer_if(is_ours || tally->throttled, tally->throttled), "cut",
                     integer_if(is_ours, tally->cut));
}

static void note_gaps(const struct hit_tally *tally, const char *whose, json_t *notes)
{
    const char *event = tally->event->name;

    if (tally->hits == 0)
        notes_add(notes, "no hit of %s%s is selected", event, whose);
    if (tally->lost)
        notes_add(notes,
                  "%" PRId64 " hits of %s%s were lost in this range, and are in no weight; sample "
                  "less often",
                  tally->lost, event, whose);
    if (tally->throttled)
        notes_add(notes,
                  "the kernel paused %s%s %" PRId64 " times for hitting too often, so its weights "
                  "are too low; sample less often",
                  event, whose, tally->throttled);
    if (!tally->event->is_imported && (double)tally->cut > NOTABLE_SHARE * (double)tally->hits)
        notes_add(notes,
                  "%.0f%% of the stacks of %s%s do not reach their root, so the totals of outer "
                  "functions are too low",
                  100.0 * (double)tally->cut / (double)tally->hits, event, whose);
}

/* A merged capture may lack a stretch of time, and with it the hits. */
static int note_holes(struct store *store, const struct hit_tally *tally, const char *whose,
                      json_t *notes, struct error *err)
{
    char length[TIMESTAMP_TEXT_MAX];
    struct hole *holes;
    size_t count;
    int64_t lacking_ns = 0;
    int rc = capture_read_holes(store, tally->capture, &holes, &count, err);

    for (size_t i = 0; i < count; i++)
        lacking_ns += MAX(0, MIN(holes[i].to_ns, tally->range.to_ns) -
                                 MAX(holes[i].from_ns, tally->range.from_ns));
    free(holes);
    duration_format(length, lacking_ns);
    if (lacking_ns)
        notes_add(notes, "the capture has holes: %s are missing from the weights%s", length, whose);
    return rc;
}

static int parse_shape(struct asking *ask, struct error *err)
{
    static const char *const formats[] = {"json", "tree", NULL};
    const struct params *params = ask->params;
    const char *callers = params_get(params, "callers"), *callees = params_get(params, "callees");
    int by = PROFILE_BY_FUNCTION, format = 0;

    ask->nodes = PROFILE_DEFAULT_NODES;
    if (params_choice(params, "by", by_names, &by, err) < 0 ||
        params_choice(params, "format", formats, &format, err) < 0 ||
        params_bool(params, "inverted", &ask->inverted, err) < 0 ||
        params_int(params, "nodes", 1, PROFILE_MAX_NODES, &ask->nodes, err) < 0 ||
        params_page(params, &ask->page, err) < 0)
        return -1;
    ask->as_tree = format;
    if (callers && callees)
        return error_set(err, ERROR_USAGE, "give callers or callees, not both");
    if (ask->inverted && (!ask->as_tree || callees))
        return error_set(err, ERROR_USAGE, "inverted goes with format=tree, and not with callees");
    if (ask->as_tree && params_get(params, "metric"))
        return error_set(err, ERROR_USAGE, "a tree has no metrics");
    if (!params_get(params, "base") &&
        (params_get(params, "base_from") || params_get(params, "base_to")))
        return error_set(err, ERROR_USAGE, "a range of the base needs a base");
    if (!params_get(params, "limit"))
        ask->page.limit = PROFILE_DEFAULT_ROWS;
    ask->focus = callers ? callers : callees;
    ask->inverted |= ask->profile.wants_callers = callers != NULL;
    ask->profile.tree.by = (enum profile_by)by;
    ask->profile.tree.merges_from = UNMERGED_CALLS;
    ask->profile.tree.spans_builds = params_get(params, "base");
    return 0;
}

/* Loads the request's selection, but of this event; and for the base, in any range of its own. */
static int load_event(struct asking *ask, size_t side, const char *event, struct hit_tally *tally,
                      struct error *err)
{
    const char *from = params_get(ask->params, "base_from"),
               *to = params_get(ask->params, "base_to");
    const char *whose = side == BASE ? " in the base" : "";
    struct params params = {0};

    for (size_t i = 0; i < ask->params->count; i++)
        params_add(&params, ask->params->items[i].name, ask->params->items[i].value);
    params_set(&params, "event", event);
    if (side == BASE && (from || to)) {
        params_set(&params, "from", from);
        params_set(&params, "to", to);
    }

    int rc = hit_tally_load(ask->store, ask->captures[side], &params, &ask->profile.tree, tally,
                            ask->profile.notes, err);

    params_free(&params);
    if (rc < 0)
        return -1;
    note_gaps(tally, whose, ask->profile.notes);
    return note_holes(ask->store, tally, whose, ask->profile.notes, err);
}

static int load_side(struct asking *ask, const char *reference, const char *event,
                     struct error *err)
{
    size_t side = ask->profile.side_count++;

    ask->captures[side] = capture_open(ask->store, reference, err);
    return ask->captures[side] ? load_event(ask, side, event, &ask->profile.sides[side], err) : -1;
}

static int load_base(struct asking *ask, struct error *err)
{
    const char *reference = params_get(ask->params, "base");
    const struct sampled_event *own = ask->profile.sides[OWN].event;

    if (!reference)
        return 0;
    if (load_side(ask, reference, own->name, err) < 0)
        return error_prefix(err, "base");

    const struct sampled_event *base = ask->profile.sides[BASE].event;

    if (!text_equal(own->unit, base->unit))
        return error_set(err, ERROR_INPUT, "%s is weighed in %s, but in the base in %s", own->name,
                         own->unit ? own->unit : "events", base->unit ? base->unit : "events");
    if (own->user_only != base->user_only)
        notes_add(ask->profile.notes, "only one of the two captures sampled the kernel");
    return 0;
}

static int load_metrics(struct asking *ask, struct error *err)
{
    struct profile *profile = &ask->profile;
    const struct sampled_events *events = &profile->sides[OWN].events;
    struct capture named = events_as_series(ask->captures[OWN], events, &profile->tree.arena);
    struct metric_binder *binder = metric_binder_new(ask->store, &named);
    struct metric_names names = {0};
    int rc = metric_names_parse(ask->params, &profile->tree.arena, &names, err);

    for (size_t i = 0; rc == 0 && i < names.count; i++)
        if (metric_bind(binder, names.items[i], NULL, &profile->metrics, err) < 0)
            rc = error_prefix(err, "among the sampled events (record with --sample for each)");
    metric_binder_free(binder);
    for (size_t i = 0; rc == 0 && i < profile->metrics.count; i++) {
        const struct bound_metric *metric = &profile->metrics.items[i];

        for (size_t k = 0; rc == 0 && k < metric->input_count; k++) {
            size_t slot = metric->inputs[k].series[0];

            if (metric->inputs[k].count > 1)
                rc = error_set(err, ERROR_NOT_FOUND, "%s adds up several sampled events as one",
                               metric->name);
            else if (!profile->inputs[slot].event)
                rc = load_event(ask, OWN, events->items[slot].name, &profile->inputs[slot], err);
        }
        notes_add(profile->notes,
                  "a metric is of a row's own hits, and is blank where an event has fewer than %d",
                  PROFILE_METRIC_HITS);
    }
    return rc;
}

static int find_focus(struct asking *ask, struct error *err)
{
    struct call_tree *tree = &ask->profile.tree;
    struct near near = {.wanted = ask->focus};
    bool found = false;

    if (!ask->focus)
        return 0;
    ask->profile.focus = arena_alloc(&tree->arena, tree->place_count + 1);
    for (size_t i = 0; i < tree->place_count; i++)
        found |= ask->profile.focus[i] = text_equal(place_name(tree, &tree->places[i]), ask->focus);
    if (found)
        return 0;
    error_format(err, ERROR_NOT_FOUND, "no selected hit has the %s '%.200s' in its stack",
                 tree->by == PROFILE_BY_MODULE ? "module" : "function", ask->focus);
    for (size_t i = 0; i < tree->place_count; i++)
        near_offer(&near, place_name(tree, &tree->places[i]), NULL);
    near_report(&near, err);
    return -1;
}

static json_t *profile_json(const struct asking *ask)
{
    const struct profile *profile = &ask->profile;
    const struct hit_tally *own = &profile->sides[OWN];
    json_t *body = side_json(own), *events = json_array();

    for (size_t i = 0; i < own->events.count; i++)
        json_array_append_new(events, sampled_event_json(&own->events.items[i]));
    json_object_update_new(
        body,
        json_pack("{so ss so so so}", "events", events, "by", by_names[profile->tree.by], "callers",
                  json_text(profile->wants_callers ? ask->focus : NULL), "callees",
                  json_text(profile->wants_callers ? NULL : ask->focus), "base",
                  profile->side_count > BASE ? side_json(&profile->sides[BASE]) : json_null()));
    if (ask->as_tree)
        flame_describe(profile, ask->inverted, (size_t)ask->nodes, body);
    else
        rows_describe(profile, &ask->page, body);
    json_object_set(body, "notes", profile->notes);
    return body;
}

json_t *capture_answer_profile(struct store *store, const struct params *params, struct error *err)
{
    struct asking ask = {.store = store, .params = params, .profile.notes = json_array()};
    json_t *body = NULL;

    if (parse_shape(&ask, err) == 0 &&
        load_side(&ask, params_get(params, "capture"), params_get(params, "event"), err) == 0 &&
        load_base(&ask, err) == 0 && load_metrics(&ask, err) == 0 && find_focus(&ask, err) == 0)
        body = profile_json(&ask);
    for (size_t side = 0; side < SIDES; side++) {
        hit_tally_free(&ask.profile.sides[side]);
        capture_free(ask.captures[side]);
    }
    for (size_t slot = 0; slot < CAPTURE_MAX_SAMPLED; slot++)
        hit_tally_free(&ask.profile.inputs[slot]);
    bound_metrics_free(&ask.profile.metrics);
    call_tree_free(&ask.profile.tree);
    json_decref(ask.profile.notes);
    return body;
}
