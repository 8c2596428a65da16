/* The open connections, watched so that idle and slow ones cannot keep others out. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "service/http/internal.h"

struct client {
    struct client *next, **link; /* link is the pointer that leads here */
    int fd;
    bool cut_off;
    /* Its thread writes these without the mutex, which every request would contend for. */
    atomic_int phase;
    _Atomic int64_t since_ns;
};

struct clients {
    pthread_mutex_t mutex;
    struct client *first;
    int count; /* less those cut off */
    pthread_t thread;
    int stop_fd;
};

/* The connection's own thread wakes, and closes it. */
static void cut_off(struct clients *clients, struct client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    client->cut_off = true;
    clients->count--;
}

/* libmicrohttpd's own timeout restarts with every byte, so a trickle evades it. */
static void cut_off_overdue(struct clients *clients)
{
    int64_t now = clock_monotonic_ns();

    pthread_mutex_lock(&clients->mutex);
    for (struct client *c = clients->first; c; c = c->next) {
        int phase = c->phase;
        int64_t seconds = (now - c->since_ns) / NS_PER_S;

        if (!c->cut_off && ((phase == CLIENT_IDLE && seconds >= LIMIT_IDLE_SECONDS) ||
                            (phase == CLIENT_SENDING && seconds >= LIMIT_REQUEST_SECONDS)))
            cut_off(clients, c);
    }
    pthread_mutex_unlock(&clients->mutex);
}

static void *watch(void *context)
{
    struct clients *clients = context;
    struct pollfd stop = {.fd = clients->stop_fd, .events = POLLIN};

    while (poll(&stop, 1, 1000) <= 0)
        cut_off_overdue(clients);
    return NULL;
}

struct clients *clients_start(struct error *err)
{
    struct clients *clients = xcalloc(1, sizeof *clients);

    pthread_mutex_init(&clients->mutex, NULL);
    clients->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (clients->stop_fd >= 0)
        errno = pthread_create(&clients->thread, NULL, watch, clients);
    if (errno) {
        error_errno(err, "cannot start a thread");
        descriptor_close(&clients->stop_fd);
        free(clients);
        return NULL;
    }
    return clients;
}

void clients_stop(struct clients *clients)
{
    if (!clients)
        return;
    eventfd_write(clients->stop_fd, 1);
    pthread_join(clients->thread, NULL);
    descriptor_close(&clients->stop_fd);
    free(clients);
}

/* phases has a bit set for each phase to consider. */
static struct client *longest_quiet(struct clients *clients, unsigned phases)
{
    struct client *found = NULL;

    for (struct client *c = clients->first; c; c = c->next)
        if (!c->cut_off && (phases & 1U << c->phase) && (!found || c->since_ns < found->since_ns))
            found = c;
    return found;
}

struct client *client_join(struct clients *clients, int fd)
{
    struct client *client = xcalloc(1, sizeof *client);

    client->fd = fd;
    client_set_phase(client, CLIENT_IDLE);
    pthread_mutex_lock(&clients->mutex);
    struct client *victim = ++clients->count > LIMIT_CONNECTIONS
                                ? longest_quiet(clients, ~(1U << CLIENT_WAITING))
                                : NULL;
    if (victim)
        cut_off(clients, victim);
    /* Even if all the others wait for us: this one may ask about our health. */
    client->link = &clients->first;
    client->next = clients->first;
    if (client->next)
        client->next->link = &client->next;
    clients->first = client;
    pthread_mutex_unlock(&clients->mutex);
    return client;
}

bool clients_overflow(struct clients *clients)
{
    pthread_mutex_lock(&clients->mutex);
    bool overflow = clients->count > LIMIT_CONNECTIONS;
    pthread_mutex_unlock(&clients->mutex);
    return overflow;
}

void client_leave(struct clients *clients, struct client *client)
{
    pthread_mutex_lock(&clients->mutex);
    *client->link = client->next;
    if (client->next)
        client->next->link = client->link;
    clients->count -= !client->cut_off;
    pthread_mutex_unlock(&clients->mutex);
    free(client);
}

void clients_cut_off_stalled(struct clients *clients)
{
    pthread_mutex_lock(&clients->mutex);
    struct client *victim = longest_quiet(clients, 1U << CLIENT_DOWNLOADING);
    if (victim && clock_monotonic_ns() - victim->since_ns >= LIMIT_STALL_SECONDS * NS_PER_S)
        cut_off(clients, victim);
    pthread_mutex_unlock(&clients->mutex);
}

void client_set_phase(struct client *client, enum client_phase phase)
{
    if (client) {
        client->since_ns = clock_monotonic_ns();
        client->phase = phase;
    }
}
