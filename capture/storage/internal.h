/* What the files of capture/storage share. */
#ifndef PMUDB_CAPTURE_STORAGE_INTERNAL_H
#define PMUDB_CAPTURE_STORAGE_INTERNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/block/block.h"
#include "capture/model/model.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "schema/schema.h"

/* Reads and writes the rows of spans and blocks. Functions return -1 on failure. */

/* Added to the slot of a counter's first series, it gives the slot of all of them combined. */
#define SLOT_COMBINED CAPTURE_MAX_SERIES

/* What a block says of itself. */
struct block_traits {
    size_t parts; /* 1 unless it is combined */
    bool whole;   /* every part has a value at every tick */
};

/* The key of a block, given its span, or of a digest, given its chapter. */
static inline int64_t slot_key(int64_t owner, size_t slot)
{
    return (int64_t)((uint64_t)owner << 16 | slot);
}

/* Not measured is stored as 0. */
struct sql_value rows_parameter(struct value value);
/* Valid until the next step. */
struct unpacker rows_blob(sqlite3_stmt *statement, int column);
/* Reports a row that cannot be decoded. */
int rows_damaged(const char *table, int64_t id, struct error *err);

/* Stores ticks [begin, span->count) as a new span, and returns its id. */
int64_t span_insert(struct store *store, int64_t capture, const struct span *span, size_t begin,
                    bool sealed, struct error *err);
/* Deletes it with its ticks and blocks. */
int span_delete(struct store *store, int64_t id, struct error *err);
/* Decodes the next row of a statement that selects id, n and times. Returns 1, or 0 at the end. */
int span_step(struct store *store, sqlite3_stmt *statement, struct span *span, struct error *err);

/* Stores samples [begin, column->count), which `entry` sums up, unless all are NULL. */
int block_insert(struct store *store, int64_t key, const struct column *column, size_t begin,
                 const struct digest_entry *entry, size_t parts, struct error *err);

/*
 * Reads spans, each with one slot's block. Consecutive ones come from one run of a statement, at
 * half the cost of looking each row up. Start from all zero, and stop after a failure.
 */
struct span_walk {
    sqlite3_stmt *row;
    int64_t span;
    size_t slot;
};

/* `span` may be NULL if its times are not wanted. */
int span_walk_to(struct store *store, struct span_walk *walk, int64_t id, size_t slot,
                 struct span *span, struct error *err);
/* Needs no look-up if the walk stands on that block. Returns 1, or 0 and NULLs if there is none. */
int span_walk_read_block(struct store *store, const struct span_walk *walk, const struct span *span,
                         size_t slot, struct column *column, struct block_traits *traits,
                         struct error *err);
/*
 * The text and width of the block that the walk stands on, valid until it moves. NULL unless the
 * block has all of `parts` series fully measured at every tick.
 */
const char *span_walk_plain_text(const struct span_walk *walk, const struct span *span,
                                 size_t parts, size_t *width);
void span_walk_end(struct span_walk *walk);

/* Chapters and their digests: the summaries of many spans in one row for each slot. */

#define CHAPTER_MAX_SPANS 32

/* Consecutive spans. */
struct chapter {
    int64_t id; /* 0 for spans that no stored chapter lists, and that have no digests */
    size_t count;
    struct span_entry spans[CHAPTER_MAX_SPANS];
};

/* Stores a chapter of at least one span, and sets its id. */
int chapter_insert(struct store *store, int64_t capture, struct chapter *chapter,
                   struct error *err);

/* `entries` is a pack_digest_entry for each span of the chapter. */
int digest_insert(struct store *store, const struct chapter *chapter, size_t slot, size_t parts,
                  const struct buffer *entries, struct error *err);

/*
 * The next spans that have ticks in (after_ns, to_ns], and perhaps others on either side. Returns
 * 1, 0 if there are none, or -1.
 */
int chapter_next(struct store *store, int64_t capture, int64_t after_ns, int64_t to_ns,
                 struct chapter *chapter, struct error *err);

/* Reads an entry for each span. Returns 1, 0 if there is no such digest, or -1. */
int digest_read(struct store *store, const struct chapter *chapter, size_t slot, size_t *parts,
                struct digest_entry *entries, struct error *err);

/* Checks what a writer is given and queues it until a commit. Any thread may call these. */

struct queued_series {
    struct series series; /* complete, with its slot; the intake owns its text */
    size_t first_slot;    /* of its counter */
};

struct queued_tick {
    int64_t t_ns, dt_ns;
    size_t count; /* of samples */
};

struct task_batch {
    struct arena arena; /* owns the counters and all text */
    struct task_counters counters;
    struct task *tasks;
    size_t task_count;
    struct task_step *steps;
    size_t step_count;
    size_t bytes; /* of all that, roughly */
};

/* Each copies what it is given. */
void task_batch_set_counters(struct task_batch *batch, const struct task_counters *counters);
void task_batch_put(struct task_batch *batch, const struct task *task);
void task_batch_add_step(struct task_batch *batch, const struct task_step *step);
void task_batch_free(struct task_batch *batch);

/* What a batch adds to one set of stacks, as the tables hold it. */
struct queued_set {
    int64_t number;
    size_t texts_before, frames_before, stacks_before;
    const char **texts;
    struct queued_frame {
        uint32_t function, module, file, line;
        uint16_t inlined, kernel; /* this wide, since a key can have no padding */
    } * frames;
    struct queued_stack {
        uint32_t back, shared, depth, cut;
        const char *frames;
    } * stacks;
    struct stored_hit *hits;
    size_t text_count, frame_count, stack_count, hit_count;
};

struct hit_batch {
    struct arena arena; /* owns all text */
    struct sampled_event *events;
    struct queued_set *sets;
    struct hit_loss *losses;
    size_t event_count, set_count, loss_count;
    size_t bytes; /* of all that, roughly */
};

/* What outlasts a batch: the numbers given out in the current set. Set keep_ns; zero the rest. */
struct hit_interner {
    int64_t keep_ns;
    size_t event_count;
    int64_t set, first_ns;
    struct map texts, frames;
    struct frame *given; /* by number, each frame as it first came */
    struct stack_path *paths;
    size_t path_count;
    struct pair_index known_paths;
    struct arena arena;
    size_t text_bytes;
    uint32_t stack_count;
};

int hit_batch_add_event(struct hit_batch *batch, struct hit_interner *interner,
                        const struct sampled_event *event, struct error *err);
int hit_batch_add(struct hit_batch *batch, struct hit_interner *interner, const struct hit *hit,
                  struct error *err);
int hit_batch_add_loss(struct hit_batch *batch, const struct hit_interner *interner,
                       const struct hit_loss *loss, struct error *err);
void hit_batch_free(struct hit_batch *batch);
void hit_interner_free(struct hit_interner *interner);

/* What has come in since the last commit. Start from all zero. */
struct intake_batch {
    int64_t started_ns;
    struct queued_series *series;
    size_t series_count;
    struct mark *marks;
    size_t mark_count;
    struct anchor *anchors;
    size_t anchor_count;
    struct labels labels;
    struct arena label_arena;
    struct queued_tick *ticks;
    size_t tick_count;
    struct buffer samples; /* each tick's struct samples in turn */
    struct task_batch tasks;
    struct hit_batch hits;
};

struct intake;

typedef int intake_drain_fn(void *context, struct error *err);

/* `drain`, unless NULL, is called from an append to take the queue whenever it is a step long. */
struct intake *intake_new(const struct capture_info *info, intake_drain_fn *drain, void *context);
void intake_free(struct intake *intake); /* accepts NULL */

/* As the capture_writer functions of the same names. */
void intake_set_start(struct intake *intake, int64_t started_ns);
int intake_add_series(struct intake *intake, const struct series *series, struct error *err);
int intake_append(struct intake *intake, const struct queued_tick *tick,
                  const struct sample *samples, struct error *err);

void intake_anchor(struct intake *intake, struct anchor anchor);
void intake_label(struct intake *intake, const struct label *label);
int intake_mark(struct intake *intake, int64_t t_ns, const char *text, struct error *err);
void intake_set_task_counters(struct intake *intake, const struct task_counters *counters);
void intake_put_task(struct intake *intake, const struct task *task);
int intake_add_task_step(struct intake *intake, const struct task_step *step, struct error *err);
int intake_add_sampled_event(struct intake *intake, const struct sampled_event *event,
                             struct error *err);
int intake_add_hit(struct intake *intake, const struct hit *hit, struct error *err);
int intake_add_hit_loss(struct intake *intake, const struct hit_loss *loss, struct error *err);

/* Has the queue drained if it is a step long. An append does this by itself. */
int intake_settle(struct intake *intake, struct error *err);

/* Replaces the batch with what is queued. The memory of the old one is used again. */
void intake_take(struct intake *intake, struct intake_batch *batch);
void batch_free(struct intake_batch *batch);

/* Where a tick's extent begins, given the time of the tick before. */
static inline int64_t tick_start(int64_t t_ns, int64_t dt_ns, int64_t previous_ns)
{
    return t_ns - dt_ns > previous_ns ? t_ns - dt_ns : previous_ns;
}

/* The end of the last span that ends by t_ns, or else the start of what is kept. -1 on failure. */
int64_t span_end_before(struct store *store, const struct capture *capture, int64_t t_ns,
                        struct error *err);

/* The inputs of an aggregate job. Functions return -1 on failure. */

/* A set of a chapter's spans: bit i is spans[i]. */
typedef uint32_t span_set;
_Static_assert(CHAPTER_MAX_SPANS <= 32, "a span_set has a bit for each span");

/* A CPU and device. What one input missed on it is left out of all. */
struct lane {
    span_set dead;   /* where one of its series has no value at all */
    span_set patchy; /* where one has some, but not all */
    bool suspect;    /* it had gaps when all were last looked at */
};

/* One series of an input. */
struct input_part {
    size_t slot;
    size_t lane;      /* only among several inputs */
    span_set present; /* where it has any value */
};

struct job_input {
    struct input_part *parts;
    size_t part_count;
    enum series_kind kind;
    bool average;
    /* Whether it is one series or a whole counter, which are stored ready-made in `slot`. */
    bool stored;
    size_t slot;
};

struct job_inputs {
    struct job_input *items;
    size_t count;
    struct lane *lanes;
    size_t lane_count;
    int64_t surveyed_ns; /* the end of the chapter that `steady` and the lanes describe, or -1 */
    span_set steady;     /* where the only gaps are dead lanes, and each input has others */
};

/* Lanes without values, found without reading the samples of all the rest. */

/* Fills an entry for each span of the chapter. Returns 1, or 0 if the input has no digest. */
int job_input_read_digest(struct store *store, const struct job_input *input,
                          const struct chapter *chapter, struct digest_entry *entries,
                          struct error *err);

/* Sets `steady`, the lanes and the parts' `present` for the chapter, unless they are set. */
int lanes_survey(struct store *store, struct job_inputs *inputs, const struct chapter *chapter,
                 struct error *err);

/* In a steady span, the coverage that the input has if nothing was multiplexed. */
double lanes_live_share(const struct job_inputs *inputs, const struct job_input *input,
                        size_t index);

/*
 * Each takes out of a combined input what it measured on lanes that are dead in another. A span in
 * which that cannot be done exactly leaves `steady`.
 */
int lanes_trim_digest(struct store *store, struct job_inputs *inputs, const struct job_input *input,
                      const struct chapter *chapter, struct digest_entry *entries,
                      struct error *err);
int lanes_trim_column(struct store *store, struct job_inputs *inputs, const struct job_input *input,
                      const struct span *span, size_t index, struct column *column,
                      struct error *err);

/* Reading them: each input's series combined, tick by tick. */

/* A span of the inputs. */
struct job_reading {
    struct column *columns;      /* one for each input */
    bool scaled[SPAN_MAX_TICKS]; /* among several inputs, where multiplexing scaled a value */
};

void job_inputs_init(struct job_inputs *inputs, const struct capture *capture,
                     const struct aggregate_job *job);
void job_inputs_free(struct job_inputs *inputs);

/* Reads `span`, which is the chapter's at `index`. */
int job_inputs_read(struct store *store, const struct span_walk *walk, struct job_inputs *inputs,
                    const struct chapter *chapter, size_t index, const struct span *span,
                    struct job_reading *reading, struct error *err);

/* Fills a row of entries for each input, and gives the spans for which they will do. */
int job_inputs_read_digests(struct store *store, struct job_inputs *inputs,
                            const struct chapter *chapter,
                            struct digest_entry (*entries)[CHAPTER_MAX_SPANS], span_set *usable,
                            struct error *err);

/*
 * The growing end of a capture: the ticks of the span being filled, and the chapter being filled.
 * Functions write within the caller's transaction, and return -1 on failure.
 */

struct tail;

/* interval_ns may be 0, for unknown. No span is longer than longest_ns, unless that is 0. */
struct tail *tail_new(struct store *store, int64_t capture, int64_t interval_ns,
                      int64_t longest_ns);
void tail_free(struct tail *tail); /* accepts NULL */

/* Adds the next slot. first_slot is that of its counter's first series, which may be itself. */
int tail_add_series(struct tail *tail, const struct series *series, size_t first_slot,
                    struct error *err);

/* Adds a tick, sealing the span before it if that is full. Slots from `count` on are NULL. */
int tail_append(struct tail *tail, int64_t t_ns, int64_t dt_ns, const struct sample *samples,
                size_t count, struct error *err);

/* Stores the ticks that are only in memory, as open spans. */
int tail_flush(struct tail *tail, struct error *err);

/* Seals what is left. */
int tail_finish(struct tail *tail, struct error *err);

/* The interval given, or the one seen in the first span; 0 until then. */
int64_t tail_interval(const struct tail *tail);

/*
 * What a capture holds besides its own row and constants, which are its capture_info. Writing,
 * retention, copying, merging and removal all go through the one list of parts, so that none can
 * forget one. Functions return -1 on failure.
 */

/*
 * What a copy is made from: one copy of a capture, or two. Two agree wherever both have ticks, and
 * the new one takes every tick that either has.
 */
struct splice {
    const struct copy_source *own;      /* it alone gives the parts that have a `merge` */
    const struct copy_source *other;    /* or NULL */
    const struct capture *early, *late; /* of those, which begins first and which ends last */
    const struct reporter *reporter;
};

/* A stored capture that is being added to. */
struct destination {
    struct store *store;
    int64_t capture;
    struct tail *tail; /* may be NULL if no series or ticks are added */
};

/* write, prune and remove work in the caller's transaction; copy and merge outside any. */
struct capture_part {
    /* Stores its share of a batch. */
    int (*write)(const struct destination *to, const struct intake_batch *batch, struct error *err);
    /* Drops what retention no longer keeps, up to until_ns. NULL if all of it stays. */
    int (*prune)(struct store *store, int64_t capture, int64_t until_ns, struct error *err);
    /* Queues all of it for a new capture. */
    int (*copy)(const struct splice *from, struct intake *into, struct error *err);
    /* Queues what only `other` has, and returns 1 if there is any. NULL if a splice joins it. */
    int (*merge)(const struct copy_source *own, const struct copy_source *other,
                 struct intake *into, struct error *err);
    /* Deletes some milliseconds' worth. Returns 1 if there may be more, or 0. */
    int (*remove)(struct store *store, int64_t capture, struct error *err);
};

extern const struct capture_part series_part, anchors_part, marks_part, labels_part, tasks_part,
    hits_part;

/* Each does that for every part. */
int parts_write(const struct destination *to, const struct intake_batch *batch, struct error *err);
int parts_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err);
int parts_copy(const struct splice *from, struct intake *into, struct error *err);
int parts_merge(const struct copy_source *own, const struct copy_source *other, struct intake *into,
                struct error *err);
int parts_remove(struct store *store, int64_t capture, struct error *err);

/* In the caller's transaction. */
int labels_store(struct store *store, int64_t capture, const struct labels *labels,
                 struct error *err);
/* Queues those whose keys are not known. Returns whether there were any. */
int labels_queue(const struct labels *labels, const struct labels *known, struct intake *into);
int mark_insert(struct store *store, int64_t capture, int64_t t_ns, const char *text,
                struct error *err);

/* The same. Drops the tasks that nothing after until_ns refers to. */
int tasks_drop_retired(struct store *store, int64_t capture, int64_t until_ns, struct error *err);

/* Returns 1 if `other` has a tick in a hole of `own`, 0 if not, or -1. */
int copy_fills_a_hole(const struct copy_source *own, const struct copy_source *other,
                      struct error *err);

/* The life of a stored capture. Functions return -1 on failure. */

/* Ends a bulk capture, which stays hidden and locked for the caller to publish. */
int capture_writer_finish_hidden(struct capture_writer *writer, struct error *err);

/* Writes a copy and returns its id. It stays hidden and locked for the caller to publish. */
int64_t capture_write_copy(struct store *store, const struct capture_info *info,
                           const struct splice *from, struct error *err);

/* Starts its removal, in the caller's transaction: nobody sees it, and its uid is free again. */
int capture_hide(struct store *store, int64_t id, struct error *err);

/* The dropping of a recording's forerunners. Start from all zero. */
struct expiry {
    int64_t age_ns;
    int64_t removing; /* the capture that is hidden and partly deleted, or 0 */
    int64_t next_look_ns;
};

/*
 * Removes the earlier captures of that capture's name that ended more than age_ns ago. Unless it is
 * the last time, it looks only now and then, and does only a moment's work.
 */
int expiry_run(struct store *store, int64_t capture, struct expiry *expiry, bool is_last,
               struct error *err);

/* Settles a capture whose writer is gone: a recording becomes interrupted, a hidden one goes. */
int capture_settle(struct store *store, int64_t capture, struct error *err);

/* Fills a cursor with the span after its tick. Gives 1, 0 if the reserve lacks that, or -1. */
int reserve_read_span(const struct reserve *reserve, struct cursor *cursor, struct error *err);

#endif
