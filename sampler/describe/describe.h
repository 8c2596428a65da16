/* The answers about this machine. */
#ifndef PMUDB_SAMPLER_DESCRIBE_DESCRIBE_H
#define PMUDB_SAMPLER_DESCRIBE_DESCRIBE_H

#include <jansson.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/schema.h"

/* The body of /host and of `pmudb host --json`. */

/*
 * Parameter: sysroot, which only the command line may offer. What is unknown is null.
 *
 * Body: name, board, kernel, arch, cpuid (what the CPUID "host" stands for), online ("0-3"), and
 *   cpus[]      {cpu, online, cpuid, core, midr, origin, cluster (an index)}
 *   kinds[]     {cpuid, core}, the biggest first
 *   clusters[]  {cpus, cpuid, core, midr, pmu (the catalogue's id), device, counters,
 *                counters_from (trial or catalogue), event_count (in the catalogues)}
 *   devices[]   {name, type, kind (core, uncore, other or trace), cpus, pmu, format {field: bits},
 *                events[] {name, terms, scale, unit}, caps {name: value}}
 *   abilities[] {name, title, ok, cause, remedy}; empty under a sysroot
 *   counters[]  {counter, unit, devices[]}, from procfs and sysfs
 *   notes[]     sentences
 */
json_t *host_answer(struct store *store, const struct params *params, struct error *err);

/*
 * catalog_core_events, and for the cpuid "host" catalog_host_events, which also takes the
 * parameters sysroot (as above) and tracepoints.
 */
answer_fn core_events_answer;

/* Each thing that can stand in the way of counting, examined on its own. */

/*
 * Body: checks[] {name, status, finding, remedy}, whose names are perf, seccomp, pmu, paranoid,
 * capabilities, descriptors and tracefs, and whose status is ok, limited or blocked; abilities[]
 * as above; and the facts paranoid, cap_perfmon, cap_sys_admin and descriptor_limit.
 */
json_t *doctor_answer(struct error *err);

#endif
