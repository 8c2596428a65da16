/* The HTTP service. It reads the database from threads of its own, and has children write to it. */
#ifndef PMUDB_SERVICE_API_API_H
#define PMUDB_SERVICE_API_API_H

#include <stdbool.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "service/http/http.h"

#define SERVICE_DEFAULT_LISTEN "127.0.0.1:8417"
#define QUERY_DEFAULT_TIMEOUT_NS (30 * NS_PER_S)
#define SQL_DEFAULT_TIMEOUT_NS (2 * NS_PER_S)
#define SQL_DEFAULT_MOST_ROWS 1000000

/* Everything here must outlive the service. */
struct service_config {
    const char *database;
    struct server_config http;
    bool no_sql;
    int64_t query_timeout_ns, sql_timeout_ns;
    int64_t sql_rows; /* the most */
};

struct service;

/* Returns once it listens, or gives NULL. Its threads take no signals. */
struct service *service_start(const struct service_config *config, struct error *err);
/* Such as http://127.0.0.1:8417, with the port that it really has. */
const char *service_url(const struct service *service);
/* While a recording of its own is awaited for long, /healthz fails. */
void service_await_recorder(struct service *service, bool awaited);
/* Lets control end that recording, by a write to an eventfd. A capture of 0 takes it back. */
void service_offer_recording(struct service *service, int64_t capture, int stop_fd);
/* Ends the streams, requests and recordings under way, and releases everything. Accepts NULL. */
void service_stop(struct service *service);

/* The service runs each statement of /sql in this hidden command, which calls sql_worker_run. */
#define SQL_WORKER_COMMAND "sql-worker"

/* Runs the job that stdin holds, and writes its answer to stdout. */
int sql_worker_run(const char *path, struct error *err);

/* Likewise each recording, mark and removal of control. */
#define CONTROL_WORKER_COMMAND "control-worker"

struct control_setting {
    struct store *(*open)(const void *context, struct error *err); /* for writing */
    const void *context;
    int stop_fd;                     /* a signalfd for SIGTERM, which is blocked */
    const struct reporter *reporter; /* hears what comes after the answer */
};

int control_worker_run(const struct control_setting *setting, struct error *err);

#endif
