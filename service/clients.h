/* The open connections, watched so that idle and slow ones cannot keep others out. */
#ifndef PMUDB_SERVICE_CLIENTS_H
#define PMUDB_SERVICE_CLIENTS_H

#include "common/error.h"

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

#endif
