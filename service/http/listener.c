/* The listening socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "service/http/internal.h"

bool address_is_loopback(const char *text)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, text, &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, text, &v6) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&v6) ||
            (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET));
}

static struct addrinfo *resolve(const char *address, struct error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    size_t length = colon ? (size_t)(colon - address) : 0;
    size_t brackets = length > 2 && address[0] == '[' && address[length - 1] == ']';
    struct addrinfo *found = NULL;
    uint64_t number;

    if (!number_parse_u64(port, 10, &number) || number > UINT16_MAX ||
        (!brackets && memchr(address, ':', length))) {
        error_set(err, ERROR_USAGE,
                  "cannot listen on '%s': give HOST:PORT, such as 127.0.0.1:8417 or [::1]:8417",
                  address);
        return NULL;
    }
    char *host = xstrndup(address + brackets, length - 2 * brackets);
    bool local = !*host || text_equal_nocase(host, "localhost");
    int rc = getaddrinfo(local ? "127.0.0.1" : host, port, &hints, &found);
    if (rc != 0)
        error_set(err, ERROR_FAILED, "cannot listen on %s: %s", address, gai_strerror(rc));
    free(host);
    return found;
}

static void note_address(struct listener *listener, const struct sockaddr *address, socklen_t size)
{
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->authority, sizeof listener->authority,
             strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    listener->loopback = address_is_loopback(host);
}

static int bind_to(struct listener *listener, const struct addrinfo *where, struct error *err)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    int yes = 1;
    int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(fd, where->ai_addr, where->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&bound, &size) == 0) {
        note_address(listener, (struct sockaddr *)&bound, size);
        listener->fd = fd;
        return 0;
    }
    error_set(err, ERROR_FAILED, "cannot listen on %s: %s%s", listener->authority, strerror(errno),
              errno == EADDRINUSE ? "; choose another port with --listen" : "");
    if (fd >= 0)
        close(fd);
    return -1;
}

int listener_open(struct listener *listener, const char *address, bool may_expose,
                  struct error *err)
{
    struct addrinfo *found = resolve(address, err);
    int rc;

    if (!found)
        return -1;
    note_address(listener, found->ai_addr, found->ai_addrlen);
    if (listener->loopback || may_expose)
        rc = bind_to(listener, found, err);
    else
        rc = error_set(err, ERROR_USAGE,
                       "%s can be reached from other machines: give --token-file FILE, or "
                       "--no-auth to let anyone read the database",
                       listener->authority);
    freeaddrinfo(found);
    return rc;
}
