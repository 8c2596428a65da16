/* The shape of an answer: what is both a route's body and a command's --json output. */
#ifndef PMUDB_SCHEMA_ANSWER_H
#define PMUDB_SCHEMA_ANSWER_H

#include "common/params.h"
#include "schema/store.h"

/* Gives a new reference, or NULL with err filled. */
typedef json_t *answer_fn(struct store *store, const struct params *params, struct error *err);

/* Runs answer inside one read snapshot. */
json_t *answer_run(answer_fn *answer, struct store *store, const struct params *params,
                   struct error *err);

#endif
