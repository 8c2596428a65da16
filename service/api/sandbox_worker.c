/* The process that runs one untrusted statement. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/sql/sql.h"
#include "common/io/io.h"
#include "schema/schema.h"
#include "service/api/internal.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define RESERVES_ADDRESS_SPACE
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define RESERVES_ADDRESS_SPACE
#endif

enum {
    SQL_MAX_MEMORY = 256 << 20, /* of one statement */
    /* For a row and for what SQLite does not allocate itself. */
    OTHER_MEMORY = 96 << 20,
    /* The service stops a late worker. The alarm is for one whose service has died. */
    ALARM_GRACE_S = 5,
};

static int lower_limit(int resource, rlim_t most, struct error *err)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max = most < limit.rlim_cur ? most : limit.rlim_cur;
        if (setrlimit(resource, &limit) == 0)
            return 0;
    }
    return error_errno(err, "cannot limit the SQL process");
}

static int limit_memory(struct error *err)
{
    if (sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1) != SQLITE_OK)
        return error_set(err, ERROR_FAILED, "cannot count the SQL process's memory");
    sqlite3_hard_heap_limit64(SQL_MAX_MEMORY);
#ifndef RESERVES_ADDRESS_SPACE
    if (lower_limit(RLIMIT_DATA, SQL_MAX_MEMORY + OTHER_MEMORY, err) < 0)
        return -1;
#endif
    return lower_limit(RLIMIT_CORE, 0, err);
}

static void set_alarm(const struct sql_job *job)
{
    alarm((unsigned)(job->timeout_ns / NS_PER_S) + ALARM_GRACE_S);
}

static int send_rows(struct sql_query *query, const struct sql_job *job, struct error *err)
{
    struct stream *rows = sql_query_stream(query, job->format);
    struct buffer piece = {0};
    int more;

    do {
        buffer_truncate(&piece, 0);
        more = rows->next(rows, &piece, err);
        if (more >= 0 && file_write_all(STDOUT_FILENO, piece.data, piece.length) < 0)
            more = error_errno(err, "cannot send the answer");
        set_alarm(job);
    } while (more > 0);
    buffer_free(&piece);
    stream_close(rows);
    /* CSV has no way to say that it was cut short. */
    if (more == 0 && job->format == SQL_CSV && sql_query_truncated(query) &&
        !(job->rows_were_asked && sql_query_rows(query) == job->limits.rows))
        return error_set(err, ERROR_LIMIT,
                         "only %" PRId64 " rows fit the limits of a download; narrow the "
                         "statement, raise the service's --sql-rows, or run it with `pmudb sql`",
                         sql_query_rows(query));
    return more;
}

static int run(const char *path, const struct sql_job *job, struct error *err)
{
    struct store *store = limit_memory(err) == 0 ? store_open(path, STORE_READ, err) : NULL;
    struct sql_query *query = NULL;

    if (store && store_exec(store, "PRAGMA temp_store = MEMORY", err) == 0)
        query = sql_query_open(store, job->text, &job->limits, err);
    /* Only now: taking the snapshot may have had to make SQLite's side files. */
    int rc = query && lower_limit(RLIMIT_FSIZE, 0, err) == 0 ? send_rows(query, job, err) : -1;
    sql_query_close(query);
    store_close(store);
    return rc;
}

struct sql_job *sql_job_map(int fd)
{
    if (lseek(fd, 0, SEEK_END) != sizeof(struct sql_job))
        return NULL;
    void *job = mmap(NULL, sizeof(struct sql_job), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return job == MAP_FAILED ? NULL : job;
}

int sql_worker_run(const char *path, struct error *err)
{
    struct sql_job *job = sql_job_map(STDIN_FILENO);

    if (!job)
        return error_set(err, ERROR_USAGE, "only `pmudb serve` runs this command");
    set_alarm(job);
    job->failed = run(path, job, &job->error) < 0;
    return 0;
}
