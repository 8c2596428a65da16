/* Room on disk for work that does not fit in memory. */
#ifndef PMUDB_COMMON_SCRATCH_H
#define PMUDB_COMMON_SCRATCH_H

#include "common/error.h"

/* $TMPDIR, else /tmp. */
const char *scratch_folder(void);

/*
 * The descriptor of a new file with no name, or -1. It lies in the folder of the file `beside`, or
 * if that is NULL in scratch_folder().
 */
int scratch_open(const char *beside, struct error *err);

#endif
