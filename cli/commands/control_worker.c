/* `pmudb control-worker`: the hidden command in which the service records, marks or removes. */
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "service/api/api.h"

static struct store *open_for_writing(const void *call, struct error *err)
{
    return database_open(call, DATABASE_WRITE, err);
}

static int run(struct invocation *call, struct error *err)
{
    const struct control_setting setting = {.open = open_for_writing,
                                            .context = call,
                                            .stop_fd = stop_signals_open(err),
                                            .reporter = &terminal_reporter};

    if (setting.stop_fd < 0)
        return -1;
    int rc = control_worker_run(&setting, err);
    close(setting.stop_fd);
    return rc;
}

const struct command cmd_control_worker = {
    .name = CONTROL_WORKER_COMMAND,
    .group = GROUP_HIDDEN,
    .summary = "Do one job of control for the service",
    .usage = "",
    .run = run,
};
