/* HTTP: connections, guards and replies. */
#ifndef PMUDB_SERVICE_HTTP_HTTP_H
#define PMUDB_SERVICE_HTTP_HTTP_H

#include <microhttpd.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "schema/schema.h"
#include "service/api/api.h"

/* What one service will take on. docs/limits.md lists these for users. */

enum {
    LIMIT_CONNECTIONS = 512,    /* past this, a new one displaces the longest idle */
    LIMIT_REQUEST_SECONDS = 10, /* to send a whole request, from its first line on */
    LIMIT_IDLE_SECONDS = 30,    /* between requests, or without taking any of a reply */
    LIMIT_HEADER_BYTES = 32768, /* the URL and headers, with the library's own bookkeeping */
    LIMIT_BODY_BYTES = 1 << 20,
    LIMIT_PARAMETERS = 256,
    LIMIT_READERS = 12,      /* requests that read the database at once; others wait */
    LIMIT_WAIT_SECONDS = 30, /* for a turn, before a 503 */
    LIMIT_DOWNLOADS = 32,    /* replies too long to be sent in one piece */
    LIMIT_STALL_SECONDS = 5, /* after which a download gives way to one that waits */
    LIMIT_LIVE_STREAMS = 64,
    LIMIT_WHOLE_REPLY_BYTES = 1 << 20,
    LIMIT_CACHE_BYTES = 16 << 20,
};

/* A bound on how many requests do one kind of work at once. */

struct gate {
    sem_t places;
    int size;
    const char *work; /* in the plural, for the refusal */
};

void gate_init(struct gate *gate, int size, const char *work);
/* Waits up to seconds for a place, then fails with ERROR_BUSY. */
int gate_enter(struct gate *gate, int seconds, struct error *err);
void gate_leave(struct gate *gate);

/* A finished reply body with its ETag, shared between the cache and the connections that send it.
 */

struct body {
    atomic_int references;
    const char *content_type;
    char etag[20];
    struct buffer content;
};

/* Takes content's memory and leaves it empty. content_type must be a literal. */
struct body *body_new(struct buffer *content, const char *content_type);
struct body *body_share(struct body *body);
/* Accepts NULL. The argument is untyped to suit libmicrohttpd's callback. */
void body_release(void *body);

/* Quick, and not made to resist an attacker. */
uint64_t body_hash(const char *bytes, size_t size);

/* Catalogue answers by URL, each valid for one state of the catalogues. Captures are never cached.
 */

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

/* The open connections, watched so that idle and slow ones cannot keep others out. */

struct clients;
struct client;

enum client_phase {
    CLIENT_IDLE,        /* waiting for a request's first line */
    CLIENT_SENDING,     /* in the middle of a request */
    CLIENT_WAITING,     /* for us: never cut off */
    CLIENT_RECEIVING,   /* taking a reply */
    CLIENT_DOWNLOADING, /* the same, while it holds one of the places for large ones */
};

/* Starts a thread that cuts off those past their time. NULL on failure. */
struct clients *clients_start(struct error *err);
/* Every client must have left. Accepts NULL. */
void clients_stop(struct clients *clients);

/* At the limit, makes room by cutting off another. fd must stay open until client_leave. */
struct client *client_join(struct clients *clients, int fd);
void client_leave(struct clients *clients, struct client *client);
/* Cuts off the download that has taken nothing for longest, if that is past the limit. */
void clients_cut_off_stalled(struct clients *clients);
/* Also restarts the phase's clock. Accepts NULL. */
void client_set_phase(struct client *client, enum client_phase phase);

/* The listening socket. */

struct listener {
    int fd;
    bool loopback;
    char authority[NI_MAXHOST + NI_MAXSERV + 3]; /* HOST:PORT, in numbers */
};

/* Refuses an address beyond loopback, before binding it, unless may_expose. */
int listener_open(struct listener *listener, const char *address, bool may_expose,
                  struct error *err);

/* Whether text is a numeric IPv4 or IPv6 loopback address. */
bool address_is_loopback(const char *text);

/* One request, and the running service that it came to. */

struct service {
    const struct service_config *config;
    struct listener listener;
    char *url;
    struct MHD_Daemon *daemon;
    struct clients *clients;
    struct store_pool *pool;
    struct cache *cache;
    struct sql_sandbox *sandbox;
    struct gate downloads, live_streams;
};

struct request {
    struct service *service;
    struct MHD_Connection *connection;
    struct client *client;
    char *target;                /* the path and query, not decoded */
    char method[16];             /* empty until the headers are in */
    const char *allowed_methods; /* of its path */
    struct buffer content;
    struct params params;
    int64_t started_ns;
    unsigned status; /* 0 until a reply is queued */
    uint64_t bytes_sent;
};

/* NULL if it is absent. */
static inline const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* Who may ask: the Host header, the bearer token and CORS origins. */

/* Refuses a name that is not ours, which is how a web page would reach loopback by DNS rebinding.
 */
int guard_host(const struct request *request, struct error *err);
int guard_token(const struct request *request, struct error *err);
/* The value for Access-Control-Allow-Origin, or NULL. */
const char *guard_allowed_origin(const struct request *request);

/* A line for each request. */

/* TIME CLIENT "METHOD TARGET" STATUS BYTES SECONDS. Does nothing unless a log was asked for. */
void access_log_write(const struct request *request);

/* Reading a request's target and body. */

/* Appends the pairs of a query string or a form. A NUL, or too many pairs, is an error. */
int url_parse_query(const char *query, struct params *params, struct error *err);

/*
 * Matches a raw path, which ends at a `?`, to a pattern such as /cpuids/{cpuid}/events. On a match
 * it adds the placeholders to params. Segments are decoded after splitting, so one may hold %2F.
 */
bool url_match_path(const char *pattern, const char *path, struct params *params);

/* Appends what a POST body gives: a JSON object, a form, or else the bare text as `q`. */
int url_parse_body(const char *body, size_t size, struct params *params, struct error *err);

/* Sending replies. Each function queues one, with the headers that all share, and gives 0. */

#define JSON_TYPE "application/json"

/* JSON as a reply carries it. Both release value. */
void reply_write_json(struct buffer *out, json_t *value);
struct body *reply_json_body(json_t *value);

/* 200, or 304 if the client has it. Takes over the reference. filename may be NULL. */
int reply_body(struct request *request, struct body *body, const char *filename);
/* {"error": {"status", "message"}}. A status of 0 follows the error's kind. */
int reply_error(struct request *request, unsigned status, const struct error *err);
/* The answer to OPTIONS, a CORS preflight included. */
int reply_options(struct request *request);

/* A stream under way, with what it holds until it ends. */
struct transfer {
    struct stream *stream;
    struct buffer pending; /* already pulled from it */
    struct store *store;   /* closed at the end; may be NULL */
    struct gate *gate;     /* left at the end */
};

/* Takes over everything in transfer. */
int reply_stream(struct request *request, const struct transfer *transfer);

/* Read-only connections to the database, each lent to one request at a time. */

struct store_pool;

struct loan {
    struct store *store;
    uint64_t epoch; /* changes when another file takes the database's name */
};

struct store_pool *store_pool_new(const char *path);
/* Every loan must have been returned. Accepts NULL. */
void store_pool_free(struct store_pool *pool);

/* Waits if too many are lent. */
int store_pool_borrow(struct store_pool *pool, struct loan *loan, struct error *err);
void store_pool_return(struct store_pool *pool, struct loan *loan);
/* Ends the loan but leaves the store to the caller, who closes it: for a long stream. */
struct store *store_pool_keep(struct store_pool *pool, struct loan *loan);

/* The dashboard's files, embedded from service/web/. They hold no data, so they need no token. */

/* The file that a request's target names, or NULL. */
const struct asset *web_find(const char *target);
void web_reply(struct request *request, const struct asset *file);

#endif
