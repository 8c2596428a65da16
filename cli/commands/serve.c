/* `pmudb serve`: from its options to the service's configuration, and a recording beside it. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/record/record.h"
#include "service/api/api.h"

#define DEFAULT_KEEP "24h"
#define DEFAULT_TASK_INTERVAL "1s"

enum {
    SECRET_FILE_BYTES = 1 << 20,
    SHORT_TOKEN = 16,
    LONGEST_TOKEN = 4096,
    MADE_TOKEN_BYTES = 32,
};

static const struct option_spec serve_options[] = {
    {"listen", 0, "HOST:PORT", "default " SERVICE_DEFAULT_LISTEN "; port 0 picks a free one"},
    {"token-file", 0, "FILE", "require the bearer token that is in FILE"},
    {"no-auth", 0, NULL, "listen beyond loopback without a token"},
    {"tls-cert", 0, "FILE", "serve HTTPS with this PEM certificate chain"},
    {"tls-key", 0, "FILE", "and this PEM key"},
    {"allow-origin", 0, "ORIGIN",
     "let pages from ORIGIN, such as https://dash.example, or * for any, call the API; repeatable"},
    {"allow-host", 0, "NAME", "accept this Host name, as from a reverse proxy; repeatable"},
    {"access-log", 0, "FILE", "append a line for each request to FILE, or - for stderr"},
    {"query-timeout", 0, "TIME", "how long any answer but SQL or an export may take (default 30s)"},
    {"no-sql", 0, NULL, "turn the /sql route off"},
    {"sql-timeout", 0, "TIME", "how long a statement at /sql may run (default 2s)"},
    {"sql-rows", 0, "N", "the most rows that /sql gives (default 1000000)"},
    {"control", 0, NULL, "let whoever has the token record, mark and remove"},
    {"record", 0, NULL, "also record, by default with --tasks and --keep 24h"},
    {0},
};

/* Owns what config points to, beyond the invocation. Start from all zero. */
struct serve_settings {
    struct service_config config;
    struct buffer token, certificate, key;
};

static int read_token(struct serve_settings *settings, const char *path, struct error *err)
{
    if (file_read(path, LONGEST_TOKEN, &settings->token, err) < 0)
        return -1;
    bool has_nul = strlen(settings->token.data) < settings->token.length;
    const char *token = text_trim(settings->token.data);
    size_t length = 0;

    while (token[length] > ' ' && token[length] < 0x7f)
        length++;
    if (length == 0 || token[length] || has_nul)
        return error_set(err, ERROR_INPUT,
                         "%s: a token is one word of printable ASCII; `openssl rand -hex 32` makes "
                         "a good one",
                         path);
    if (length < SHORT_TOKEN)
        terminal_warn("%s: a token of under %d characters is easy to guess", path, SHORT_TOKEN);
    settings->config.http.token = token;
    return 0;
}

/* A token that is made here guards control alone. */
static int allow_control(struct serve_settings *settings, struct error *err)
{
    struct server_config *http = &settings->config.http;
    unsigned char bytes[MADE_TOKEN_BYTES];

    http->control_token = http->token;
    if (http->token)
        return 0;
    if (getentropy(bytes, sizeof bytes) < 0)
        return error_errno(err, "cannot make a token");
    for (size_t i = 0; i < sizeof bytes; i++)
        buffer_printf(&settings->token, "%02x", bytes[i]);
    http->control_token = settings->token.data;
    return 0;
}

static int read_tls(struct serve_settings *settings, const struct params *options,
                    struct error *err)
{
    const char *certificate = params_get(options, "tls-cert"),
               *key = params_get(options, "tls-key");

    if (!certificate && !key)
        return 0;
    if (!certificate || !key)
        return error_set(err, ERROR_USAGE, "--tls-cert and --tls-key go together");
    if (file_read(certificate, SECRET_FILE_BYTES, &settings->certificate, err) < 0 ||
        file_read(key, SECRET_FILE_BYTES, &settings->key, err) < 0)
        return -1;
    settings->config.http.tls_cert = buffer_text(&settings->certificate);
    settings->config.http.tls_key = buffer_text(&settings->key);
    return 0;
}

static const char **values_of(const struct params *options, const char *name)
{
    const char **values = xcalloc(params_count(options, name) + 1, sizeof(char *));
    const char *value;
    size_t count = 0;

    params_foreach(options, name, value)
        values[count++] = value;
    return values;
}

/* Anything but what a browser sends would never match, and fail silently. */
static int check_origins(const char **origins, struct error *err)
{
    for (; *origins; origins++) {
        const char *host = strstr(*origins, "://");

        if (!text_equal(*origins, "*") && (!host || !host[3] || strpbrk(host + 3, "/*, ")))
            return error_set(err, ERROR_USAGE,
                             "'%s' is no origin: give SCHEME://HOST[:PORT] without a path, or *",
                             *origins);
    }
    return 0;
}

static int open_log(struct service_config *config, const char *path, struct error *err)
{
    config->http.access_log = text_equal(path, "-") ? stderr : fopen(path, "ae");
    return config->http.access_log ? 0 : error_errno(err, "cannot write %s", path);
}

static int serve_settings_read(struct serve_settings *settings, const struct invocation *call,
                               struct error *err)
{
    const struct params *options = &call->options;
    const char *listen = params_get(options, "listen"), *log = params_get(options, "access-log");
    const char *token_file = params_get(options, "token-file");
    struct service_config *config = &settings->config;

    *config = (struct service_config){
        .database = call->db,
        .http.listen = listen ? listen : SERVICE_DEFAULT_LISTEN,
        .http.no_auth = params_get(options, "no-auth") != NULL,
        .http.origins = values_of(options, "allow-origin"),
        .http.hosts = values_of(options, "allow-host"),
        .no_sql = params_get(options, "no-sql") != NULL,
        .query_timeout_ns = QUERY_DEFAULT_TIMEOUT_NS,
        .sql_rows = SQL_DEFAULT_MOST_ROWS,
        .sql_timeout_ns = SQL_DEFAULT_TIMEOUT_NS,
        .http.reporter = &terminal_reporter,
    };
    if (token_file && config->http.no_auth)
        return error_set(err, ERROR_USAGE, "give either --token-file or --no-auth");
    if (params_duration(options, "sql-timeout", &config->sql_timeout_ns, err) < 0 ||
        params_duration(options, "query-timeout", &config->query_timeout_ns, err) < 0 ||
        params_int(options, "sql-rows", 1, INT32_MAX, &config->sql_rows, err) < 0 ||
        check_origins(config->http.origins, err) < 0 || read_tls(settings, options, err) < 0 ||
        (token_file && read_token(settings, token_file, err) < 0) ||
        (params_get(options, "control") && allow_control(settings, err) < 0))
        return -1;
    return log ? open_log(config, log, err) : 0;
}

static void serve_settings_free(struct serve_settings *settings)
{
    if (settings->config.http.access_log && settings->config.http.access_log != stderr)
        fclose(settings->config.http.access_log);
    free(settings->config.http.origins);
    free(settings->config.http.hosts);
    buffer_free(&settings->token);
    buffer_free(&settings->certificate);
    buffer_free(&settings->key);
}

struct serving {
    const struct service_config *config;
    struct service *service;
    int stop_request_fd; /* control ends the recording through it */
};

/* capture is 0 when nothing is being recorded. */
static void announce(void *context, int64_t capture)
{
    const struct serving *serving = context;
    const char *url = service_url(serving->service);
    const char *auth = serving->config->http.token ? " -H \"Authorization: Bearer $TOKEN\"" : "";

    service_await_recorder(serving->service, false);
    service_offer_recording(serving->service, capture, serving->stop_request_fd);
    /* In one piece, so that whoever has read the address has the token. */
    if (serving->config->http.control_token && !serving->config->http.token)
        terminal_note("listening on %s\n\nTo record from the dashboard too, open this link, and "
                      "keep it secret:\n  %s/#token=%s",
                      url, url, serving->config->http.control_token);
    else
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

/* The service outlives a recording's end, and a command that cannot run; but no other failure. */
static int record_beside(struct serving *serving, struct invocation *call, int stop_fd,
                         struct error *err)
{
    const struct recording_control control = {
        .stop_fd = stop_fd, .begun = announce, .context = serving};
    struct recording_outcome outcome = {0};
    struct store *store;

    if (!params_get(&call->options, "keep") && !params_get(&call->options, "expire"))
        params_set(&call->options, "keep", DEFAULT_KEEP);
    if (!params_get(&call->options, "no-tasks") && !params_get(&call->options, "task-interval"))
        params_set(&call->options, "task-interval", DEFAULT_TASK_INTERVAL);
    service_await_recorder(serving->service, true);
    struct recording *recording = invocation_recording(call, &store, err);
    int rc = recording ? recording_run(recording, &control, &outcome, err) : -1;
    service_await_recorder(serving->service, false);
    service_offer_recording(serving->service, 0, -1);
    recording_free(recording);
    store_close(store);
    if (!outcome.cannot_run)
        return rc;
    terminal_error(err);
    return 0;
}

/* A signal ends the recording and the service, and a request only the recording. */
static int record_until_stopped(struct serving *serving, struct invocation *call, int signal_fd,
                                struct error *err)
{
    struct epoll_event readable = {.events = EPOLLIN};
    int either = epoll_create1(EPOLL_CLOEXEC), rc;

    serving->stop_request_fd = eventfd(0, EFD_CLOEXEC);
    if (epoll_ctl(either, EPOLL_CTL_ADD, signal_fd, &readable) < 0 ||
        epoll_ctl(either, EPOLL_CTL_ADD, serving->stop_request_fd, &readable) < 0)
        rc = error_errno(err, "cannot watch for signals");
    else
        rc = record_beside(serving, call, either, err);
    descriptor_close(&serving->stop_request_fd);
    descriptor_close(&either);
    return rc;
}

static int serve(struct invocation *call, const struct service_config *config, struct error *err)
{
    struct pollfd stop = {.fd = stop_signals_open(err), .events = POLLIN};
    struct serving serving = {config, stop.fd < 0 ? NULL : service_start(config, err), -1};
    int rc = serving.service ? 0 : -1;

    if (rc == 0 && params_get(&call->options, "record"))
        rc = record_until_stopped(&serving, call, stop.fd, err);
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
    .details =
        "The dashboard is at /, the API under /api/v1, and its description at "
        "/api/v1/openapi.json. The service answers while other processes record or import. "
        "Listening beyond loopback needs --token-file or --no-auth.\n\n"
        "It only reads, unless it is given --control. Without --token-file that makes a token, "
        "which guards control alone, and prints a link that holds it.",
    .examples = "pmudb serve --record --control\n"
                "pmudb serve --record -M ipc -I 1s --keep 7d\n"
                "pmudb serve --listen 0.0.0.0:8417 --token-file token",
    .options = serve_options,
    .shared_options = recording_options,
    .takes_child = true,
    .run = run,
};
