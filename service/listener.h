/* The listening socket. */
#ifndef PMUDB_SERVICE_LISTENER_H
#define PMUDB_SERVICE_LISTENER_H

#include <netdb.h>
#include <stdbool.h>

#include "common/error.h"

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

#endif
