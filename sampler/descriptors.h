/* The limit on open files, which one descriptor for each event and CPU soon reaches. */
#ifndef PMUDB_SAMPLER_DESCRIPTORS_H
#define PMUDB_SAMPLER_DESCRIPTORS_H

#include <stddef.h>

#include "common/error.h"

/* Raises the limit so that count more can be opened, or fails with the remedy. */
int descriptors_reserve(size_t count, struct error *err);

#endif
