/* Sending replies. */
#include <ctype.h>
#include <netinet/tcp.h>
#include <string.h>

#include "common/json/json.h"
#include "common/text/text.h"
#include "service/http/internal.h"

enum {
    STREAM_BLOCK_BYTES = 64 * 1024
};

static const char page_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
    MHD_add_response_header(response, name, value);
}

/* Safe in a header and in any file system: a capture's name is the user's text. */
static void offer_download(struct MHD_Response *response, const char *filename)
{
    char *safe = xstrndup(filename, 200);

    for (char *c = safe; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == safe || !strchr(".-", *c)))
            *c = '_';
    char *value = xasprintf("attachment; filename=\"%s\"", safe);
    add_header(response, "Content-Disposition", value);
    free(value);
    free(safe);
}

static void add_content_headers(struct MHD_Response *response, const char *type,
                                const char *filename)
{
    add_header(response, "Content-Type", type);
    add_header(response, "X-Content-Type-Options", "nosniff");
    add_header(response, "Content-Security-Policy",
               text_starts_with(type, "text/html") ? page_policy : "default-src 'none'");
    if (filename)
        offer_download(response, filename);
}

static int queue(struct request *request, unsigned status, struct MHD_Response *response)
{
    const char *origin = guard_allowed_origin(request);

    add_header(response, "Cache-Control", "no-cache");
    if (request->server->config->origins[0])
        add_header(response, "Vary", "Origin");
    if (origin) {
        add_header(response, "Access-Control-Allow-Origin", origin);
        add_header(response, "Access-Control-Expose-Headers", "ETag, Content-Disposition");
    }
    client_set_phase(request->client, CLIENT_RECEIVING);
    if (MHD_queue_response(request->connection, status, response) == MHD_YES)
        request->status = status;
    MHD_destroy_response(response);
    return 0;
}

static bool is_head(const struct request *request)
{
    return text_equal(request->method, "HEAD");
}

static struct MHD_Response *response_of(struct body *body, const char *filename)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        body->content.length, body->content.data, body_release, body);

    add_content_headers(response, body->content_type, filename);
    return response;
}

void reply_write_json(struct buffer *out, json_t *value)
{
    json_write(out, value, false);
    buffer_add_char(out, '\n');
    json_decref(value);
}

struct body *reply_json_body(json_t *value)
{
    struct buffer text = {0};

    reply_write_json(&text, value);
    return body_new(&text, JSON_TYPE);
}

static int queue_tagged(struct request *request, struct MHD_Response *response, const char *etag,
                        size_t size)
{
    const char *known = request_header(request, "If-None-Match");
    bool unchanged = known && strstr(known, etag) && !text_equal(request->method, "POST");

    add_header(response, "ETag", etag);
    request->bytes_sent = unchanged || is_head(request) ? 0 : size;
    return queue(request, unchanged ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, response);
}

int reply_body(struct request *request, struct body *body, const char *filename)
{
    return queue_tagged(request, response_of(body, filename), body->etag, body->content.length);
}

int reply_json(struct request *request, unsigned status, json_t *value)
{
    struct body *body = reply_json_body(value);

    request->bytes_sent = is_head(request) ? 0 : body->content.length;
    return queue(request, status, response_of(body, NULL));
}

int reply_asset(struct request *request, const struct asset *file, const char *content_type)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(file->size, (void *)file->data, MHD_RESPMEM_PERSISTENT);
    char etag[ETAG_SIZE];

    snprintf(etag, sizeof etag, "\"%.16s\"", file->digest);
    add_content_headers(response, content_type, NULL);
    return queue_tagged(request, response, etag, file->size);
}

static struct body *error_body(unsigned status, const struct error *err, json_t *object)
{
    json_t *error =
        json_pack("{s:i,s:o}", "status", (int)status, "message", json_text(err->message));

    if (err->n_near) {
        json_t *near = json_array();

        for (int i = 0; i < err->n_near; i++)
            json_array_append_new(near, json_text(err->near[i]));
        json_object_set_new(error, "near", near);
    }
    json_object_set_new(object, "error", error);
    return reply_json_body(object);
}

static void report_failure(const struct request *request, const struct error *err)
{
    reporter_warn(request->server->config->reporter, "%.200s: %s", request->target, err->message);
}

int reply_error(struct request *request, unsigned status, const struct error *err)
{
    return reply_error_in(request, status, err, json_object());
}

int reply_error_in(struct request *request, unsigned status, const struct error *err,
                   json_t *object)
{
    static const unsigned statuses[] = {
        [ERROR_FAILED] = MHD_HTTP_INTERNAL_SERVER_ERROR,
        [ERROR_USAGE] = MHD_HTTP_BAD_REQUEST,
        [ERROR_INPUT] = MHD_HTTP_BAD_REQUEST,
        [ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [ERROR_LIMIT] = MHD_HTTP_BAD_REQUEST,
        [ERROR_BUSY] = MHD_HTTP_SERVICE_UNAVAILABLE,
    };

    if (!status)
        status = statuses[err->kind];
    struct body *body = error_body(status, err, object);
    struct MHD_Response *response = response_of(body, NULL);

    if (status == MHD_HTTP_UNAUTHORIZED)
        add_header(response, "WWW-Authenticate", "Bearer realm=\"pmudb\"");
    else if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add_header(response, "Allow", request->allowed_methods);
    else if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        add_header(response, "Retry-After", "1");
    else if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        report_failure(request, err);
    request->bytes_sent = is_head(request) ? 0 : body->content.length;
    return queue(request, status, response);
}

int reply_options(struct request *request)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);

    add_header(response, "Allow", request->allowed_methods);
    if (guard_allowed_origin(request)) {
        add_header(response, "Access-Control-Allow-Methods", request->allowed_methods);
        add_header(response, "Access-Control-Allow-Headers",
                   "Authorization, Cache-Control, Content-Type, If-None-Match, Last-Event-ID");
        add_header(response, "Access-Control-Max-Age", "600");
    }
    return queue(request, MHD_HTTP_NO_CONTENT, response);
}

struct sender {
    struct transfer transfer;
    struct request *request; /* it outlives every read, but not sender_free */
    size_t offset;
    ssize_t ending; /* after the pending bytes: 0 for more, or the library's word for an end */
};

static void sender_refill(struct sender *sender)
{
    struct buffer *pending = &sender->transfer.pending;
    struct stream *stream = sender->transfer.stream;
    struct error err;

    buffer_truncate(pending, 0);
    sender->offset = 0;
    int more = stream->next(stream, pending, &err);
    if (more == 0)
        sender->ending = MHD_CONTENT_READER_END_OF_STREAM;
    if (more >= 0)
        return;
    /* The status has gone out. The missing end tells the client, and a last line says why. */
    report_failure(sender->request, &err);
    sender->ending = MHD_CONTENT_READER_END_WITH_ERROR;
    buffer_truncate(pending, 0);
    if (!stream->size)
        buffer_printf(pending, "\npmudb: %s\n", err.message);
}

static ssize_t sender_read(void *context, uint64_t position, char *out, size_t room)
{
    struct sender *sender = context;
    const struct buffer *pending = &sender->transfer.pending;

    (void)position;
    client_set_phase(sender->request->client, CLIENT_WAITING);
    while (sender->offset == pending->length) {
        if (sender->ending)
            return sender->ending;
        sender_refill(sender);
    }
    size_t size = pending->length - sender->offset < room ? pending->length - sender->offset : room;
    memcpy(out, pending->data + sender->offset, size);
    sender->offset += size;
    sender->request->bytes_sent += size;
    bool is_download = sender->transfer.gate == &sender->request->server->downloads;
    client_set_phase(sender->request->client, is_download ? CLIENT_DOWNLOADING : CLIENT_RECEIVING);
    return (ssize_t)size;
}

void transfer_close(struct transfer *transfer)
{
    stream_close(transfer->stream);
    store_close(transfer->store);
    buffer_free(&transfer->pending);
    if (transfer->gate)
        gate_leave(transfer->gate);
}

static void sender_free(void *context)
{
    transfer_close(&((struct sender *)context)->transfer);
    free(context);
}

int reply_stream(struct request *request, const struct transfer *transfer)
{
    struct sender *sender = xmalloc(sizeof *sender);
    uint64_t size = transfer->stream->size ? transfer->stream->size : MHD_SIZE_UNKNOWN;
    int unsent = 2 * STREAM_BLOCK_BYTES;

    /* With megabytes queued in the kernel, a slow reader would seem to take nothing for minutes. */
    setsockopt(request->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof unsent);
    *sender = (struct sender){.transfer = *transfer, .request = request};
    struct MHD_Response *response = MHD_create_response_from_callback(
        size, STREAM_BLOCK_BYTES, sender_read, sender, sender_free);

    /* libmicrohttpd 0.9.75 would follow the headers with a stray last chunk. */
    if (is_head(request))
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    add_content_headers(response, transfer->stream->content_type, transfer->stream->filename);
    add_header(response, "X-Accel-Buffering", "no"); /* or nginx in front would hold events back */
    return queue(request, MHD_HTTP_OK, response);
}

/* Without making room, a few clients that barely read would hold every place for good. */
int reply_download(struct request *request, struct transfer *transfer, struct error *err)
{
    struct server *server = request->server;

    for (int seconds = 0; seconds < LIMIT_WAIT_SECONDS; seconds++) {
        if (gate_enter(&server->downloads, request, 1, err) == 0) {
            transfer->gate = &server->downloads;
            return reply_stream(request, transfer);
        }
        if (request_check_wanted(request, err) < 0)
            break;
        clients_cut_off_stalled(server->clients);
    }
    return -1;
}
