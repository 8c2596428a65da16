/* Routes that need a little more than a call to a lower layer. */
#ifndef PMUDB_SERVICE_HANDLERS_H
#define PMUDB_SERVICE_HANDLERS_H

#include "common/stream.h"
#include "schema/store.h"
#include "service/request.h"

int handle_sql(struct request *request, struct error *err);
struct stream *open_scrape(struct store *store, const struct params *params, struct error *err);
struct stream *open_configuration(struct store *store, const struct params *params,
                                  struct error *err);
json_t *answer_health(struct store *store, const struct params *params, struct error *err);

#endif
