/* `pmudb symbol-worker`: the hidden command in which a recorder reads ELF files. */
#include "cli/invocation/invocation.h"
#include "sampler/symbols/symbols.h"

static int run(struct invocation *call, struct error *err)
{
    (void)call;
    (void)err;
    symbol_worker_run();
}

const struct command cmd_symbol_worker = {
    .name = SYMBOL_WORKER_COMMAND,
    .group = GROUP_HIDDEN,
    .summary = "Read symbols for a recorder",
    .usage = "",
    .run = run,
};
