/* What the files of service/http share. */
#ifndef PMUDB_SERVICE_HTTP_INTERNAL_H
#define PMUDB_SERVICE_HTTP_INTERNAL_H

#include <netdb.h>

#include "service/http/http.h"

/* The open connections, watched so that idle and slow ones cannot keep others out. */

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
/* Whether there are more than the limit, since none could be cut off. */
bool clients_overflow(struct clients *clients);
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

struct server {
    const struct server_config *config;
    request_fn *answer;
    void *context;
    struct listener listener;
    char *url;
    struct MHD_Daemon *daemon;
    struct clients *clients;
    struct gate downloads;
};

/* The value for Access-Control-Allow-Origin, or NULL. */
const char *guard_allowed_origin(const struct request *request);

/* Like reply_body, but straight from the binary and with the build's digest as its ETag. */
int reply_asset(struct request *request, const struct asset *file, const char *content_type);

/* TIME CLIENT "METHOD TARGET" STATUS BYTES SECONDS. Does nothing unless a log was asked for. */
void access_log_write(const struct request *request);

#endif
