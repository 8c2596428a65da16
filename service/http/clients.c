/* The open connections, watched so that idle and slow ones cannot keep others out. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <time.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "service/http/internal.h"

struct client {
    LIST_ENTRY(client) link;
    int fd;
    bool cut_off;
    /* Its thread writes these without the mutex, which every request would contend for. */
    atomic_int phase;
    _Atomic int64_t since_ns;
};

struct clients {
    pthread_mutex_t mutex;
    LIST_HEAD(, client) list;
    int count; /* less those cut off */
    pthread_t thread;
    sem_t stop;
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
    for (struct client *c = LIST_FIRST(&clients->list); c; c = LIST_NEXT(c, link)) {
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
    struct timespec next;

    do {
        cut_off_overdue(clients);
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_sec++;
    } while (sem_clockwait(&clients->stop, CLOCK_MONOTONIC, &next) < 0);
    return NULL;
}

struct clients *clients_start(struct error *err)
{
    struct clients *clients = xcalloc(1, sizeof *clients);

    pthread_mutex_init(&clients->mutex, NULL);
    sem_init(&clients->stop, 0, 0);
    errno = pthread_create(&clients->thread, NULL, watch, clients);
    if (errno) {
        error_errno(err, "cannot start a thread");
        free(clients);
        return NULL;
    }
    return clients;
}

void clients_stop(struct clients *clients)
{
    if (!clients)
        return;
    sem_post(&clients->stop);
    pthread_join(clients->thread, NULL);
    free(clients);
}

/* phases has a bit set for each phase to consider. */
static struct client *longest_quiet(struct clients *clients, unsigned phases)
{
    struct client *found = NULL;

    for (struct client *c = LIST_FIRST(&clients->list); c; c = LIST_NEXT(c, link))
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
    LIST_INSERT_HEAD(&clients->list, client, link);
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
    LIST_REMOVE(client, link);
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
