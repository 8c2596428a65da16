/* The process that runs one untrusted statement. */
#include <string.h>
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
    /* For the answer and for what SQLite does not allocate itself. */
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

static int read_request(struct buffer *input, struct sql_request *request, struct error *err)
{
    ssize_t got;

    while ((got = read(STDIN_FILENO, buffer_reserve(input, SQL_MAX_LENGTH), SQL_MAX_LENGTH)) > 0)
        buffer_advance(input, (size_t)got);
    if (got < 0 || input->length < sizeof *request)
        return error_set(err, ERROR_USAGE, "only `pmudb serve` runs this command");
    memcpy(request, input->data, sizeof *request);
    return 0;
}

static int collect(struct sql_query *query, enum sql_format format, struct buffer *answer,
                   struct sql_reply *reply)
{
    struct stream *rows = sql_query_stream(query, format);
    int more;

    while ((more = rows->next(rows, answer, &reply->error)) > 0)
        continue;
    reply->rows = sql_query_rows(query);
    reply->truncated = sql_query_truncated(query);
    stream_close(rows);
    return more;
}

static int run(const char *path, const struct sql_request *request, const char *text,
               struct buffer *answer, struct sql_reply *reply)
{
    struct error *err = &reply->error;
    struct store *store = limit_memory(err) == 0 ? store_open(path, STORE_READ, err) : NULL;
    struct sql_query *query = NULL;
    int rc = -1;

    if (store && store_exec(store, "PRAGMA temp_store = MEMORY", err) == 0)
        query = sql_query_open(store, text, &request->limits, err);
    /* Only now: taking the snapshot may have had to make SQLite's side files. */
    if (query && lower_limit(RLIMIT_FSIZE, 0, err) == 0)
        rc = collect(query, request->format, answer, reply);
    sql_query_close(query);
    store_close(store);
    return rc;
}

int sql_worker_run(const char *path, struct error *err)
{
    struct buffer input = {0}, answer = {0};
    struct sql_request request;
    struct sql_reply reply = {0};
    int rc = read_request(&input, &request, err);

    if (rc == 0) {
        alarm((unsigned)(request.limits.timeout_ns / NS_PER_S) + ALARM_GRACE_S);
        reply.failed = run(path, &request, input.data + sizeof request, &answer, &reply) < 0;
        if (file_write_all(STDOUT_FILENO, &reply, sizeof reply) < 0 ||
            (!reply.failed && file_write_all(STDOUT_FILENO, answer.data, answer.length) < 0))
            rc = error_errno(err, "cannot send the answer");
    }
    buffer_free(&input);
    buffer_free(&answer);
    return rc;
}
