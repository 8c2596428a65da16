/* Server-sent events: waiting for a live capture's ticks on the connection's own thread. */
#include "capture/export/export.h"
#include "service/api/internal.h"

enum {
    POLL_MS = 100,
    POLLS_PER_HEARTBEAT = 50
};

struct live_stream {
    struct stream stream;
    struct live *live;
    const struct request *request;
    bool probed;
};

static int live_stream_next(struct stream *stream, struct buffer *out, struct error *err)
{
    struct live_stream *self = (struct live_stream *)stream;

    for (int polls = 0; polls < POLLS_PER_HEARTBEAT; polls++) {
        enum live_status status = live_pull(self->live, out, err);

        if (status == LIVE_FAILED)
            return -1;
        if (status == LIVE_ENDED)
            return 0;
        if (out->length)
            return 1;
        if (status == LIVE_MORE)
            continue;
        /* A heartbeat at once tells whether it has left. */
        if (!self->probed && request_presence(self->request, 0) == PRESENCE_UNSURE) {
            self->probed = true;
            break;
        }
        if (request_presence(self->request, POLL_MS) == PRESENCE_GONE)
            return 0;
    }
    buffer_add_text(out, ": still here\n\n");
    return 1;
}

static void live_stream_close(struct stream *stream)
{
    live_close(((struct live_stream *)stream)->live);
    free(stream);
}

static int open_transfer(struct store_pool *pool, struct request *request,
                         struct transfer *transfer, struct error *err)
{
    struct loan loan;

    if (store_pool_borrow(pool, request, &loan, err) < 0)
        return -1;
    struct live *live =
        live_open(loan.store, &request->params, request_header(request, "Last-Event-ID"), err);
    if (!live) {
        store_pool_return(pool, &loan);
        return -1;
    }
    struct live_stream *self = xmalloc(sizeof *self);
    *self = (struct live_stream){
        .stream = {.content_type = "text/event-stream",
                   .next = live_stream_next,
                   .close = live_stream_close},
        .live = live,
        .request = request,
    };
    transfer->stream = &self->stream;
    transfer->store = store_pool_keep(pool, &loan);
    return 0;
}

int live_stream_reply(struct service *service, struct request *request, struct error *err)
{
    struct transfer transfer = {.gate = &service->live_streams};

    if (gate_enter(transfer.gate, request, 0, err) < 0)
        return -1;
    if (open_transfer(service->pool, request, &transfer, err) == 0)
        return reply_stream(request, &transfer);
    gate_leave(transfer.gate);
    return -1;
}
