/* `pmudb sql-worker`: the hidden command in which the service runs a statement. */
#include "cli/invocation/invocation.h"
#include "service/api/api.h"

static int run(struct invocation *call, struct error *err)
{
    return sql_worker_run(call->db, err);
}

const struct command cmd_sql_worker = {
    .name = SQL_WORKER_COMMAND,
    .group = GROUP_HIDDEN,
    .summary = "Run one statement for the service",
    .usage = "",
    .run = run,
};
