/* What the files of this folder share. */
#ifndef PMUDB_SERVICE_API_INTERNAL_H
#define PMUDB_SERVICE_API_INTERNAL_H

#include "common/io/io.h"
#include "schema/schema.h"
#include "service/api/api.h"
#include "service/http/http.h"

/* Routes that need a little more than a call to a lower layer. */

int handle_sql(struct request *request, struct error *err);
struct stream *open_scrape(struct store *store, const struct params *params, struct error *err);
struct stream *open_configuration(struct store *store, const struct params *params,
                                  struct error *err);
json_t *answer_health(struct store *store, const struct params *params, struct error *err);

/* Server-sent events: waiting for a live capture's ticks on the connection's own thread. */

int live_stream_reply(struct request *request, struct error *err);

/* The OpenAPI 3.1 document: the route table, with the bodies' schemas from schemas.json. */

int openapi_reply(struct request *request, struct error *err);

/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */

#define API "/api/v1"

struct parameter {
    const char *name;
    const char *type; /* in JSON Schema's words */
    const char *description;
    const char *choices; /* separated by spaces, or NULL */
    bool repeats;
    bool is_cpuid; /* so `host` stands for this machine's */
};

struct route {
    const char *path; /* {name} stands for a segment, and for the parameter of that name */
    const char *operation, *group, *summary;
    const char *example;                       /* a path and query that work on most databases */
    const struct parameter *const *parameters; /* ends with NULL; may be NULL */
    const char *schema;                        /* of its JSON body, in schemas.json; or NULL */
    const char *other_types;                   /* content types beside JSON, separated by spaces */

    /* One of these. A handler gives 0 once it has replied, or -1 for the router to send err. */
    answer_fn *answer;
    struct stream *(*open)(struct store *store, const struct params *params, struct error *err);
    int (*handle)(struct request *request, struct error *err);

    bool cached;     /* the body depends on the catalogues alone */
    bool takes_post; /* with the parameters in the body */
    bool is_public;  /* needs no token */
};

/* Ends with a NULL path. */
extern const struct route routes[];

bool route_has_placeholder(const struct route *route, const char *name);

/* Replying for a route that is an answer or a stream over the database. */

/* Gives 0 once it has replied, or -1. */
int reading_reply(const struct route *route, struct request *request, struct error *err);
/* The same for a stream that needs no connection. Takes the stream over. */
int reading_reply_stream(struct request *request, struct stream *stream, struct error *err);

/* From a whole request to its reply. */

void router_answer(struct request *request);

#endif
