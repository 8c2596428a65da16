/* `pmudb restore`: a back-up, in place of all that the database holds. */
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static int run(struct invocation *call, struct error *err)
{
    if (store_restore(call->db, call->args[0], err) < 0)
        return -1;
    /* This brings the built-in catalogue up to date, and ends what the back-up caught half done. */
    struct store *store = database_open(call, DATABASE_WRITE, err);
    if (!store)
        return error_prefix(err, "%s is restored, but not tidied", call->args[0]);
    store_close(store);
    terminal_note("restored %s from %s", call->db, call->args[0]);
    return 0;
}

const struct command cmd_restore = {
    .name = "restore",
    .group = GROUP_DATABASE,
    .summary = "Replace all that the database holds with a back-up",
    .usage = "FILE",
    .details = "It is all or nothing, and FILE stays as it is. A service may go on answering, but "
               "recorders and imports must be stopped first. To add a back-up's captures and keep "
               "the present ones, use `pmudb import`.",
    .examples = "pmudb restore monday.db",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
