/* Profiles that other tools made: the output of `perf script`, and folded stacks. */
#ifndef PMUDB_IMPORTER_STACKS_STACKS_H
#define PMUDB_IMPORTER_STACKS_STACKS_H

#include "importer/staging/staging.h"

extern const struct capture_format perf_script_format, folded_format;

#endif
