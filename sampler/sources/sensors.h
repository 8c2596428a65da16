/* The state of a source whose every series is a file that holds one integer. */
#ifndef PMUDB_SAMPLER_SOURCES_SENSORS_H
#define PMUDB_SAMPLER_SOURCES_SENSORS_H

#include <jansson.h>

#include "sampler/source.h"

/*
 * Declares a series whose value is the file's number, or for a delta series its increase, over
 * divisor. Allocates *state when it is NULL.
 */
void sensors_add(void **state, struct row *row, const struct source_series *series,
                 const char *path, int divisor);

/* A source's read and close. */
void sensors_read(void *state, int64_t dt_ns, struct row *row);
void sensors_close(void *state);

/* Labels repeat, so the second "nvme" is "nvme#2". uses is an object that counts them. Free it. */
char *sensors_unique_name(json_t *uses, const char *name);

#endif
