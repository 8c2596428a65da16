/* The code behind a capture's counts. Functions give -1 or NULL on failure. */
#ifndef PMUDB_CAPTURE_PROFILE_PROFILE_H
#define PMUDB_CAPTURE_PROFILE_PROFILE_H

#include "capture/select/select.h"

#define PROFILE_DEFAULT_ROWS 20
#define PROFILE_DEFAULT_NODES 2000
#define PROFILE_MAX_NODES 50000
#define PROFILE_MAX_CALLS (1 << 23) /* in one answer */
/* With fewer hits of an input than this, chance alone moves a ratio by a fifth. */
#define PROFILE_METRIC_HITS 50

/*
 * GET /captures/{capture}/profile. Parameters: capture; event (default: the first); from, to, cpu,
 * pid, tid and comm; by (function, module or line); callers or callees; base, with base_from and
 * base_to; and then either metric (repeatable), limit and offset, or format=tree, inverted and
 * nodes. The body is `Profile` in service/api/schemas.json.
 */
json_t *capture_answer_profile(struct store *store, const struct params *params, struct error *err);

/* event, unit, period, frequency, mode, timeless. */
json_t *sampled_event_json(const struct sampled_event *event);

/* Hits, added up over one tree of calls. */

enum profile_by {
    PROFILE_BY_FUNCTION,
    PROFILE_BY_MODULE,
    PROFILE_BY_LINE,
};

/* What frames that are not told apart have in common. */
struct place {
    const char *function, *module, *file;
    int64_t line;
    bool is_kernel;
    const struct hit_tally *first; /* the one that met it first */
};

/* A path from the root, which is call 0 and has no place. A caller comes before its callees. */
struct call {
    uint32_t caller, place;
    uint32_t first_callee, sibling; /* a list that ends with 0 */
};

/* Set the first three, and zero the rest. */
struct call_tree {
    enum profile_by by;
    bool spans_builds;  /* a function is the same whatever its file is called */
    size_t merges_from; /* a path may have several of the calls before this, which is quicker */
    struct place *places;
    struct call *calls;
    size_t place_count, call_count, call_room;

    struct map known_places;
    struct pair_index known_calls;
    struct arena arena;
};

/* The selected hits of one event of one capture. Start from all zero. */
struct hit_tally {
    const struct capture *capture;
    struct sampled_events events; /* all that it has */
    const struct sampled_event *event;
    struct time_range range;
    int64_t hits, weight, lost, throttled, cut;
    struct amount {
        int64_t weight, hits;
    } * self; /* by call: use hit_tally_self */
    size_t count;
};

static inline struct amount hit_tally_self(const struct hit_tally *tally, size_t call)
{
    return call < tally->count ? tally->self[call] : (struct amount){0};
}

/*
 * Adds what event, from, to, cpu, pid, tid and comm select to the tree. Hold the snapshot that
 * loaded the capture, with its series. `notes` is a JSON array.
 */
int hit_tally_load(struct store *store, const struct capture *capture, const struct params *params,
                   struct call_tree *tree, struct hit_tally *tally, json_t *notes,
                   struct error *err);
void hit_tally_free(struct hit_tally *tally);
void call_tree_free(struct call_tree *tree);

#endif
