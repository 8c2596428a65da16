/* From a whole request to its reply. */
#include <string.h>

#include "common/text/text.h"
#include "service/api/internal.h"

static int unknown_parameter(const struct route *route, const char *name, struct error *err)
{
    struct buffer known = {0};

    for (const struct parameter *const *p = route->parameters; p && *p; p++)
        if (!url_has_placeholder(route->path, (*p)->name))
            buffer_printf(&known, "%s%s", known.length ? ", " : "", (*p)->name);
    error_set(err, ERROR_USAGE, "unknown parameter '%.200s'; %s takes %s", name, route->path,
              known.length ? known.data : "none");
    buffer_free(&known);
    return -1;
}

/* The first n_placeholders of params came from the path. */
static int check_parameters(const struct route *route, const struct params *params,
                            size_t n_placeholders, struct error *err)
{
    for (size_t i = n_placeholders; i < params->count; i++) {
        const char *name = params->items[i].name;
        const struct parameter *const *known = route->parameters;

        while (known && *known && !text_equal((*known)->name, name))
            known++;
        if (!known || !*known || url_has_placeholder(route->path, name))
            return unknown_parameter(route, name, err);
        if (!(*known)->repeats && params_count(params, name) > 1)
            return error_set(err, ERROR_USAGE, "the parameter '%s' may be given only once", name);
    }
    return 0;
}

static int run_route(struct service *service, const struct route *route, struct request *request,
                     struct error *err)
{
    size_t n_placeholders = request->params.count;
    const char *query = strchr(request->target, '?');

    if (query && url_parse_query(query + 1, &request->params, err) < 0)
        return -1;
    if (text_equal(request->method, "POST") &&
        url_parse_body(buffer_text(&request->content), request->content.length, &request->params,
                       err) < 0)
        return -1;
    if (check_parameters(route, &request->params, n_placeholders, err) < 0)
        return -1;
    return route->handle ? route->handle(service, request, err)
                         : reading_reply(service, route, request, err);
}

static const struct route *find_route(struct request *request)
{
    for (const struct route *route = routes; route->path; route++)
        if (url_match_path(route->path, request->target, &request->params))
            return route;
    return NULL;
}

/* No path has two. One that a reading route shares has given its placeholders already. */
static const struct control_route *find_control(struct request *request, bool has_params)
{
    for (const struct control_route *route = control_routes; route->path; route++)
        if (url_match_path(route->path, request->target, has_params ? NULL : &request->params))
            return route;
    return NULL;
}

static bool method_is_allowed(const struct route *route, const char *method)
{
    return text_equal(method, "GET") || text_equal(method, "HEAD") ||
           (route && route->takes_post && text_equal(method, "POST"));
}

static const char *allowed_methods(const struct route *route, const struct control_route *control)
{
    if (control && !route)
        return "POST, OPTIONS";
    if (control && text_equal(control->method, "DELETE"))
        return "GET, HEAD, DELETE, OPTIONS";
    return control || (route && route->takes_post) ? "GET, HEAD, POST, OPTIONS"
                                                   : "GET, HEAD, OPTIONS";
}

static void refuse_method(const struct service *service, struct request *request)
{
    struct error err;

    error_set(&err, ERROR_USAGE, "%s is not allowed here%s", request->method,
              service->children ? "" : ": the service only reads, unless it is given --control");
    reply_error(request, MHD_HTTP_METHOD_NOT_ALLOWED, &err);
}

static void answer_control(struct service *service, const struct control_route *control,
                           struct request *request)
{
    struct error err;

    if (!service->children || !text_equal(request->method, control->method))
        refuse_method(service, request);
    else if (control_reply(service, control, request, &err) < 0)
        reply_error(request, 0, &err);
}

void router_answer(void *context, struct request *request)
{
    struct service *service = context;
    const struct route *route = find_route(request);
    const struct control_route *control = find_control(request, route != NULL);
    const struct asset *file = route ? NULL : web_find(request->target);
    struct error err;

    request->allowed_methods = allowed_methods(route, service->children ? control : NULL);
    if (guard_host(request, &err) < 0) {
        reply_error(request, MHD_HTTP_FORBIDDEN, &err);
    } else if (text_equal(request->method, "OPTIONS")) {
        reply_options(request); /* a browser sends no token with a preflight */
    } else if (control && !(route && method_is_allowed(route, request->method))) {
        answer_control(service, control, request);
    } else if (!route && !file) {
        error_set(&err, ERROR_NOT_FOUND, "no such route: %.*s; " API "/openapi.json lists them",
                  (int)strcspn(request->target, "?"), request->target);
        reply_error(request, 0, &err);
    } else if (!method_is_allowed(route, request->method)) {
        refuse_method(service, request);
    } else if (!route) {
        web_reply(request, file);
    } else if (!route->is_public && guard_token(request, &err) < 0) {
        reply_error(request, MHD_HTTP_UNAUTHORIZED, &err);
    } else if (run_route(service, route, request, &err) < 0) {
        reply_error(request, 0, &err);
    }
}
