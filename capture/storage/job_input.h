/* Reads the inputs of an aggregate job: each one's series combined, tick by tick. */
#ifndef PMUDB_CAPTURE_STORAGE_JOB_INPUT_H
#define PMUDB_CAPTURE_STORAGE_JOB_INPUT_H

#include "capture/aggregate.h"
#include "capture/storage/chapter.h"
#include "capture/storage/column.h"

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

#endif
