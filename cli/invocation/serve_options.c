/* From the options of `serve` to the service's configuration. */
#include <string.h>

#include "capture/sql/sql.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/io/io.h"
#include "common/text/text.h"

enum {
    SECRET_FILE_BYTES = 1 << 20,
    SHORT_TOKEN = 16,
    LONGEST_TOKEN = 4096,
};

const struct option_spec serve_options[] = {
    {"listen", 0, "HOST:PORT", "default " SERVICE_DEFAULT_LISTEN "; port 0 picks a free one"},
    {"token-file", 0, "FILE", "require the bearer token that is in FILE"},
    {"no-auth", 0, NULL, "listen beyond loopback without a token"},
    {"tls-cert", 0, "FILE", "serve HTTPS with this PEM certificate chain"},
    {"tls-key", 0, "FILE", "and this PEM key"},
    {"allow-origin", 0, "ORIGIN",
     "let pages from ORIGIN, such as https://dash.example, or * for any, call the API; repeatable"},
    {"allow-host", 0, "NAME", "accept this Host name, as from a reverse proxy; repeatable"},
    {"access-log", 0, "FILE", "append a line for each request to FILE, or - for stderr"},
    {"no-sql", 0, NULL, "turn the /sql route off"},
    {"sql-timeout", 0, "TIME", "how long a statement at /sql may run (default 2s)"},
    {"record", 0, NULL, "also record, with the options below; --keep defaults to 24h"},
    {0},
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
    settings->config.token = token;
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
    settings->config.tls_cert = buffer_text(&settings->certificate);
    settings->config.tls_key = buffer_text(&settings->key);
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
    config->access_log = text_equal(path, "-") ? stderr : fopen(path, "ae");
    return config->access_log ? 0 : error_errno(err, "cannot write %s", path);
}

int serve_settings_read(struct serve_settings *settings, const struct invocation *call,
                        struct error *err)
{
    const struct params *options = &call->options;
    const char *listen = params_get(options, "listen"), *log = params_get(options, "access-log");
    const char *token_file = params_get(options, "token-file");
    struct service_config *config = &settings->config;

    *config = (struct service_config){
        .database = call->db,
        .listen = listen ? listen : SERVICE_DEFAULT_LISTEN,
        .no_auth = params_get(options, "no-auth") != NULL,
        .origins = values_of(options, "allow-origin"),
        .hosts = values_of(options, "allow-host"),
        .no_sql = params_get(options, "no-sql") != NULL,
        .sql_timeout_ns = SQL_DEFAULT_TIMEOUT_NS,
        .reporter = &terminal_reporter,
    };
    if (token_file && config->no_auth)
        return error_set(err, ERROR_USAGE, "give either --token-file or --no-auth");
    if (params_duration(options, "sql-timeout", &config->sql_timeout_ns, err) < 0 ||
        check_origins(config->origins, err) < 0 || read_tls(settings, options, err) < 0 ||
        (token_file && read_token(settings, token_file, err) < 0))
        return -1;
    return log ? open_log(config, log, err) : 0;
}

void serve_settings_free(struct serve_settings *settings)
{
    if (settings->config.access_log && settings->config.access_log != stderr)
        fclose(settings->config.access_log);
    free(settings->config.origins);
    free(settings->config.hosts);
    buffer_free(&settings->token);
    buffer_free(&settings->certificate);
    buffer_free(&settings->key);
}
