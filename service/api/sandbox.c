/* Running a statement in a process of its own. SQLite cannot interrupt one long function call, and
 * its memory limit is process-wide, so nothing less can hold a statement to its limits. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/sql/sql.h"
#include "common/json/json.h"
#include "service/api/internal.h"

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
static int spawn_worker(const char *path, int job, int output, pid_t *pid, struct error *err)
{
    const char *argv[] = {"pmudb", SQL_WORKER_COMMAND, "--db", path, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, job, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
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

/* Reads until the worker closes its end. */
static int read_answer(int fd, int64_t timeout_ns, struct buffer *answer, struct error *err)
{
    int64_t deadline_ns = clock_monotonic_ns() + timeout_ns + KILL_GRACE_NS;
    struct pollfd wait = {.fd = fd, .events = POLLIN};

    while (clock_monotonic_ns() < deadline_ns) {
        if (poll(&wait, 1, POLL_MS) <= 0)
            continue;
        ssize_t got = read(fd, buffer_reserve(answer, READ_BYTES), READ_BYTES);
        if (got <= 0)
            return got == 0 ? 0 : error_errno(err, "cannot read from the SQL process");
        buffer_advance(answer, (size_t)got);
    }
    return sql_refuse_timeout(timeout_ns, err);
}

static int run_worker(const char *path, int job_fd, const struct sql_job *job,
                      struct buffer *answer, struct error *err)
{
    int ends[2], status = -1;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot start the SQL process");
    int rc = spawn_worker(path, job_fd, ends[1], &pid, err);
    close(ends[1]);
    if (rc == 0) {
        if ((rc = read_answer(ends[0], job->limits.timeout_ns, answer, err)) < 0)
            kill(pid, SIGKILL);
        waitpid(pid, &status, 0);
    }
    close(ends[0]);
    if (rc == 0 && status != 0)
        return error_set(err, ERROR_LIMIT,
                         "the SQL process ended early, most likely at its memory limit");
    if (rc == 0 && job->failed)
        *err = job->error;
    return job->failed ? -1 : rc;
}

static int fill_job(const struct service_config *config, const struct params *params,
                    struct sql_job *job, struct error *err)
{
    static const char *const formats[] = {[SQL_JSON] = "json", [SQL_CSV] = "csv", NULL};
    const char *text = params_get(params, "q");
    int format = SQL_JSON;

    if (!text)
        return error_set(err, ERROR_USAGE, "give the statement as the parameter q");
    if (params_choice(params, "format", formats, &format, err) < 0)
        return -1;
    snprintf(job->text, sizeof job->text, "%s", text);
    job->format = (enum sql_format)format;
    job->rows_were_asked = params_get(params, "limit") != NULL;
    job->limits.rows = format == SQL_CSV ? SQL_MAX_ROWS : SQL_DEFAULT_ROWS;
    job->limits.bytes = SQL_MAX_BYTES;
    job->limits.timeout_ns = config->sql_timeout_ns;
    return params_int(params, "limit", 1, SQL_MAX_ROWS, &job->limits.rows, err);
}

static struct stream *run_job(struct service *service, const struct request *request, int job_fd,
                              struct sql_job *job, struct error *err)
{
    struct buffer answer = {0};
    struct stream *stream = NULL;

    if (fill_job(service->config, &request->params, job, err) < 0 ||
        gate_enter(&service->statements, LIMIT_STATEMENT_WAIT_SECONDS, err) < 0)
        return NULL;
    if (run_worker(service->config->database, job_fd, job, &answer, err) == 0) {
        bool is_csv = job->format == SQL_CSV;

        stream = stream_from_buffer(&answer, is_csv ? "text/csv; charset=utf-8" : JSON_TYPE);
        stream->filename = is_csv ? "query.csv" : NULL;
    }
    gate_leave(&service->statements);
    buffer_free(&answer);
    return stream;
}

int sandbox_reply(struct service *service, struct request *request, struct error *err)
{
    struct stream *stream = NULL;

    if (service->config->no_sql) {
        error_set(err, ERROR_USAGE, "SQL is turned off: the service was started with --no-sql");
        return reply_error(request, MHD_HTTP_FORBIDDEN, err);
    }
    int fd = memfd_create("sql-job", MFD_CLOEXEC);
    struct sql_job *job = fd >= 0 && ftruncate(fd, sizeof *job) == 0 ? sql_job_map(fd) : NULL;
    if (job) {
        stream = run_job(service, request, fd, job, err);
        munmap(job, sizeof *job);
    } else {
        error_errno(err, "cannot start the SQL process");
    }
    if (fd >= 0)
        close(fd);
    return stream ? reading_reply_stream(request, stream, err) : -1;
}
