/* The series of a recording, and their samples at the current tick. Zeroed, it is empty. */
#ifndef PMUDB_SAMPLER_ROW_H
#define PMUDB_SAMPLER_ROW_H

#include "capture/capture.h"
#include "common/arena.h"
#include "sampler/source.h"

struct row {
    struct arena arena;
    struct series *series;
    struct sample *samples;
    size_t count;
    const char *label; /* the counter name that row_declare gives when a source names none */
};

/* Returns the slot. The series' texts must outlive the row. */
size_t row_add(struct row *row, const struct series *series);
/* Makes every sample NULL. */
void row_clear(struct row *row);
void row_free(struct row *row);

#endif
