/* What `record` says about its plan. */
#ifndef PMUDB_CLI_RECORD_TEXT_H
#define PMUDB_CLI_RECORD_TEXT_H

#include "sampler/plan.h"

/* The body of plan_describe, as tables on stdout. */
void record_print_plan(const json_t *body);
/* At most two lines on stderr: what is for other hardware, and what else was left out and why. */
void record_note_omissions(const struct plan *plan);

#endif
