/* The shape of an answer: what is both a route's body and a command's --json output. */
#include "schema/schema.h"

json_t *answer_run(answer_fn *answer, struct store *store, const struct params *params,
                   struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;
    json_t *body = answer(store, params, err);
    store_end_read(store);
    return body;
}
