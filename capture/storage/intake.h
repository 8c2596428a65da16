/* Checks what a writer is given and queues it until a commit. Any thread may call these. */
#ifndef PMUDB_CAPTURE_STORAGE_INTAKE_H
#define PMUDB_CAPTURE_STORAGE_INTAKE_H

#include "capture/reader.h"
#include "common/buffer.h"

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

#endif
