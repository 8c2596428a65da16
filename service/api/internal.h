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

struct service {
    const struct service_config *config;
    struct server *server;
    struct store_pool *pool, *scrape_pool, *health_pool;
    struct cache *cache;
    struct lag_meter *lags;
    _Atomic int64_t recorder_awaited_ns; /* since when, or 0 */
    struct gate live_streams, statements;
};

/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */

#define API "/api/v1"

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

/* The OpenAPI 3.1 document of a route table, with the bodies' schemas from schemas.json. */
json_t *openapi_json(const struct route *table, bool needs_token, struct error *err);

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
