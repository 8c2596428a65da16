/* Captures in the database: writing, reading, reducing and maintaining them. */
#ifndef PMUDB_CAPTURE_STORAGE_STORAGE_H
#define PMUDB_CAPTURE_STORAGE_STORAGE_H

#include "capture/model/model.h"
#include "common/base/base.h"

struct reporter;
struct store;

/*
 * Spans end at multiples of this many intervals since the start, so that a bucket of such a length
 * holds whole spans even though ticks come late or not at all.
 */
#define SPAN_INTERVALS 250

/*
 * Reads a capture, live or not. Functions return -1 or NULL on failure.
 *
 * Hold one read snapshot around a capture_next_span and the capture_read_column calls for that
 * span. Between spans the snapshot may be dropped: go on from the time of the last tick seen.
 * For sums, extremes and buckets use aggregate_run, which is far quicker.
 */

/* A copy in memory, which outlives the snapshot. */
struct capture {
    int64_t id;
    struct capture_info info;
    enum capture_state state; /* a dead recorder's capture is already `interrupted` here */
    int64_t duration_ns;      /* the time of the last tick */
    int64_t ticks;
    struct series *series; /* in slot order, if all were loaded at once */
    size_t series_count;
    struct arena arena; /* owns the text */
};

struct mark {
    int64_t id; /* set by readers; a mark that is added later has a higher one */
    int64_t t_ns;
    char *text;
};

/* The id of the visible capture with this uid, or 0 if there is none. */
int64_t capture_find_uid(struct store *store, const char *uid, struct error *err);

/* The ids of the captures called `name` (NULL: all), oldest first. The caller frees *ids. */
int capture_list(struct store *store, const char *name, int64_t **ids, size_t *count,
                 struct error *err);

/* The ids of the captures whose recorder is alive, oldest first. The caller frees *ids. */
int capture_list_live(struct store *store, int64_t **ids, size_t *count, struct error *err);

/* The true state, given the stored one: a capture whose recorder has died is interrupted. */
enum capture_state capture_probe_state(struct store *store, int64_t id, const char *stored_state);

/* A capture with all its series. ERROR_NOT_FOUND if it is gone. */
struct capture *capture_load(struct store *store, int64_t id, struct error *err);
/* The same without series, which is cheap enough to poll. */
struct capture *capture_load_header(struct store *store, int64_t id, struct error *err);
/* Adds the series of one counter (NULL: of all) to a header; each counter at most once. */
int capture_load_series(struct store *store, struct capture *capture, const char *counter,
                        struct error *err);
/* In place of that, adds the counter's series on one CPU if there is exactly one, else nothing. */
int capture_load_lone_series(struct store *store, struct capture *capture, const char *counter,
                             int64_t cpu, struct error *err);
void capture_free(struct capture *capture); /* accepts NULL */

/* The marks in time order. */
int capture_read_marks(struct store *store, int64_t id, struct mark **marks, size_t *count,
                       struct error *err);
/* The same for those with an id above after_id, at no cost for the others. */
int capture_read_new_marks(struct store *store, int64_t id, int64_t after_id, struct mark **marks,
                           size_t *count, struct error *err);
void marks_free(struct mark *marks, size_t count);

/* Time after kept_from_ns that no tick covers, as between two copies that were merged. */
struct hole {
    int64_t from_ns, to_ns;
};

/* In time order. The caller frees *holes, also on failure. */
int capture_read_holes(struct store *store, const struct capture *capture, struct hole **holes,
                       size_t *count, struct error *err);

/*
 * Reads the first span that has a tick later than after_ns (-1 to start). Returns 1, or 0 if there
 * is none. The span may begin with ticks at or before after_ns: skip those. It is
 * ERROR_NOT_FOUND if the capture has been removed.
 */
int capture_next_span(struct store *store, int64_t id, int64_t after_ns, struct span *span,
                      struct error *err);

/* Reads the samples in `span` of the series in `slot`. */
int capture_read_column(struct store *store, const struct span *span, size_t slot,
                        struct column *column, struct error *err);

/* A capture's tasks. One that was recorded without them has no task counters. */

int capture_read_task_counters(struct store *store, int64_t id, struct arena *arena,
                               struct task_counters *counters, struct error *err);
/* A task that a step names. Its text lives in the arena. */
int capture_read_task(struct store *store, int64_t id, int64_t number, struct arena *arena,
                      struct task *task, struct error *err);

/* What a visitor is shown lasts for the call. It gives 0 to go on; else the walk gives the same. */
typedef int task_fn(void *context, const struct task *task, struct error *err);
typedef int task_step_fn(void *context, const struct task_step *step, struct error *err);

/* In order, from the number `first` on. */
int capture_walk_tasks(struct store *store, int64_t id, int64_t first, task_fn *visit,
                       void *context, struct error *err);
/* The steps that end in (after_ns, until_ns], in order. */
int capture_walk_task_steps(struct store *store, int64_t id, int64_t after_ns, int64_t until_ns,
                            task_step_fn *visit, void *context, struct error *err);
/* Reports one whose values cannot be read. */
int task_step_damaged(const struct task_step *step, struct error *err);

/* A capture's hits. Hold one snapshot around a walk and the reading of its stacks. */

#define HIT_BLOCK_SIZE 1024
#define NO_NODE UINT32_MAX

#define SET_BITS 20

/* Of a set's text, frame or stack, as the views give it. */
static inline int64_t set_item_id(int64_t set, size_t number)
{
    return (int64_t)(((uint64_t)set << SET_BITS) + number);
}

struct stored_hit {
    int64_t t_ns, task, weight;
    int cpu;
    uint32_t event;
    uint32_t stack; /* its number in a set, from 1 */
};

/* Some hits of one event. */
struct hit_run {
    int64_t set; /* the id of the set that has their stacks */
    size_t count;
    struct stored_hit hits[HIT_BLOCK_SIZE];
};

struct hit_range {
    int64_t after_ns, until_ns; /* (after, until] */
    uint64_t events;            /* a bit for each slot */
};

/* Stacks, as a forest in which they share their outer frames. Start from all zero. */
struct stack_set {
    int64_t id;
    struct set_stack {
        uint32_t leaf; /* a node */
        uint16_t depth, shared;
        bool is_cut;
    } * stacks;
    struct set_node {
        uint32_t frame, caller; /* a root's caller is NO_NODE */
    } * nodes;
    struct frame *frames; /* each has a function */
    const char **texts;
    size_t stack_count, node_count, node_room, frame_count, text_count;
    struct arena arena;
};

typedef int hit_run_fn(void *context, const struct hit_run *run, struct error *err);

/* A capture that was not profiled has none. */
int capture_read_sampled_events(struct store *store, int64_t id, struct arena *arena,
                                struct sampled_events *events, struct error *err);
/* Shows what is kept of the range, set by set, and roughly in time order. */
int capture_walk_hits(struct store *store, const struct capture *capture, struct hit_range range,
                      hit_run_fn *visit, void *context, struct error *err);
/* Sets the end of a range that holds some thousands of hits. Returns 1, or 0 if none is left. */
int capture_next_hits(struct store *store, int64_t id, int64_t after_ns, int64_t *until_ns,
                      struct error *err);
/* Appends those in (after_ns, until_ns]. The caller frees *losses, also on failure. */
int capture_read_losses(struct store *store, int64_t id, int64_t after_ns, int64_t until_ns,
                        struct hit_loss **losses, size_t *count, struct error *err);

/* Makes `set` hold the run's stacks. It stays as it is if it does. */
int stack_set_cover(struct store *store, struct stack_set *set, const struct hit_run *run,
                    struct error *err);
void stack_set_free(struct stack_set *set);
/* The hit with its stack, whose text is the set's. */
struct hit stack_set_expand(const struct stack_set *set, const struct stored_hit *stored,
                            struct frame frames[HIT_MAX_DEPTH]);

/* Walks a capture tick by tick, holding no snapshot between calls. */

struct cursor {
    /* The current tick. */
    int64_t t_ns, dt_ns;
    struct sample *samples; /* for each of the series */

    const struct reserve *reserve; /* the caller may set it, if `series` are in its capture */

    struct store *store;
    const struct capture *capture;
    const struct series *series;
    size_t count;
    int64_t until_ns;
    struct span span;
    size_t at;
    struct column *columns;
};

/*
 * Over the ticks in (after_ns, until_ns] of `count` series; -1 is before the first tick. The
 * capture and the series must outlive it. Reading begins at the first cursor_next.
 */
struct cursor *cursor_new(struct store *store, const struct capture *capture,
                          const struct series *series, size_t count, int64_t after_ns,
                          int64_t until_ns);
/* The same for all the capture's series, up to its last tick. */
struct cursor *cursor_over(struct store *store, const struct capture *capture, int64_t after_ns);
void cursor_free(struct cursor *cursor); /* accepts NULL */

/*
 * Gives 1, 0 at the end or -1. It fails rather than leave a hole, if the capture is removed or
 * retention drops ticks that it had when it was loaded and that are still to come.
 */
int cursor_next(struct cursor *cursor, struct error *err);

/*
 * Gives cursors a head start on retention: copies the ticks that it would drop in the next hour, up
 * to 128 MiB. Hold the snapshot that loaded the capture, which must outlive it. NULL on failure.
 */
struct reserve *reserve_take(struct store *store, const struct capture *capture, struct error *err);
void reserve_free(struct reserve *reserve); /* accepts NULL */

/*
 * Reduces a capture's samples to a summary for each time bucket, from stored summaries wherever a
 * bucket holds a whole span. Hold one read snapshot from loading the capture to the last call.
 */

/*
 * Bucket k is the time in (from + k * step, from + (k + 1) * step], except that the last ends at
 * `to`.
 */
struct buckets {
    int64_t from_ns, to_ns, step_ns;
    size_t count;
    bool closed;      /* a tick exactly at `from` goes in the first bucket too */
    int64_t *ends_ns; /* if not NULL, where each ends, in place of a step */
};

int64_t buckets_start(const struct buckets *buckets, size_t bucket);
int64_t buckets_end(const struct buckets *buckets, size_t bucket);
/* The bucket that holds a time, or else the nearest. There must be one. */
size_t buckets_find(const struct buckets *buckets, int64_t t_ns);

/* The time that a tick stands for: its dt, but never past the tick before or the capture's start.
 */
struct tick_extent {
    int64_t from_ns, to_ns;
};

/* That of the first tick later than t_ns. Returns 1, 0 if there is none, or -1. */
int capture_tick_after(struct store *store, const struct capture *capture, int64_t t_ns,
                       struct tick_extent *extent, struct error *err);

/*
 * At most `count` (>= 1) equal buckets over (from_ns, to_ns], and at least one. From 0 they are
 * closed, so buckets_over(0, capture->duration_ns, 1) is the whole capture.
 */
struct buckets buckets_over(int64_t from_ns, int64_t to_ns, size_t count);

/*
 * Series to combine tick by tick, as indexes into capture->series: summed, or averaged if the first
 * is a gauge with average_cores. A part without a value lowers the tick's coverage.
 */
struct selection {
    const size_t *series;
    size_t count; /* at least 1 */
};

/* Which buckets a tick goes in. */
enum tick_rule {
    TICKS_WHOLE,  /* the one in which it ends */
    TICKS_SHARED, /* all that it overlaps, with a share of its interval and of a delta's value */
    TICKS_HELD, /* the one in which it ends, and whole again in those it overlaps that have none */
};

/*
 * One selection, or the inputs of a formula. Inputs are measured together: a CPU (and device) that
 * one input missed at a tick is left out of all, and a tick counts only if every input still has a
 * value. So the inputs' summaries share `n` and `measured_ns`.
 */
struct aggregate_job {
    const struct selection *inputs;
    size_t input_count; /* at least 1 */
    enum tick_rule rule;
    bool sums_suffice;    /* the summaries' min, max and last will not be looked at */
    bool first_has_ticks; /* of another capture, so TICKS_HELD lends that bucket none */
    /* Called in time order for each bucket that has a tick, with a summary for each input. */
    void (*emit)(void *context, size_t bucket, const struct summary *summaries);
    /*
     * If not NULL, every sample is read, and this is shown ticks [begin, end) of a column for each
     * input before their bucket is emitted. Returns -1 to fail. Not with TICKS_SHARED.
     */
    int (*visit)(void *context, const struct span *span, const struct column *columns, size_t begin,
                 size_t end, struct error *err);
    void *context;
};

/* Runs all the jobs in one pass over the capture. Returns -1 on failure. */
int aggregate_run(struct store *store, const struct capture *capture, const struct buckets *buckets,
                  const struct aggregate_job *jobs, size_t job_count, struct error *err);

/*
 * Writes one capture, tick by tick. The writer cuts ticks into spans, seals them and keeps
 * the summaries; its memory depends on the number of series, not on the number of ticks.
 *
 * Functions return -1 or NULL on failure. None may be called inside a transaction. Text is copied.
 */

struct capture_writer;

enum writer_mode {
    /*
     * Visible at once, as `recording`. add_series, append and mark only queue in memory, so they
     * never wait for the database, and one thread may call them while another is in commit.
     */
    WRITER_LIVE,
    /* Hidden until finish. append commits by itself, in short steps. One thread only. */
    WRITER_BULK,
};

/* Bytes of ticks that a live writer queues before append fails with ERROR_LIMIT. */
#define WRITER_MAX_QUEUE (256 << 20)

/* Creates the capture and takes its lock. */
struct capture_writer *capture_writer_open(struct store *store, const struct capture_info *info,
                                           enum writer_mode mode, struct error *err);

/*
 * The same in two steps, so that a live capture appears at once with what was added between them.
 * Until it is created, and if that fails, its id is 0 and it must not be committed.
 */
struct capture_writer *capture_writer_new(struct store *store, const struct capture_info *info,
                                          enum writer_mode mode);
int capture_writer_create(struct capture_writer *writer, const struct capture_info *info,
                          struct error *err);

int64_t capture_writer_id(const struct capture_writer *writer);

/* Corrects info.started_ns, from the next commit on. */
void capture_writer_set_start(struct capture_writer *writer, int64_t started_ns);

/* Add it before the first tick that is after it. */
void capture_writer_anchor(struct capture_writer *writer, struct anchor anchor);

/* Returns the series' slot: 0, 1, 2 and so on. It is NULL at the ticks already appended. */
int capture_writer_add_series(struct capture_writer *writer, const struct series *series,
                              struct error *err);

/*
 * Adds the interval of length dt_ns (>= 0) that ends at t_ns (>= 0, and after the last tick).
 * samples[slot] is each series' sample; series from `count` on are NULL. Coverage is stored as
 * given, so round it to the digits that mean something: each takes a byte.
 */
int capture_writer_append(struct capture_writer *writer, int64_t t_ns, int64_t dt_ns,
                          const struct sample *samples, size_t count, struct error *err);

/* Says, once, what the values of the task steps are. */
void capture_writer_set_task_counters(struct capture_writer *writer,
                                      const struct task_counters *counters);
/* Adds a task, or replaces the one of that number. Put it before a step that names it. */
void capture_writer_put_task(struct capture_writer *writer, const struct task *task);
/* Adds the step that ends at the next tick to be appended. The two are committed together. */
int capture_writer_add_task_step(struct capture_writer *writer, const struct task_step *step,
                                 struct error *err);

/* Returns the event's slot: 0, 1, 2 and so on. */
int capture_writer_add_sampled_event(struct capture_writer *writer,
                                     const struct sampled_event *event, struct error *err);
/*
 * Adds a hit, and its stack if that is new. Hits need no order, and may lag behind the ticks. Put
 * its task first. A live writer only queues these, from any thread.
 */
int capture_writer_add_hit(struct capture_writer *writer, const struct hit *hit, struct error *err);
int capture_writer_add_hit_loss(struct capture_writer *writer, const struct hit_loss *loss,
                                struct error *err);

/* Adds a mark with the next commit. */
int capture_writer_mark(struct capture_writer *writer, int64_t t_ns, const char *text,
                        struct error *err);

/*
 * Stores all that is queued, in one transaction, and applies keep_ns and expire_ns. It waits for
 * the writers' lock. A failure to get the lock loses nothing; after any other, only close is of
 * use.
 */
int capture_writer_commit(struct capture_writer *writer, struct error *err);

/*
 * Commits and ends the capture in `state` (complete or interrupted). exit_status, if not NULL,
 * replaces the one in info.
 */
int capture_writer_finish(struct capture_writer *writer, enum capture_state state,
                          const int *exit_status, struct error *err);

/*
 * Frees the writer (NULL is fine) and releases the lock. Without a finish, a live capture is left
 * `interrupted` at its last commit and a bulk one is deleted.
 */
void capture_writer_close(struct capture_writer *writer);

/* Changes to stored captures. Each runs its own transactions, and returns -1 on failure. */

/*
 * Clears up behind writers that died: stores `interrupted` for recorders, and deletes what is left
 * of imports and removals. For every command that writes; it writes nothing if all is well.
 */
int capture_recover(struct store *store, struct error *err);

/*
 * Hides the capture at once, deletes it in short steps and gives the space back. Refuses one that
 * is being recorded.
 */
int capture_remove(struct store *store, int64_t id, struct error *err);

int capture_add_mark(struct store *store, int64_t id, int64_t t_ns, const char *text,
                     struct error *err);

struct label_changes {
    struct labels set;
    ARENA_LIST(const char) removed; /* keys */
};

/* Changes all of the captures, or none. */
int captures_relabel(struct store *store, const int64_t *ids, size_t count,
                     const struct label_changes *changes, struct error *err);

/*
 * Copies captures from one database to another. The copies stay hidden until they are published
 * together, so an import is all or nothing even if it is killed. Call these outside any
 * transaction.
 */

struct copier;

struct copy_source {
    struct store *store;
    const struct capture *capture; /* with all its series */
};

/* Copies into `store`. reporter may be NULL. */
struct copier *copier_new(struct store *store, const struct reporter *reporter);

/*
 * Copies a capture, as far as it went when it was loaded, and gives its new id or -1. The copy of a
 * live one is `interrupted`.
 */
int64_t copier_add(struct copier *copier, const struct copy_source *source, const char *name,
                   struct error *err);

/* Ends a bulk writer's capture, in place of capture_writer_finish. Returns 0 or -1. */
int copier_adopt(struct copier *copier, struct capture_writer *writer, struct error *err);

/*
 * Gives capture *id the ticks and marks that only another copy of it has. New ticks give it a new
 * id. Returns 1, 0 if there was nothing to add, or -1.
 */
int copier_update(struct copier *copier, int64_t *id, const struct copy_source *other,
                  struct error *err);

/* For every new capture; one that was here gets only the keys it lacks. They must outlive it. */
void copier_label(struct copier *copier, const struct labels *labels);

/* Makes every change visible, in one transaction. Returns 0 or -1. */
int copier_publish(struct copier *copier, struct error *err);

/* Deletes the copies that were not published, or else the captures that they replaced. */
void copier_free(struct copier *copier);

#endif
