/* libmicrohttpd's daemon and callbacks. A thread for each connection keeps slow answers apart. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "service/http/internal.h"

enum {
    THREAD_STACK_BYTES = 1 << 20, /* 512 of the default 8 MB would not fit 32 bits */
    CLOSING_CONNECTIONS = 256,    /* room for those cut off whose threads have yet to end */
    DESCRIPTORS = 4096,
};

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client = client_join(server->clients, socket_of(connection));
    else if (*client)
        client_leave(server->clients, *client);
}

/* The one callback that sees the target before it is decoded. */
static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct request *request = xcalloc(1, sizeof *request);

    request->server = context;
    request->connection = connection;
    request->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request->target = xstrdup(target ? target : "");
    request->socket = socket_of(connection);
    request->started_ns = request->probed_ns = clock_monotonic_ns();
    client_set_phase(request->client, CLIENT_SENDING);
    return request;
}

static void refuse_large_body(struct request *request)
{
    struct error err;

    error_set(&err, ERROR_LIMIT, "the body is larger than the limit of %d bytes", LIMIT_BODY_BYTES);
    reply_error(request, MHD_HTTP_CONTENT_TOO_LARGE, &err);
}

static bool announces_large_body(const struct request *request)
{
    const char *length = request_header(request, "Content-Length");
    uint64_t bytes;

    return length && number_parse_u64(length, 10, &bytes) && bytes > LIMIT_BODY_BYTES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    struct request *request = *state;

    (void)context, (void)connection, (void)path;
    if (!request->method[0]) {
        snprintf(request->method, sizeof request->method, "%s", *method ? method : "-");
        request->takes_interim =
            text_equal(version, MHD_HTTP_VERSION_1_1) && !request->server->config->tls_cert;
        /* A reply at this first call closes the connection, which suits only a refusal. */
        if (!announces_large_body(request))
            return MHD_YES;
        refuse_large_body(request);
    } else if (*upload_size) {
        /* No reply can interrupt a chunked body, so the excess is dropped until it ends. */
        if (request->content.length <= LIMIT_BODY_BYTES)
            buffer_add(&request->content, upload, *upload_size);
        *upload_size = 0;
        return MHD_YES;
    } else if (request->content.length > LIMIT_BODY_BYTES) {
        refuse_large_body(request);
    } else {
        client_set_phase(request->client, CLIENT_WAITING);
        request->server->answer(request->server->context, request);
    }
    return request->status ? MHD_YES : MHD_NO;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode reason)
{
    struct request *request = *state;

    (void)context, (void)connection, (void)reason;
    if (!request)
        return;
    access_log_write(request);
    client_set_phase(request->client, CLIENT_IDLE);
    params_free(&request->params);
    buffer_free(&request->content);
    free(request->target);
    free(request);
    *state = NULL;
}

static void allow_more_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < DESCRIPTORS) {
        limit.rlim_cur = limit.rlim_max < DESCRIPTORS ? limit.rlim_max : DESCRIPTORS;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int start_daemon(struct server *server, struct error *err)
{
    const struct server_config *config = server->config;
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                     MHD_USE_AUTO | MHD_USE_ITC | (config->tls_cert ? MHD_USE_TLS : 0);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener.fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, LIMIT_CONNECTIONS + CLOSING_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, LIMIT_IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, LIMIT_HEADER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES, NULL},
        {config->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
         (void *)config->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)config->tls_key},
        {MHD_OPTION_END, 0, NULL},
    };

    if (config->tls_cert && MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        return error_set(err, ERROR_FAILED, "this libmicrohttpd was built without TLS");
    server->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                         MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
                         MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server, MHD_OPTION_END);
    if (server->daemon)
        return 0;
    if (config->tls_cert)
        return error_set(err, ERROR_INPUT,
                         "cannot use the TLS certificate and key: they must be PEM files that "
                         "belong together, and the key must have no passphrase");
    return error_errno(err, "cannot start the service");
}

static int start_threads(struct server *server, struct error *err)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    server->clients = clients_start(err);
    int rc = server->clients ? start_daemon(server, err) : -1;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return rc;
}

struct server *server_start(const struct server_config *config, request_fn *answer, void *context,
                            struct error *err)
{
    struct server *server = xcalloc(1, sizeof *server);

    server->config = config;
    server->answer = answer;
    server->context = context;
    gate_init(&server->downloads, LIMIT_DOWNLOADS, "large downloads");
    allow_more_descriptors();
    json_object_seed(0); /* before there are threads to race for it */
    if (listener_open(&server->listener, config->listen, config->token || config->no_auth, err) <
            0 ||
        start_threads(server, err) < 0) {
        server_stop(server);
        return NULL;
    }
    server->url =
        xasprintf("%s://%s", config->tls_cert ? "https" : "http", server->listener.authority);
    return server;
}

const char *server_url(const struct server *server)
{
    return server->url;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    /* This shuts every socket down, which ends the work for each request. */
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    clients_stop(server->clients);
    free(server->url);
    free(server);
}
