/* Which captures, series and times a request selects. Functions give -1 or NULL on failure. */
#ifndef PMUDB_CAPTURE_SELECT_SELECT_H
#define PMUDB_CAPTURE_SELECT_SELECT_H

#include "capture/storage/storage.h"
#include "common/number/number.h"

struct params;

/* Captures. */

/*
 * A CAPTURE is an id, "latest" or NULL, or else stands for runs: those of a name, or failing that
 * of NAME@KEY=VALUE,... where an empty NAME is any. None is ERROR_NOT_FOUND.
 */

struct capture_ids {
    int64_t *ids;
    size_t count;
};

/* All its runs, oldest first. The caller frees runs->ids, also on failure. */
int capture_resolve_all(struct store *store, const char *reference, struct capture_ids *runs,
                        struct error *err);
/* The newest. */
int64_t capture_resolve(struct store *store, const char *reference, struct error *err);
/* capture_resolve, then capture_load. */
struct capture *capture_open(struct store *store, const char *reference, struct error *err);

/*
 * The captures that pass the parameters name, state, label (KEY=VALUE or KEY, repeatable), q (text
 * in the name, command, host or a label), since and until; ordered by sort and order, else newest
 * first. The caller frees found->ids, also on failure.
 */
int capture_search(struct store *store, const struct params *params, struct capture_ids *found,
                   struct error *err);

/* Reads an age (7d), a date or a local time as Unix time. `name` is what the message calls it. */
int age_parse(const char *name, const char *text, int64_t *unix_ns, struct error *err);

/*
 * Counters by name. A name is a counter's own, else that in another letter case, else its event
 * under any spelling: perf's aliases, Arm's mnemonic or a raw code.
 */

/* Counts of different modes must not meet in one metric: their ratio means nothing. */
enum pool_mode {
    POOL_ALL_MODES,
    POOL_USER_MODE,
    POOL_ANY_MODE, /* for a user's formula, which is taken at its word */
};

/* Series grouped by counter. */
struct pool {
    const struct capture *capture;
    size_t *series;             /* sorted by counter, then slot */
    struct selection *counters; /* runs of `series`, in order of their first slot */
    size_t counter_count;
};

/* `among` may be NULL, for all the series. */
void pool_init(struct pool *pool, const struct capture *capture, const struct selection *among);
void pool_free(struct pool *pool);

/* What the series of one of the pool's counters have in common. */
static inline const struct series *pool_first(const struct pool *pool,
                                              const struct selection *counter)
{
    return &pool->capture->series[counter->series[0]];
}

/* For a formula: the one counter that the name fits best, or NULL. */
const struct selection *pool_find(const struct pool *pool, const char *name, enum pool_mode mode);

/* Whether the name fits two counters that differ only in letter case. */
bool pool_is_ambiguous(const struct pool *pool, const char *name);

/* The counters that some names select, in the order found. It owns its text. Zeroed: empty. */
struct counter_set {
    ARENA_LIST(char) names;
    struct map members;
    struct arena arena;
};

/*
 * Adds the counter with exactly this name, or else all that the name fits. Fails, with
 * ERROR_NOT_FOUND and near names, if there is none.
 */
int counter_set_add(struct counter_set *set, const struct pool *pool, const char *name,
                    struct error *err);
/* Adds each `counter` parameter. The capture has all its series loaded. */
int counter_set_parse(struct counter_set *set, const struct capture *capture,
                      const struct params *params, struct error *err);
/* An empty set keeps all. */
bool counter_set_keeps(const struct counter_set *set, const struct series *series);
void counter_set_free(struct counter_set *set);

/* Which series the cpu and device parameters keep, and how `by` sets them apart. */

#define FILTER_MAX_ITEMS 4096 /* CPU ranges and devices together */

/* An empty list keeps all. */
struct series_filter {
    struct cpu_range *cpus;
    size_t cpu_count;
    const char **devices; /* these point into the params */
    size_t device_count;
    bool by_cpu, by_device;
};

/* Reads cpu, device and by. Free the filter even on failure. */
int filter_parse(const struct params *params, struct series_filter *filter, struct error *err);
void filter_free(struct series_filter *filter);

bool filter_keeps(const struct series_filter *filter, const struct series *series);

/* Series in the groups that `by` sets apart. */
struct series_groups {
    const struct series_filter *filter;
    const struct capture *capture;
    struct selection rest;
};

/* The groups of the series in `among` (NULL: all) that the filter keeps. They live in the arena. */
struct series_groups filter_groups(const struct series_filter *filter,
                                   const struct capture *capture, const struct selection *among,
                                   struct arena *arena);
/* Takes the next group. False when none is left. */
bool series_groups_next(struct series_groups *groups, struct selection *group);

/* Which tasks the pid, tid and comm parameters keep. */

struct task_filter {
    int64_t pid, tid; /* -1 for any */
    const char *comm; /* a thread's name or its process's, or NULL; it points into the params */
};

int task_filter_parse(const struct params *params, struct task_filter *filter, struct error *err);
bool task_filter_keeps(const struct task_filter *filter, int pid, int tid, const char *comm,
                       const char *process);

/* Times, in nanoseconds since the capture's start. What is no time is ERROR_USAGE. */

/*
 * Reads a time since the start (90, 1.5m), before the end (-30s; at the earliest the start), or by
 * the wall clock, which may lie before the start. `name` is what the message calls it.
 */
int range_parse_time(const struct capture *capture, const char *name, const char *text,
                     int64_t *t_ns, struct error *err);

struct time_range {
    int64_t from_ns, to_ns; /* by default, all that the capture has kept */
    bool has_from, has_to;
};

/* Reads from and to, each a time or a mark's text. Either may lie outside the capture. */
int range_parse(struct store *store, const struct capture *capture, const struct params *params,
                struct time_range *range, struct error *err);

/* At most `points` buckets over the part of the range that the capture has. */
struct buckets range_buckets(const struct capture *capture, const struct time_range *range,
                             size_t points);

/* What a reader must know about an answer's range. `notes` is a JSON array of sentences. */

/* Adds a note, unless it is there already. */
void notes_add(json_t *notes, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * range_parse, for an answer about stored ticks. A range that misses the capture is
 * ERROR_NOT_FOUND, and one that reaches past it gets a note. Both name the captures that have that
 * time.
 */
int range_select(struct store *store, const struct capture *capture, const struct params *params,
                 struct time_range *range, json_t *notes, struct error *err);

/* What share ticked_ns is of the capture's time in (from_ns, to_ns]. The rest is holes. */
double range_ticked_share(const struct capture *capture, int64_t from_ns, int64_t to_ns,
                          int64_t ticked_ns);

/* How far whole ticks are from a range. All but the length are 0 if it is under a hundredth. */
struct range_fit {
    int64_t length_ns;    /* of the part of the range that is in the capture */
    int64_t foreign_ns;   /* of its first tick, before the range */
    int64_t uncounted_ns; /* of the range, in a tick that ends after it */
    int64_t cut_tick_ns;  /* the longer of those two ticks */
    bool in_hole;         /* no tick overlaps it */
};

int range_fit(struct store *store, const struct capture *capture, const struct time_range *range,
              struct range_fit *fit, struct error *err);
/* With `split`, ticks are shared out and not counted whole. */
void range_fit_note(const struct range_fit *fit, bool split, json_t *notes);

/* A timeline: a name's captures on the wall clock. Its times are Unix times. */

#define TIMELINE_MAX_NS (INT64_MAX / 2)

/* The time (from_ns, to_ns], from one capture, whose own times are offset_ns less. */
struct timeline_piece {
    size_t member; /* among the timeline's captures */
    int64_t from_ns, to_ns, offset_ns;
    bool is_cut; /* its capture has the time just before it too, but another piece took that */
};

struct timeline {
    struct capture *whole; /* stands for all in ranges and buckets; its start is 1970, its id 0 */
    struct capture **captures; /* without their series, oldest first; at least one */
    size_t count;
    struct timeline_piece *stretches; /* all that they have, the strongest claim first */
    size_t stretch_count;
    struct timeline_piece *pieces; /* what is left of those, in time order and never overlapping */
    size_t piece_count;
};

/* For any CAPTURE; an id or `latest` stands for its name. Hold one snapshot while using it. */
struct timeline *timeline_open(struct store *store, const char *reference, struct error *err);
void timeline_free(struct timeline *timeline); /* accepts NULL */

/* Makes the pieces afresh, without the captures whose flag is set. */
void timeline_cut(struct timeline *timeline, const bool *left_out);
/* For counting ticks whole: drops each one that began in another piece's time. */
int timeline_snap(struct store *store, struct timeline *timeline, struct error *err);

/* As range_parse. A bare number is in Unix seconds, and a mark is any of its captures'. */
int timeline_range(struct store *store, const struct timeline *timeline,
                   const struct params *params, struct time_range *range, struct error *err);
/* Tells of gaps, overlaps and unlike captures in the range. */
void timeline_note(const struct timeline *timeline, const struct time_range *range, json_t *notes);
/* In time order. Call marks_free also on failure. */
int timeline_read_marks(struct store *store, const struct timeline *timeline, struct mark **marks,
                        size_t *count, struct error *err);

/* How much of a range one piece has, and all of them. */
int64_t timeline_overlap(const struct timeline_piece *piece, int64_t from_ns, int64_t to_ns);
int64_t timeline_covered(const struct timeline *timeline, int64_t from_ns, int64_t to_ns);
/* For each capture, whether it has a piece in the range. The caller frees it. */
bool *timeline_members(const struct timeline *timeline, int64_t from_ns, int64_t to_ns);
/* The piece's part of the buckets' range, as one bucket in its capture's time; or none. */
struct buckets timeline_piece_range(const struct timeline_piece *piece, const struct buckets *wall);

#endif
