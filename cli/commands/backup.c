/* `pmudb backup`: the whole database, as one file. */
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/text/text.h"

static int run(struct invocation *call, struct error *err)
{
    const char *path = call->args[0];

    if (!*path || text_equal(path, "-"))
        return error_set(err, ERROR_USAGE, "a back-up is a file: give its name");
    if (output_check_path(call->db, path, err) < 0 || store_backup(call->db, path, err) < 0)
        return -1;
    terminal_note("backed up %s to %s", call->db, path);
    return 0;
}

const struct command cmd_backup = {
    .name = "backup",
    .group = GROUP_DATABASE,
    .summary = "Copy the whole database to one file, even while it is in use",
    .usage = "FILE",
    .details = "The copy is the database at one moment. It replaces FILE only once it is complete, "
               "and a damaged database is refused.",
    .examples = "pmudb backup monday.db",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
