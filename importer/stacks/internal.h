/* What the readers of profiles share. Functions give -1 on failure. */
#ifndef PMUDB_IMPORTER_STACKS_INTERNAL_H
#define PMUDB_IMPORTER_STACKS_INTERNAL_H

#include "importer/stacks/stacks.h"

/*
 * A file's hits on their way to a capture. It is read twice: first to check it and to find its
 * events and times, so that a bad file writes nothing, and then to store it.
 */
struct hit_import {
    struct import_job *job;
    struct text_input *input;
    struct capture_info info; /* a reader may fill it in; its text goes in the arena */
    struct arena arena;

    struct capture_writer *writer; /* NULL in the first reading */
    struct sampled_event events[CAPTURE_MAX_SAMPLED];
    size_t event_count;
    int64_t first_ns, last_ns, tick_ns;
    int64_t *counts; /* of hits, by tick and event */
    size_t ticks;
    struct map tasks, leaders;
    struct map programs; /* by pid, its main thread's first name */
};

/* The event's slot. Those of one name are one. */
int hit_import_event(struct hit_import *import, const struct sampled_event *event, int64_t line,
                     struct error *err);
/* The task's number. An id that is not known is -1. */
int64_t hit_import_task(struct hit_import *import, int pid, int tid, const char *comm);
/* Times are on the file's own clock, from 0 up. */
int hit_import_add(struct hit_import *import, struct hit hit, int64_t line, struct error *err);
int hit_import_add_loss(struct hit_import *import, struct hit_loss loss, struct error *err);

typedef int hit_reader_fn(struct hit_import *import, struct error *err);

/* Has `read` go through the input twice, stores the capture and adds it to the summary. */
int hit_import_run(struct import_job *job, struct text_input *input, const char *source,
                   hit_reader_fn *read, struct error *err);

#endif
