/*
 * Whether a request's client still waits for its reply.
 *
 * A client that has left and one that has only closed its sending half look alike until something
 * is sent to them: the first then answers with a reset. HTTP/1.1 has a reply that says nothing.
 */
#include <poll.h>
#include <sys/socket.h>

#include "common/number/number.h"
#include "service/http/internal.h"

/* A reply that comes within the first needs no probe. */
#define PROBE_PAUSE_NS (500 * NS_PER_MS)

enum presence request_presence(const struct request *request, int wait_ms)
{
    struct pollfd watch = {.fd = request->socket, .events = wait_ms ? 0 : POLLRDHUP};

    if (poll(&watch, 1, wait_ms) <= 0)
        return PRESENCE_HERE;
    return watch.revents == POLLRDHUP ? PRESENCE_UNSURE : PRESENCE_GONE;
}

static bool probe(const struct request *request)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";

    if (send(request->socket, interim, sizeof interim - 1, MSG_DONTWAIT | MSG_NOSIGNAL) ==
        sizeof interim - 1)
        return true;
    shutdown(request->socket, SHUT_RDWR); /* no reply may follow half a line */
    return false;
}

int request_check_wanted(struct request *request, struct error *err)
{
    enum presence presence = request_presence(request, 0);
    int64_t now = clock_monotonic_ns();

    if (presence == PRESENCE_UNSURE && now - request->probed_ns >= PROBE_PAUSE_NS) {
        if (!request->takes_interim)
            return error_set(err, ERROR_BUSY,
                             "the client closed its half of the connection, and so seems to have "
                             "left; keep it open until the reply comes");
        request->probed_ns = now;
        if (!probe(request))
            presence = PRESENCE_GONE;
    }
    if (presence == PRESENCE_GONE)
        return error_set(err, ERROR_BUSY, "the client has left, or the service is stopping");
    return 0;
}
