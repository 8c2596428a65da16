/* Running a statement in a process of its own. SQLite cannot interrupt one long function call, and
 * its memory limit is process-wide, so nothing less can hold a statement to its limits. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/sql/sql.h"
#include "common/json/json.h"
#include "service/api/internal.h"
#include "service/http/http.h"

/* For starting the worker and sending its answer, which its own clock leaves out. */
#define KILL_GRACE_NS (500 * NS_PER_MS)

enum {
    SQL_DEFAULT_ROWS = 10000,
    SQL_MAX_ROWS = 1000000,
    SQL_MAX_BYTES = 8 << 20, /* of an answer, and of one value */
    READ_BYTES = 65536,
    POLL_MS = 50,
};

/* The service is threaded, so the worker is a new program and not a fork. */
static int spawn_worker(const char *path, int channel, pid_t *pid, struct error *err)
{
    const char *argv[] = {"pmudb", SQL_WORKER_COMMAND, "--db", path, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, channel, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawn(pid, "/proc/self/exe", &files, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? error_errno(err, "cannot start the SQL process") : 0;
}

/* Sends the request, then reads until the worker closes. Gives false if the deadline came first.
 * A failure of the socket shows as a short reply. */
static bool converse(int channel, const struct buffer *request, struct buffer *reply,
                     int64_t deadline_ns)
{
    size_t sent = 0;

    while (clock_monotonic_ns() < deadline_ns) {
        bool sending = sent < request->length;
        struct pollfd wait = {.fd = channel, .events = sending ? POLLOUT : POLLIN};

        if (poll(&wait, 1, POLL_MS) <= 0)
            continue;
        ssize_t done = sending ? send(channel, request->data + sent, request->length - sent,
                                      MSG_DONTWAIT | MSG_NOSIGNAL)
                               : read(channel, buffer_reserve(reply, READ_BYTES), READ_BYTES);
        if (done < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (done <= 0)
            return true;
        if (!sending)
            buffer_advance(reply, (size_t)done);
        else if ((sent += (size_t)done) == request->length)
            shutdown(channel, SHUT_WR);
    }
    return false;
}

static int run_worker(const struct service_config *config, const struct buffer *request,
                      struct buffer *reply, struct error *err)
{
    int ends[2], status = -1;
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot start the SQL process");
    int rc = spawn_worker(config->database, ends[1], &pid, err);
    close(ends[1]);
    if (rc == 0) {
        int64_t deadline_ns = clock_monotonic_ns() + config->sql_timeout_ns + KILL_GRACE_NS;

        if (!converse(ends[0], request, reply, deadline_ns)) {
            kill(pid, SIGKILL);
            rc = sql_refuse_timeout(config->sql_timeout_ns, err);
        }
        while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    close(ends[0]);
    if (rc == 0 && (status != 0 || reply->length < sizeof(struct sql_reply)))
        return error_set(err, ERROR_LIMIT,
                         "the SQL process ended early, most likely at its memory limit");
    return rc;
}

static int build_request(const struct service_config *config, const struct params *params,
                         struct sql_request *request, struct buffer *message, struct error *err)
{
    static const char *const formats[] = {[SQL_JSON] = "json", [SQL_CSV] = "csv", NULL};
    const char *text = params_get(params, "q");
    int format = SQL_JSON;

    if (!text)
        return error_set(err, ERROR_USAGE, "give the statement as the parameter q");
    if (strlen(text) > SQL_MAX_LENGTH)
        return error_set(err, ERROR_LIMIT, "the statement is longer than %d bytes", SQL_MAX_LENGTH);
    if (params_choice(params, "format", formats, &format, err) < 0)
        return -1;
    request->format = (enum sql_format)format;
    request->limits.rows = format == SQL_CSV ? SQL_MAX_ROWS : SQL_DEFAULT_ROWS;
    request->limits.bytes = SQL_MAX_BYTES;
    request->limits.timeout_ns = config->sql_timeout_ns;
    if (params_int(params, "limit", 1, SQL_MAX_ROWS, &request->limits.rows, err) < 0)
        return -1;
    buffer_add(message, request, sizeof *request);
    buffer_add_text(message, text);
    return 0;
}

/* Turns the worker's output into the answer, or into its failure. */
static struct stream *open_answer(const struct sql_request *request, bool asked_for_limit,
                                  struct buffer *output, struct error *err)
{
    bool is_csv = request->format == SQL_CSV;
    struct sql_reply reply;

    memcpy(&reply, output->data, sizeof reply);
    if (reply.failed) {
        *err = reply.error;
        return NULL;
    }
    /* CSV has no way to say that it was cut short. */
    if (is_csv && reply.truncated && !(asked_for_limit && reply.rows == request->limits.rows)) {
        error_set(err, ERROR_LIMIT,
                  "only %" PRId64 " rows fit the limits of a download; narrow the statement, or "
                  "run it with `pmudb sql`",
                  reply.rows);
        return NULL;
    }
    memmove(output->data, output->data + sizeof reply, output->length - sizeof reply);
    buffer_truncate(output, output->length - sizeof reply);

    struct stream *stream =
        stream_from_buffer(output, is_csv ? "text/csv; charset=utf-8" : JSON_TYPE);
    stream->filename = is_csv ? "query.csv" : NULL;
    return stream;
}

int sandbox_reply(struct service *service, struct request *request, struct error *err)
{
    struct buffer message = {0}, output = {0};
    struct sql_request asked = {0};
    struct stream *stream = NULL;

    if (service->config->no_sql) {
        error_set(err, ERROR_USAGE, "SQL is turned off: the service was started with --no-sql");
        return reply_error(request, MHD_HTTP_FORBIDDEN, err);
    }
    if (build_request(service->config, &request->params, &asked, &message, err) == 0 &&
        gate_enter(&service->statements, LIMIT_STATEMENT_WAIT_SECONDS, err) == 0) {
        int rc = run_worker(service->config, &message, &output, err);

        gate_leave(&service->statements);
        if (rc == 0)
            stream = open_answer(&asked, params_get(&request->params, "limit"), &output, err);
    }
    buffer_free(&message);
    buffer_free(&output);
    return stream ? reading_reply_stream(request, stream, err) : -1;
}
