#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

#define DEFAULT_KEEP "24h"

struct serving {
    const struct service_config *config;
    struct service *service;
};

/* capture is 0 when nothing is being recorded. */
static void announce(void *context, int64_t capture)
{
    const struct serving *serving = context;
    const char *url = service_url(serving->service);
    const char *auth = serving->config->token ? " -H \"Authorization: Bearer $TOKEN\"" : "";

    terminal_note("listening on %s", url);
    terminal_note("\nOpen that address for the dashboard, or try:");
    terminal_note("  curl%s %s/api/v1/cpuids/cortex-a53/events", auth, url);
    terminal_note("  curl%s '%s/api/v1/events?q=cache+refill&limit=3'", auth, url);
    terminal_note("  curl%s %s/api/v1/captures", auth, url);
    if (capture)
        terminal_note("  curl%s '%s/api/v1/captures/%lld/query?points=10'", auth, url,
                      (long long)capture);
    terminal_note("Ctrl-C stops it.");
}

static int refuse_recording_options(const struct invocation *call, struct error *err)
{
    for (const struct option_spec *spec = recording_options; spec->name; spec++)
        if (params_get(&call->options, spec->name))
            return error_set(err, ERROR_USAGE, "--%s needs --record", spec->name);
    if (call->child)
        return error_set(err, ERROR_USAGE, "unexpected argument '%s'", call->child[0]);
    return 0;
}

/* Reading comes first, so that a database on read-only media can be served. */
static int ensure_database(const struct invocation *call, struct error *err)
{
    struct store *store = database_open(call, DATABASE_READ, err);

    if (!store && err->kind == ERROR_NOT_FOUND)
        store = database_open(call, DATABASE_CREATE, err);
    if (!store)
        return -1;
    store_close(store);
    return 0;
}

/* The service outlives a recording that reaches its end, but not one that fails. */
static int record_beside(struct serving *serving, struct invocation *call, int stop_fd,
                         struct error *err)
{
    const struct recording_control control = {
        .stop_fd = stop_fd, .begun = announce, .context = serving};

    if (!params_get(&call->options, "keep"))
        params_set(&call->options, "keep", DEFAULT_KEEP);
    struct recording *recording = recording_prepare(call, err);
    int rc = recording ? recording_run(recording, &control, err) : -1;
    recording_free(recording);
    return rc < 0 ? -1 : 0;
}

static int serve(struct invocation *call, const struct service_config *config, struct error *err)
{
    struct pollfd stop = {.fd = stop_signals_open(err), .events = POLLIN};
    struct serving serving = {config, stop.fd < 0 ? NULL : service_start(config, err)};
    int rc = serving.service ? 0 : -1;

    if (rc == 0 && params_get(&call->options, "record"))
        rc = record_beside(&serving, call, stop.fd, err);
    else if (rc == 0 && (rc = ensure_database(call, err)) == 0)
        announce(&serving, 0);
    while (rc == 0 && poll(&stop, 1, -1) < 0)
        rc = errno == EINTR ? 0 : error_errno(err, "cannot wait for a signal");
    service_stop(serving.service);
    if (stop.fd >= 0)
        close(stop.fd);
    return rc;
}

static int run(struct invocation *call, struct error *err)
{
    struct serve_settings settings = {0};

    if (!params_get(&call->options, "record") && refuse_recording_options(call, err) < 0)
        return -1;
    int rc = serve_settings_read(&settings, call, err);
    if (rc == 0)
        rc = serve(call, &settings.config, err);
    serve_settings_free(&settings);
    return rc;
}

const struct command cmd_serve = {
    .name = "serve",
    .group = GROUP_DATABASE,
    .summary = "Answer over HTTP, with a dashboard",
    .usage = "[--listen HOST:PORT] [OPTIONS]\n--record [RECORD OPTIONS] [-- COMMAND...]",
    .details = "The dashboard is at /, the API under /api/v1, and its description at "
               "/api/v1/openapi.json. The service only reads, and answers while other processes "
               "record or import. Listening beyond loopback needs --token-file or --no-auth.",
    .examples = "pmudb serve --record\n"
                "pmudb serve --record -M ipc -I 1s --keep 7d\n"
                "pmudb serve --listen 0.0.0.0:8417 --token-file token",
    .options = serve_options,
    .shared_options = recording_options,
    .takes_child = true,
    .run = run,
};
