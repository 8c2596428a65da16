/* What the files of this folder share. */
#ifndef PMUDB_CAPTURE_STORAGE_INTERNAL_H
#define PMUDB_CAPTURE_STORAGE_INTERNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/model/model.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "schema/schema.h"

/*
 * A column as text that SQL can index: a JSON array whose elements are right-aligned in one width,
 * such as "[  12,3400,null]". The width counts the comma or bracket after each element.
 */

struct array {
    size_t width;
    size_t length;
    char text[1 + SPAN_MAX_TICKS * VALUE_TEXT_SIZE]; /* not terminated */
};

/* Both encode samples [begin, end), at least one. */
void array_encode_values(struct array *array, const struct column *column, size_t begin,
                         size_t end);
/* Returns false, with no text, if every value has coverage 1. */
bool array_encode_coverage(struct array *array, const struct column *column, size_t begin,
                           size_t end);

/* 0 if text of that length cannot be an array of `count` elements. */
size_t array_width(size_t length, size_t count);
/* Reads `count` values, each with coverage 1. Returns false if the text is not such an array. */
bool array_decode_values(const char *text, size_t length, size_t count, struct column *column);
/* Replaces the coverage of a decoded column. Returns false if the text does not fit it. */
bool array_decode_coverage(const char *text, size_t length, struct column *column);

/* The binary forms that only pmudb reads: a span's times, a chapter's list of spans, digests. */

/* A span without its ticks. */
struct span_entry {
    int64_t id;
    int64_t ticks;
    int64_t first_ns, last_ns; /* the times of its first and last tick */
    int64_t duration_ns;
};

/* One slot in one span. */
struct digest_entry {
    struct summary summary;
    bool whole; /* every part has a value at every tick */
};

/* Bytes still to be read. Reading past the end gives zeros and sets `overrun`. */
struct unpacker {
    const uint8_t *at, *end;
    bool overrun;
};

/* `bytes` may be NULL if there are none. */
struct unpacker unpacker_over(const void *bytes, size_t size);

struct span_entry span_entry_of(const struct span *span);

/* The pack functions append; the unpack ones return false for bytes that cannot be right. */
void pack_times(struct buffer *out, const struct span *span, size_t begin, size_t end);
bool unpack_times(struct unpacker *in, int64_t count, struct span *span);

void pack_span_entry(struct buffer *out, const struct span_entry *entry);
bool unpack_span_entry(struct unpacker *in, struct span_entry *entry);

void pack_digest_entry(struct buffer *out, const struct digest_entry *entry);
bool unpack_digest_entry(struct unpacker *in, const struct span_entry *span,
                         struct digest_entry *entry);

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

void rows_bind_value(sqlite3_stmt *statement, int index, struct value value);
struct value rows_value(sqlite3_stmt *statement, int column);
/* Valid until the next step. */
struct unpacker rows_blob(sqlite3_stmt *statement, int column);
/* Binds bytes, which must outlive the step, as the last parameter and runs the statement. */
int rows_run_with_blob(struct store *store, sqlite3_stmt *statement, const struct buffer *bytes,
                       struct error *err);
/* Ends a write transaction whose work gave `result`: commits, or rolls back if it is negative. */
int rows_commit(struct store *store, int result, struct error *err);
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
/* Returns 1, or 0 if there is no such block, and the column is then all NULL. */
int block_read(struct store *store, const struct span *span, size_t slot, struct column *column,
               struct block_traits *traits, struct error *err);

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
/* As block_read, but without a look-up if the walk stands on that block. */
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

/* Building columns: sample by sample, or by combining other columns. */

/* Makes it `count` samples that were not measured. */
void column_reset(struct column *column, size_t count);

/* Fills `type` and `coverage` of a plain column, so that they may be changed. */
void column_expand(struct column *column);

static inline void column_push(struct column *column, const struct sample *sample)
{
    if (column->plain && (sample->value.type != VALUE_INTEGER || sample->coverage != 1))
        column_expand(column);

    size_t i = column->count++;

    column->integer[i] = sample->value.integer;
    if (!column->plain) {
        column->type[i] = (uint8_t)sample->value.type;
        column->coverage[i] = sample->coverage;
    }
}

/* A set of a span's ticks. */
struct tick_mask {
    uint64_t bits[SPAN_MAX_TICKS / 64];
};

/* Adds the ticks at which the column has no value; returns whether it has any such. */
bool column_find_gaps(const struct column *column, struct tick_mask *gaps);

/* Makes the samples at these ticks NULL. */
void column_erase(struct column *column, const struct tick_mask *gaps);

/* Adds up columns tick by tick. */
struct combiner {
    size_t count;
    size_t parts, plain_parts;
    struct sum sum[SPAN_MAX_TICKS];
    /* These two leave out the plain parts. */
    size_t present[SPAN_MAX_TICKS];
    double coverage[SPAN_MAX_TICKS];
};

void combiner_start(struct combiner *combiner, size_t count);
void combiner_add(struct combiner *combiner, const struct column *column);
/* Gives the sum, or the mean of the parts present. Returns whether no part had a gap. */
bool combiner_finish(const struct combiner *combiner, bool average, struct column *column);

/* Inserts the rows that describe a capture, in the caller's transaction. -1 is failure. */

struct store;

/* Returns the new id. */
int64_t describe_capture(struct store *store, const struct capture_info *info, const char *state,
                         struct error *err);
int describe_series(struct store *store, int64_t capture, const struct series *series,
                    struct error *err);
int describe_mark(struct store *store, int64_t capture, int64_t t_ns, const char *text,
                  struct error *err);

/* Sums part of an array (array.h) without reading its numbers: digits are added place by place. */

/*
 * The sum of elements [begin, end), of which there are at most SPAN_MAX_TICKS. Returns false unless
 * all are integers that are not negative, and the width is that of 1 to 16 digits.
 */
bool digit_sum(const char *text, size_t width, size_t begin, size_t end, int64_t *sum);

/* Checks what a writer is given and queues it until a commit. Any thread may call these. */

struct queued_series {
    struct series series; /* complete, with its slot; the intake owns its text */
    size_t first_slot;    /* of its counter */
};

struct queued_tick {
    int64_t t_ns, dt_ns;
    size_t count; /* of samples */
};

/* What has come in since the last commit. Start from all zero. */
struct batch {
    int64_t started_ns;
    struct queued_series *series;
    size_t series_count;
    struct mark *marks;
    size_t mark_count;
    struct queued_tick *ticks;
    size_t tick_count;
    struct buffer samples; /* each tick's struct samples in turn */
};

struct intake;

struct intake *intake_new(const struct capture_info *info);
void intake_free(struct intake *intake); /* accepts NULL */

/* As the capture_writer functions of the same names. */
void intake_set_start(struct intake *intake, int64_t started_ns);
int intake_add_series(struct intake *intake, const struct series *series, struct error *err);
int intake_mark(struct intake *intake, int64_t t_ns, const char *text, struct error *err);
/* Returns the bytes of ticks that are now queued, or -1. */
int intake_append(struct intake *intake, const struct queued_tick *tick,
                  const struct sample *samples, struct error *err);

/* Replaces the batch with what is queued. The memory of the old one is used again. */
void intake_take(struct intake *intake, struct batch *batch);
void batch_free(struct batch *batch);

/* Reads the inputs of an aggregate job: each one's series combined, tick by tick. */

struct job_input {
    const struct selection *selection;
    enum series_kind kind;
    bool average;
    /* Whether it is one series or a whole counter, which are stored ready-made in `slot`. */
    bool stored;
    size_t slot;
    size_t *lanes; /* for each series, a number for its (cpu, device); only among several inputs */
};

struct job_inputs {
    const struct capture *capture;
    struct job_input *items;
    size_t count;
    size_t lane_count;
};

void job_inputs_init(struct job_inputs *inputs, const struct capture *capture,
                     const struct aggregate_job *job);
void job_inputs_free(struct job_inputs *inputs);

/* Fills a column for each input. Returns -1 on failure. */
int job_inputs_read(struct store *store, const struct span_walk *walk,
                    const struct job_inputs *inputs, const struct span *span,
                    struct column *columns, struct error *err);

/* Fills an entry for each span of the chapter. Returns 1, 0 if there is no digest, or -1. */
int job_input_read_digest(struct store *store, const struct job_input *input,
                          const struct chapter *chapter, struct digest_entry *entries,
                          struct error *err);

/* Deleting samples. Functions return -1 on failure. */

struct store;

/* Drops the sealed spans that end by until_ns, in the caller's transaction. */
int prune_until(struct store *store, int64_t capture, int64_t until_ns, struct error *err);

/* Deletes a capture if it is hidden, in short transactions, and gives the space back. */
int prune_hidden(struct store *store, int64_t capture, struct error *err);

/* Settles a capture whose writer is gone: a recording becomes interrupted, a hidden one goes. */
int prune_abandoned(struct store *store, int64_t capture, struct error *err);

#endif
