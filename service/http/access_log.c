/* A line for each request. */
#include <inttypes.h>

#include "common/number/number.h"
#include "service/http/internal.h"

static void add_escaped(struct buffer *line, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c <= ' ' || *c >= 0x7f || *c == '"' || *c == '\\')
            buffer_printf(line, "%%%02X", *c);
        else
            buffer_add_char(line, (char)*c);
    }
}

void access_log_write(const struct request *request)
{
    FILE *log = request->server->config->access_log;

    if (!log || !request->status)
        return;
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    char now[TIMESTAMP_TEXT_MAX], peer[NI_MAXHOST] = "-";
    struct buffer line = {0};

    if (info)
        getnameinfo(info->client_addr,
                    info->client_addr->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                            : sizeof(struct sockaddr_in6),
                    peer, sizeof peer, NULL, 0, NI_NUMERICHOST);
    timestamp_format(now, clock_unix_ns() / NS_PER_MS * NS_PER_MS);
    buffer_printf(&line, "%s %s \"", now, peer);
    add_escaped(&line, request->method);
    buffer_add_char(&line, ' ');
    add_escaped(&line, request->target);
    buffer_printf(&line, "\" %u %" PRIu64 " %.6f\n", request->status, request->bytes_sent,
                  (double)(clock_monotonic_ns() - request->started_ns) / 1e9);
    fputs(line.data, log);
    fflush(log);
    buffer_free(&line);
}
