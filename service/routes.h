/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */
#ifndef PMUDB_SERVICE_ROUTES_H
#define PMUDB_SERVICE_ROUTES_H

#include "common/stream.h"
#include "schema/answer.h"
#include "service/request.h"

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

#endif
