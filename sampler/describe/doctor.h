/* Each thing that can stand in the way of counting, examined on its own. */
#ifndef PMUDB_SAMPLER_DESCRIBE_DOCTOR_H
#define PMUDB_SAMPLER_DESCRIBE_DOCTOR_H

#include <jansson.h>

#include "common/error.h"

/*
 * Body: checks[] {name, status, finding, remedy}, whose names are perf, seccomp, pmu, paranoid,
 * capabilities, descriptors and tracefs, and whose status is ok, limited or blocked; abilities[]
 * (see abilities.h); and the facts paranoid, cap_perfmon, cap_sys_admin and descriptor_limit.
 */
json_t *doctor_answer(struct error *err);

#endif
