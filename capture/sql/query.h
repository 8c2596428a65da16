/* What the files of this folder share. */
#ifndef PMUDB_CAPTURE_SQL_QUERY_H
#define PMUDB_CAPTURE_SQL_QUERY_H

#include "capture/sql.h"

/* Why the authorizer said no, which SQLite's own message does not tell. */
struct refusal {
    bool refused;
    struct error why;
};

struct sql_query {
    struct store *store;
    struct sql_limits limits;
    struct refusal refusal;
    sqlite3_stmt *statement;
    int64_t deadline_ns;
    int64_t rows;
    bool truncated;
};

/* From now on the connection can only read this database. `refusal` must outlive that. */
void guard_install(sqlite3 *db, struct refusal *refusal);
int refuse_change(struct error *err);
int refuse_timeout(int64_t timeout_ns, struct error *err);

/* Puts a faster table in the place of the `samples` view. Use it inside one snapshot only. */
int samples_table_install(struct store *store, struct error *err);

/* The sandbox sends this and the statement to its worker. Both ends are the same binary. */
struct sql_request {
    struct sql_limits limits;
    enum sql_format format;
};

/* The worker sends back this and, unless it failed, the answer. */
struct sql_reply {
    bool failed;
    bool truncated;
    int64_t rows;
    struct error error;
};

#endif
