/* Every perf event of a recording, open on each CPU or thread of its scope. */
#ifndef PMUDB_SAMPLER_PERF_COUNTERS_H
#define PMUDB_SAMPLER_PERF_COUNTERS_H

#include "common/reporter.h"
#include "sampler/plan.h"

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

#endif
