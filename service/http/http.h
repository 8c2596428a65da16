/* HTTP: connections, guards and replies. */
#ifndef PMUDB_SERVICE_HTTP_HTTP_H
#define PMUDB_SERVICE_HTTP_HTTP_H

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "schema/schema.h"

/* What one service will take on. docs/limits.md lists these for users. */

enum {
    LIMIT_CONNECTIONS = 512,    /* past this, a new one displaces the longest idle */
    LIMIT_REQUEST_SECONDS = 10, /* to send a whole request, from its first line on */
    LIMIT_IDLE_SECONDS = 30,    /* between requests, or without taking any of a reply */
    LIMIT_HEADER_BYTES = 32768, /* the URL and headers, with the library's own bookkeeping */
    LIMIT_BODY_BYTES = 1 << 20,
    LIMIT_PARAMETERS = 256,
    LIMIT_READERS = 12,      /* requests that read the database at once; others wait */
    LIMIT_SCRAPES = 4,       /* beside those; and as many checks of health */
    LIMIT_WAIT_SECONDS = 30, /* for a turn, before a 503 */
    LIMIT_DOWNLOADS = 32,    /* replies too long to be sent in one piece */
    LIMIT_STALL_SECONDS = 5, /* after which a download gives way to one that waits */
    LIMIT_LIVE_STREAMS = 64,
    LIMIT_WHOLE_REPLY_BYTES = 1 << 20,
    LIMIT_CACHE_BYTES = 16 << 20,
    LIMIT_STATEMENTS = 4, /* of SQL at once; others wait */
    LIMIT_STATEMENT_WAIT_SECONDS = 20,
    LIMIT_RECORDINGS = 8,     /* that requests have started */
    LIMIT_CHANGES = 4,        /* marks and removals at once; others wait */
    LIMIT_STOP_SECONDS = 20,  /* for a recorder to end */
    LIMIT_FIELD_ITEMS = 1024, /* in an array or object of a body */
};

/* A bound on how many requests do one kind of work at once. */

struct request;

struct gate {
    pthread_mutex_t mutex;
    pthread_cond_t left;
    int size, taken;
    const char *work; /* in the plural, for the refusal */
};

void gate_init(struct gate *gate, int size, const char *work);
/* Waits for a place up to seconds, and while the request is wanted; then fails with ERROR_BUSY. */
int gate_enter(struct gate *gate, struct request *request, int seconds, struct error *err);
void gate_leave(struct gate *gate);

/* A finished reply body, which a cache may share with the connections that send it. */

enum {
    ETAG_SIZE = 20 /* 16 hex digits in quotes */
};

struct body {
    atomic_int references;
    const char *content_type;
    char etag[ETAG_SIZE];
    struct buffer content;
};

/* Takes content's memory and leaves it empty. content_type must be a literal. */
struct body *body_new(struct buffer *content, const char *content_type);
struct body *body_share(struct body *body);
/* Accepts NULL. The argument is untyped to suit libmicrohttpd's callback. */
void body_release(void *body);

/* The server: it listens, and hands each whole request to a function. */

/* Everything here must outlive the server. Text that is not given is NULL. */
struct server_config {
    const char *listen;             /* HOST:PORT, [IPV6]:PORT, or a port on loopback */
    const char *token;              /* the bearer token that requests must carry */
    const char *control_token;      /* the one for requests that write; NULL if none may */
    bool no_auth;                   /* allows listening beyond loopback without a token */
    const char *tls_cert, *tls_key; /* PEM text */
    const char **origins;           /* allowed by CORS, "*" for any; ends with NULL */
    const char **hosts;             /* Host names allowed beside loopback's; ends with NULL */
    FILE *access_log;
    const struct reporter *reporter; /* hears of failures that are not the client's */
};

struct request {
    struct server *server;
    struct MHD_Connection *connection;
    struct client *client;
    int socket;
    bool takes_interim;          /* HTTP/1.1, and not in TLS, which only the library writes */
    char *target;                /* the path and query, not decoded */
    char method[16];             /* empty until the headers are in */
    const char *allowed_methods; /* of its path */
    struct buffer content;
    struct params params;
    int64_t started_ns, probed_ns;
    unsigned status; /* 0 until a reply is queued */
    uint64_t bytes_sent;
};

/* Queues a reply. It runs on the connection's own thread. */
typedef void request_fn(void *context, struct request *request);

/* Returns once it listens, or gives NULL. Its threads take no signals. */
struct server *server_start(const struct server_config *config, request_fn *answer, void *context,
                            struct error *err);
/* Such as http://127.0.0.1:8417, with the port that it really has. */
const char *server_url(const struct server *server);
/* Ends the streams and the requests under way. Accepts NULL. */
void server_stop(struct server *server);

/* NULL if it is absent. */
static inline const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* Whether a request's client still waits. Stopping the server makes every client gone. */

enum presence {
    PRESENCE_HERE,
    PRESENCE_UNSURE, /* it sends no more; only sending to it will tell whether it still listens */
    PRESENCE_GONE,
};

/* With a wait, only the client's going ends that early, and the answer is never unsure. */
enum presence request_presence(const struct request *request, int wait_ms);
/* Before the reply is queued: fails once nobody waits for it. */
int request_check_wanted(struct request *request, struct error *err);

/* Who may ask: the Host header and the bearer token. */

/* Refuses a name that is not ours: DNS rebinding would let a web page reach loopback. */
int guard_host(const struct request *request, struct error *err);
int guard_token(const struct request *request, struct error *err);

/* For a request that writes. Each of the three alone would stop another site's page. */
int guard_control_token(const struct request *request, struct error *err);
/* Refuses a page that is neither ours nor allowed by name. */
int guard_origin(const struct request *request, struct error *err);
/* Refuses any type of body but JSON, and a body without a type. */
int guard_json_body(const struct request *request, struct error *err);

/* Reading a request's target and body. */

/* Appends the pairs of a query string or a form. A NUL, or too many pairs, is an error. */
int url_parse_query(const char *query, struct params *params, struct error *err);

/*
 * Matches a raw path, which ends at a `?`, to a pattern such as /cpuids/{cpuid}/events. On a match
 * it adds the placeholders to params, if any. Segments are decoded after splitting, so one may hold
 * %2F.
 */
bool url_match_path(const char *pattern, const char *path, struct params *params);
bool url_has_placeholder(const char *pattern, const char *name);

/* Appends what a POST body gives: a JSON object, a form, or else the bare text as `q`. */
int url_parse_body(const char *body, size_t size, struct params *params, struct error *err);

/* Sending replies. Each function queues one, with the headers that all share, and gives 0. */

#define JSON_TYPE "application/json"

/* JSON as a reply carries it. Both release value. */
void reply_write_json(struct buffer *out, json_t *value);
struct body *reply_json_body(json_t *value);

/* 200, or 304 if the client has it. Takes over the reference. filename may be NULL. */
int reply_body(struct request *request, struct body *body, const char *filename);
/* For an answer that no client may keep. It releases value. */
int reply_json(struct request *request, unsigned status, json_t *value);
/* {"error": {"status", "message"}}. A status of 0 follows the error's kind. */
int reply_error(struct request *request, unsigned status, const struct error *err);
/* The same as a key of object, which it releases. */
int reply_error_in(struct request *request, unsigned status, const struct error *err,
                   json_t *object);
/* The answer to OPTIONS, a CORS preflight included. */
int reply_options(struct request *request);

/* A stream under way, with what it holds until it ends. */
struct transfer {
    struct stream *stream;
    struct buffer pending; /* already pulled from it */
    struct store *store;   /* closed at the end; may be NULL */
    struct gate *gate;     /* left at the end; may be NULL */
};

void transfer_close(struct transfer *transfer);

/* Takes over everything in transfer. */
int reply_stream(struct request *request, const struct transfer *transfer);
/* The same once there is a place for a large download. Without one it fails, and takes nothing. */
int reply_download(struct request *request, struct transfer *transfer, struct error *err);

/* The dashboard's files, embedded from service/web/. They hold no data, so they need no token. */

/* The file that a request's target names, or NULL. */
const struct asset *web_find(const char *target);
void web_reply(struct request *request, const struct asset *file);

#endif
