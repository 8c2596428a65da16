/* Who may ask: the Host header, the bearer token and CORS origins. */
#include <string.h>

#include "common/text/text.h"
#include "service/http/internal.h"

static bool host_is_allowed(const struct server_config *config, const char *name)
{
    if (address_is_loopback(name) || text_equal_nocase(name, "localhost") ||
        text_ends_with(name, ".localhost"))
        return true;
    for (const char **allowed = config->hosts; *allowed; allowed++)
        if (text_equal_nocase(*allowed, name))
            return true;
    return false;
}

int guard_host(const struct request *request, struct error *err)
{
    const struct server *server = request->server;
    const char *host = request_header(request, "Host");

    /* Browsers always send one. */
    if (!host || (!server->listener.loopback && !server->config->hosts[0]))
        return 0;
    char *name = host[0] == '[' ? xstrndup(host + 1, strcspn(host + 1, "]"))
                                : xstrndup(host, strcspn(host, ":"));
    int rc = 0;
    if (!host_is_allowed(server->config, name))
        rc = error_set(err, ERROR_INPUT,
                       "the Host '%.200s' is not this service's; use localhost, or name it with "
                       "--allow-host",
                       name);
    free(name);
    return rc;
}

/* The time that it takes depends only on the length of what the client sent. */
static bool equal_in_constant_time(const char *given, const char *secret)
{
    size_t n_given = strlen(given), n_secret = strlen(secret);
    volatile size_t difference = n_given ^ n_secret;

    for (size_t i = 0; i < n_given; i++)
        difference |= (unsigned char)(given[i] ^ secret[i % n_secret]);
    return difference == 0;
}

static int check_token(const struct request *request, const char *token, struct error *err)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, "Authorization");

    if (!header || !text_starts_with_nocase(header, scheme))
        return error_set(err, ERROR_INPUT,
                         "this service needs a token: send `Authorization: Bearer TOKEN`");
    if (!equal_in_constant_time(text_skip_spaces(header + strlen(scheme)), token))
        return error_set(err, ERROR_INPUT, "the token is wrong");
    return 0;
}

int guard_token(const struct request *request, struct error *err)
{
    const char *token = request->server->config->token;

    return token ? check_token(request, token, err) : 0;
}

int guard_control_token(const struct request *request, struct error *err)
{
    return check_token(request, request->server->config->control_token, err);
}

int guard_origin(const struct request *request, struct error *err)
{
    const char *origin = request_header(request, "Origin");
    /* Either scheme, since a proxy may have taken the TLS off. */
    const char *authority = origin ? strstr(origin, "://") : NULL;
    const char *host = request_header(request, "Host");

    if (!origin || (authority && text_equal_nocase(authority + strlen("://"), host)))
        return 0;
    for (const char **allowed = request->server->config->origins; *allowed; allowed++)
        if (authority && text_equal_nocase(*allowed, origin))
            return 0;
    return error_set(
        err, ERROR_INPUT,
        "a page from '%.200s' may not control this service; name it with --allow-origin", origin);
}

int guard_json_body(const struct request *request, struct error *err)
{
    const char *type = request_header(request, "Content-Type");

    if (type ? text_starts_with_nocase(type, JSON_TYPE) && strchr("; ", type[strlen(JSON_TYPE)])
             : request->content.length == 0)
        return 0;
    return error_set(err, ERROR_INPUT, "the body must be JSON: send `Content-Type: " JSON_TYPE "`");
}

const char *guard_allowed_origin(const struct request *request)
{
    for (const char **allowed = request->server->config->origins; *allowed; allowed++) {
        const char *origin = request_header(request, "Origin");

        if (text_equal(*allowed, "*"))
            return "*";
        if (text_equal_nocase(*allowed, origin))
            return origin;
    }
    return NULL;
}
