/* Gets the sampling thread its CPU on time, even on a busy machine. */
#ifndef PMUDB_SAMPLER_PRIORITY_H
#define PMUDB_SAMPLER_PRIORITY_H

#include <stdbool.h>

/*
 * Does what it is allowed to for the calling thread, unless the user has chosen a priority.
 * Gives whether there is anything to restore, which must be done before starting a command.
 */
bool priority_raise(void);
void priority_restore(void);

#endif
