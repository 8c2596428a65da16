/* `pmudb top`: who caused a capture's counts. */
#include "capture/tasks/tasks.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static int run(struct invocation *call, struct error *err)
{
    if (capture_or_timeline(call, err) < 0)
        return -1;
    return output_answer(call->json, database_answer(call, DATABASE_READ, capture_answer_top, err),
                         top_print);
}

static const struct option_spec options[] = {
    {"by", 0, "name|process|thread", "what a row stands for (default: name)"},
    {"counter", 'e', "NAME", "only this counter; repeatable, and the first sorts"},
    {"metric", 'M', "LIST", "also these metrics"},
    TIMELINE_OPTION,
    RANGE_OPTIONS,
    TASK_OPTIONS,
    {"points", 0, "N", "the most points in a trend (default: 24)"},
    {"limit", 0, "N", "list at most N (default 20)"},
    {"offset", 0, "N", "skip the first N"},
    {0},
};

const struct command cmd_top = {
    .name = "top",
    .group = GROUP_CAPTURES,
    .summary = "Show which programs, processes or threads caused the counts",
    .usage = "[CAPTURE]\n--timeline NAME",
    .details =
        "CAPTURE is an id, a name or latest, the default. It must have been recorded with "
        "--tasks or --profile, or by `serve --record`. Rows are sorted by CPU time, unless -e "
        "names another counter. WAIT is time spent ready to run, waiting for a CPU. A figure after "
        "> is known for only some of its row.",
    .examples = "pmudb top\n"
                "pmudb top --from 14:03 --to 14:04 --by process\n"
                "pmudb top build -e page-faults\n"
                "pmudb top --by thread --pid 4242 -M ipc",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
