/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_RECORD_INTERNAL_H
#define PMUDB_SAMPLER_RECORD_INTERNAL_H

#include <stdbool.h>

#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "sampler/plan/plan.h"
#include "sampler/record/record.h"

/* Every perf event of a recording, open on each CPU or thread of its scope. */

struct counters;

/* Opens the plan's events, all or none, but for those of offline CPUs. They start disabled. */
struct counters *counters_open(struct plan *plan, struct error *err);
void counters_enable(struct counters *counters);

/* Puts the counts of the last dt_ns in the plan's row. The first call, with 0, is the baseline. */
void counters_read(struct counters *counters, int64_t dt_ns);
/* Whether the kernel refused to follow the command, whose counts are then NULL. */
bool counters_lost_command(const struct counters *counters);
/* Opens again the events of CPUs that have come back. Call it between ticks; it is cheap. */
void counters_revive(struct counters *counters, int64_t now_ns);

void counters_close(struct counters *counters); /* accepts NULL */

/* Commits a live capture from a thread of its own, so that no tick waits for the database. */

struct committer;

/* committed, which may be NULL, is called on that thread after each commit. */
struct committer *committer_start(struct capture_writer *writer, void (*committed)(void *context),
                                  void *context, struct error *err);
/* A descriptor that becomes readable when a commit has failed. */
int committer_failure_fd(const struct committer *committer);
/* Ends the thread and frees it. Gives -1 if a commit failed. Accepts NULL. */
int committer_stop(struct committer *committer, struct error *err);

/* Gets the sampling thread its CPU on time, even on a busy machine. */

/*
 * Does what it is allowed to for the calling thread, unless the user has chosen a priority.
 * Gives whether there is anything to restore, which must be done before starting a command.
 */
bool priority_raise(void);
void priority_restore(void);

/*
 * Hands a plan's row to a capture. A CPU that is offline from the start gets its series only if
 * it comes online, so that it does not lower the coverage of every sum.
 */

struct row_writer {
    struct capture_writer *writer;
    const struct plan *plan;
    size_t *stored; /* the row's slots, in the capture's order */
    size_t stored_count;
    size_t *waiting; /* those of offline CPUs */
    size_t waiting_count;
    struct sample *samples;
    bool *measured; /* by the row's slot: it has had a value */
};

/* Adds the series to the capture. Call row_writer_free even if it fails. */
int row_writer_open(struct row_writer *rows, struct capture_writer *writer, const struct plan *plan,
                    struct error *err);
int row_writer_append(struct row_writer *rows, int64_t t_ns, int64_t dt_ns, struct error *err);
/* Warns of the hardware counters that never had a value. */
void row_writer_warn_unmeasured(const struct row_writer *rows);
void row_writer_free(struct row_writer *rows);

#endif
