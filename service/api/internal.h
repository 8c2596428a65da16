/* What the files of service/api share. */
#ifndef PMUDB_SERVICE_API_INTERNAL_H
#define PMUDB_SERVICE_API_INTERNAL_H

#include "capture/sql/sql.h"
#include "common/io/io.h"
#include "schema/schema.h"
#include "service/api/api.h"
#include "service/http/http.h"

/* Catalogue answers by URL, each valid for one state of the catalogues. Captures have none. */

struct cache;

struct cache_stamp {
    uint64_t epoch;     /* which file */
    int64_t generation; /* which state of its catalogues */
};

struct cache *cache_new(void);
void cache_free(struct cache *cache); /* accepts NULL */

/*
 * Saves asking the database for the generation: cache_note_generation keeps the one that was read
 * after taking a mark, and cache_known_generation gives it back for that mark, or else -1.
 */
void cache_note_generation(struct cache *cache, const struct commit_mark *mark,
                           struct cache_stamp stamp);
int64_t cache_known_generation(struct cache *cache, const struct commit_mark *mark, uint64_t epoch);

/* A reference for the caller to release, or NULL. */
struct body *cache_find(struct cache *cache, const char *url, struct cache_stamp stamp);
/* Takes a reference of its own. */
void cache_put(struct cache *cache, const char *url, struct cache_stamp stamp, struct body *body);

/* Read-only connections to the database, each lent to one request at a time. */

struct store_pool;

struct loan {
    struct store *store;
    uint64_t epoch; /* changes when another file takes the database's name */
};

/* Lends up to size at once, which is at most LIMIT_READERS. work is as for a gate. */
struct store_pool *store_pool_new(const char *path, int size, const char *work);
/* Every loan must have been returned. Accepts NULL. */
void store_pool_free(struct store_pool *pool);

/* Waits if too many are lent. */
int store_pool_borrow(struct store_pool *pool, struct request *request, struct loan *loan,
                      struct error *err);
void store_pool_return(struct store_pool *pool, struct loan *loan);
/* Ends the loan but leaves the store to the caller, who closes it: for a long stream. */
struct store *store_pool_keep(struct store_pool *pool, struct loan *loan);

/* A loan for work that ends when its request is no longer wanted, or at a time limit. */
struct turn {
    struct store_pool *pool;
    struct request *request;
    struct loan loan;
    int64_t began_ns, timeout_ns;
};

/* A timeout of 0 is none. The struct must stay in place until turn_end. */
int turn_begin(struct turn *turn, struct store_pool *pool, struct request *request,
               int64_t timeout_ns, struct error *err);
/* Leaves the store to `keeper`, or if that is NULL returns it. */
void turn_end(struct turn *turn, struct transfer *keeper);

/* Gives the pid, or -1 with errno set. */
pid_t worker_spawn(const char *command, const char *database, int input, int output);

/* The processes that write for the service, and what passes between them and it. */

enum control_action {
    CONTROL_RECORD = 1,
    CONTROL_MARK,
    CONTROL_REMOVE,
};

json_t *control_job_json(enum control_action action, const struct params *params);
/* The body in a child's line, or NULL with its refusal. */
json_t *control_answer_parse(const char *line, struct error *err);

struct children;

struct children *children_new(const struct service_config *config);
/* Has every child end, and waits for that. No request may be under way. Accepts NULL. */
void children_free(struct children *children);

/* Gives a new child the request's parameters, and waits for its answer. NULL on failure. */
json_t *children_run(struct children *children, struct request *request, enum control_action action,
                     struct error *err);
/* As service_offer_recording. */
void children_adopt(struct children *children, int64_t capture, int stop_fd);
/* The ids of the captures that children_stop can end. */
json_t *children_list(struct children *children);
/* Gives 1 once the recorder has ended, 0 if it is not the service's, or -1. */
int children_stop(struct children *children, struct request *request, int64_t capture,
                  struct error *err);

struct service {
    const struct service_config *config;
    struct server *server;
    struct store_pool *pool, *scrape_pool, *health_pool;
    struct cache *cache;
    struct lag_meter *lags;
    struct children *children;           /* NULL without control */
    _Atomic int64_t recorder_awaited_ns; /* since when, or 0 */
    struct gate live_streams, statements;
};

/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */

#define API "/api/v1"
#define A_CAPTURE "An id, a name (its newest capture), NAME@KEY=VALUE,... or `latest`"

struct parameter {
    const char *name;
    const char *type; /* in JSON Schema's words */
    const char *description;
    const char *choices; /* separated by spaces, or NULL */
    bool repeats;
    bool is_cpuid;    /* so `host` stands for this machine's */
    bool skips_cache; /* it asks for something that changes while the catalogues do not */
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
    int (*handle)(struct service *service, struct request *request, struct error *err);
    /* With `answer`: what format=csv makes of its body. */
    struct stream *(*as_csv)(json_t *body);

    bool cached;     /* the body depends on the catalogues alone */
    bool untimed;    /* it may take as long as its client waits */
    bool takes_post; /* with the parameters in the body */
    bool is_public;  /* needs no token */
};

/* Ends with a NULL path. */
extern const struct route routes[];

/* The routes that write, which exist only under control. */

enum field_type {
    FIELD_TEXT,
    FIELD_TIME,    /* text or a number */
    FIELD_FLAG,    /* a parameter only if it is true */
    FIELD_TEXTS,   /* a parameter for each */
    FIELD_NUMBERS, /* one parameter, with commas */
    FIELD_PAIRS,   /* a parameter KEY=VALUE for each */
};

/* A key of a JSON body, and the parameter that it becomes. */
struct field {
    const char *name, *parameter;
    enum field_type type;
    const char *description;
};

struct control_route {
    const char *method, *path, *operation, *summary;
    const struct field *fields; /* ends with a NULL name; NULL if it needs no body */
    unsigned status;
    const char *schema;
    int (*handle)(struct service *service, struct request *request, struct error *err);
};

/* Ends with a NULL path. */
extern const struct control_route control_routes[];

/* Appends the parameters that a body gives. Any other key, or a wrong type, is an error. */
int control_body_parse(const struct field *fields, const struct buffer *content,
                       struct params *params, struct error *err);

/* A request_fn, whose context is the service. */
void router_answer(void *context, struct request *request);

/* These give 0 once they have replied, or -1. */

/* For a route that is an answer or a stream over the database. */
int reading_reply(struct service *service, const struct route *route, struct request *request,
                  struct error *err);
/* For a stream that needs no connection. Takes the stream over. */
int reading_reply_stream(struct request *request, struct stream *stream, struct error *err);
/* Server-sent events: waits for a live capture's ticks on the connection's own thread. */
int live_stream_reply(struct service *service, struct request *request, struct error *err);
/* 503 if the database cannot be read, or a recorder has fallen behind. */
int health_reply(struct service *service, struct request *request, struct error *err);
int scrape_reply(struct service *service, struct request *request, struct error *err);
/* One untrusted statement, run in a process of its own. It has ended before the reply starts. */
int sandbox_reply(struct service *service, struct request *request, struct error *err);

/* Whether control is on, and which recordings it can end. */
int control_state_reply(struct service *service, struct request *request, struct error *err);
/* Guards the request, reads its body, and runs the route. */
int control_reply(struct service *service, const struct control_route *route,
                  struct request *request, struct error *err);

/* The OpenAPI 3.1 document of both tables, with the bodies' schemas. `control` may be NULL. */
json_t *openapi_json(const struct route *table, const struct control_route *control,
                     bool needs_token, struct error *err);

/* A statement, in memory that the service shares with its worker. Both are the same binary. */
struct sql_job {
    struct sql_limits limits;
    int64_t timeout_ns; /* for each stretch of the answer, as the service counts it */
    enum sql_format format;
    bool rows_were_asked;          /* so stopping at limits.rows is no failure */
    char text[SQL_MAX_LENGTH + 2]; /* a byte too many, so that a longer one is refused, not cut */
    bool failed;
    struct error error;
};

/* Maps the job in a memory file. NULL on failure. */
struct sql_job *sql_job_map(int fd);

#endif
