/* What the files of capture/profile share. */
#ifndef PMUDB_CAPTURE_PROFILE_INTERNAL_H
#define PMUDB_CAPTURE_PROFILE_INTERNAL_H

#include "capture/metrics/metrics.h"
#include "capture/profile/profile.h"
#include "common/json/json.h"

/* Makes room for so many more calls, and the root. */
void call_tree_reserve(struct call_tree *tree, size_t calls);
/* Each finds one, or adds it. */
uint32_t call_tree_place(struct call_tree *tree, const struct frame *frame,
                         const struct hit_tally *tally);
uint32_t call_tree_call(struct call_tree *tree, uint32_t caller, uint32_t place);

/* What a place goes by in `callers` and `callees`. It may be NULL. */
static inline const char *place_name(const struct call_tree *tree, const struct place *place)
{
    return tree->by == PROFILE_BY_MODULE ? place->module : place->function;
}

/* By call, a tally's weight there and in all that it calls. The caller frees it. */
int64_t *call_tree_totals(const struct call_tree *tree, const struct hit_tally *tally);

/* A capture with a series for each sampled event, so that names and metrics bind as anywhere. */
struct capture events_as_series(const struct capture *capture, const struct sampled_events *events,
                                struct arena *arena);

enum {
    OWN,
    BASE,
    SIDES,
};

/* A request, with its hits loaded. */
struct profile {
    struct call_tree tree;
    struct hit_tally sides[SIDES];
    size_t side_count;
    bool *focus;        /* by place, whether callers or callees names it; NULL without them */
    bool wants_callers; /* rather than callees */
    struct bound_metrics metrics;
    struct hit_tally inputs[CAPTURE_MAX_SAMPLED]; /* by slot, of the events that metrics need */
    json_t *notes;
};

/* A Place of service/api/schemas.json. `place` may be NULL. */
json_t *place_json(const struct profile *profile, const struct place *place,
                   const int64_t self[SIDES], const int64_t total[SIDES]);
int places_compare(const struct place *a, const struct place *b);

/* Each adds its members to an answer's body. */
void rows_describe(const struct profile *profile, const struct page *page, json_t *body);
void flame_describe(const struct profile *profile, bool inverted, size_t nodes, json_t *body);

#endif
