/* Running a statement in a process of its own. SQLite cannot interrupt one long function call, and
 * its memory limit is process-wide, so nothing less can hold a statement to its limits. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/sql/sql.h"
#include "common/json/json.h"
#include "service/api/internal.h"

/* For starting the worker and sending its answer, which its own clock leaves out. */
#define KILL_GRACE_NS (500 * NS_PER_MS)

enum {
    JSON_DEFAULT_ROWS = 10000,
    /* The most of one value, of JSON, and of CSV in memory. Each has the time limit afresh. */
    STRETCH_BYTES = 8 << 20,
    CSV_BYTES_PER_ROW = 256, /* on average, at the limit of rows */
    READ_BYTES = 65536,
    POLL_MS = 50,
};

/*
 * An answer is gathered before any of it is sent. So the status tells of every failure, and a slow
 * client holds neither a process nor a snapshot.
 */
struct spool {
    int fd; /* a scratch file with the earlier stretches, or -1 */
    struct buffer stretch;
};

/* Gives 1 after a stretch, 0 once the worker has closed its end, or -1. */
static int read_stretch(struct request *request, int fd, int64_t timeout_ns, struct buffer *out,
                        struct error *err)
{
    int64_t deadline_ns = clock_monotonic_ns() + timeout_ns + KILL_GRACE_NS;
    struct pollfd wait = {.fd = fd, .events = POLLIN};

    /* A little over, so that the end of the longest JSON needs no file. */
    while (out->length <= STRETCH_BYTES + READ_BYTES) {
        if (clock_monotonic_ns() > deadline_ns)
            return sql_refuse_timeout(timeout_ns, err);
        if (request_check_wanted(request, err) < 0)
            return -1;
        if (poll(&wait, 1, POLL_MS) <= 0)
            continue;
        ssize_t got = read(fd, buffer_reserve(out, READ_BYTES), READ_BYTES);
        if (got <= 0)
            return got == 0 ? 0 : error_errno(err, "cannot read from the SQL process");
        buffer_advance(out, (size_t)got);
    }
    return 1;
}

static int read_answer(struct request *request, int fd, int64_t timeout_ns, struct spool *spool,
                       struct error *err)
{
    int more;

    do {
        buffer_truncate(&spool->stretch, 0);
        more = read_stretch(request, fd, timeout_ns, &spool->stretch, err);
        if (more > 0 || (more == 0 && spool->fd >= 0))
            more = scratch_append(&spool->fd, &spool->stretch, err) < 0 ? -1 : more;
    } while (more > 0);
    return more;
}

static int run_worker(struct request *request, const char *path, int job_fd,
                      const struct sql_job *job, struct spool *spool, struct error *err)
{
    int ends[2], status = -1;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot start the SQL process");
    pid_t pid = worker_spawn(SQL_WORKER_COMMAND, path, job_fd, ends[1]);
    int rc = pid < 0 ? error_errno(err, "cannot start the SQL process") : 0;
    close(ends[1]);
    if (rc == 0) {
        if ((rc = read_answer(request, ends[0], job->timeout_ns, spool, err)) < 0)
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

static struct sql_limits json_limits(const struct service_config *config)
{
    return (struct sql_limits){.rows = config->sql_rows < JSON_DEFAULT_ROWS ? config->sql_rows
                                                                            : JSON_DEFAULT_ROWS,
                               .bytes = STRETCH_BYTES,
                               .timeout_ns = config->sql_timeout_ns};
}

/* With no time limit in the worker: it is for each stretch, so read_stretch alone holds it. */
static struct sql_limits csv_limits(const struct service_config *config)
{
    uint64_t bytes = (uint64_t)config->sql_rows * CSV_BYTES_PER_ROW;

    bytes = bytes < STRETCH_BYTES ? STRETCH_BYTES : bytes > SIZE_MAX / 2 ? SIZE_MAX / 2 : bytes;
    return (struct sql_limits){.rows = config->sql_rows, .bytes = (size_t)bytes};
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
    job->timeout_ns = config->sql_timeout_ns;
    job->limits = format == SQL_CSV ? csv_limits(config) : json_limits(config);
    job->limits.value_bytes = STRETCH_BYTES;
    return params_int(params, "limit", 1, config->sql_rows, &job->limits.rows, err);
}

static struct stream *run_job(struct service *service, struct request *request, int job_fd,
                              struct sql_job *job, struct error *err)
{
    struct spool spool = {.fd = -1};
    struct stream *stream = NULL;

    if (fill_job(service->config, &request->params, job, err) < 0 ||
        gate_enter(&service->statements, request, LIMIT_STATEMENT_WAIT_SECONDS, err) < 0)
        return NULL;
    if (run_worker(request, service->config->database, job_fd, job, &spool, err) == 0) {
        const char *type = job->format == SQL_CSV ? "text/csv; charset=utf-8" : JSON_TYPE;

        stream = spool.fd < 0 ? stream_from_buffer(&spool.stretch, type)
                              : stream_from_file(spool.fd, type);
        stream->filename = job->format == SQL_CSV ? "query.csv" : NULL;
    } else if (spool.fd >= 0) {
        close(spool.fd);
    }
    gate_leave(&service->statements);
    buffer_free(&spool.stretch);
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
