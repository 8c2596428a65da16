/* What the catalogues say of a file's counters: a clock rate is averaged over CPUs, not summed. */
#ifndef PMUDB_IMPORTER_CAPTURE_KNOWN_COUNTERS_H
#define PMUDB_IMPORTER_CAPTURE_KNOWN_COUNTERS_H

#include "importer/capture/job.h"
#include "importer/capture/series_table.h"

/*
 * Gives each series its catalogue entry's title, default aggregate and average_cores. The file
 * settles kind and unit; a reading that it leaves as a count gets a warning. Gives -1 on failure.
 */
int known_counters_apply(struct import_job *job, struct series_table *table, struct error *err);

#endif
