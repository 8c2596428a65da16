/*
 * Hands a plan's row to a capture. A CPU that is offline from the start gets its series only if
 * it comes online, so that it does not lower the coverage of every sum.
 */
#ifndef PMUDB_SAMPLER_ROW_WRITER_H
#define PMUDB_SAMPLER_ROW_WRITER_H

#include "capture/writer.h"
#include "sampler/plan.h"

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
