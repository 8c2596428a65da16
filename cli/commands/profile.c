/* `pmudb profile`: the code behind a capture's counts. */
#include "capture/profile/profile.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/text/text.h"

static int run(struct invocation *call, struct error *err)
{
    struct params *options = &call->options;

    params_set(options, "capture", call->args[0]);
    return output_answer(call->json || text_equal_nocase(params_get(options, "format"), "json"),
                         database_answer(call, DATABASE_READ, capture_answer_profile, err),
                         profile_print);
}

static const struct option_spec options[] = {
    {"by", 0, "function|module|line", "what a row stands for (default: function)"},
    {"event", 'e', "NAME", "which sampled event (default: the first)"},
    {"callers", 0, "FUNCTION", "list what calls it"},
    {"callees", 0, "FUNCTION", "list what it calls"},
    {"metric", 'M', "LIST", "also these metrics of the sampled events"},
    RANGE_OPTIONS,
    TASK_OPTIONS,
    {"cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8"},
    {"base", 0, "CAPTURE", "show the change from this capture"},
    {"base-from", 0, "MARK|TIME", "give the base a range of its own"},
    {"base-to", 0, "MARK|TIME", "end that there"},
    {"format", 0, "tree", "show a tree of calls"},
    {"inverted", 0, NULL, "start the tree at the leaves"},
    {"nodes", 0, "N", "the most nodes in the tree (default 2000)"},
    {"limit", 0, "N", "list at most N (default 20)"},
    {"offset", 0, "N", "skip the first N"},
    {0},
};

const struct command cmd_profile = {
    .name = "profile",
    .group = GROUP_CAPTURES,
    .summary = "Show which functions caused the counts",
    .usage = "[CAPTURE]",
    .details =
        "CAPTURE is an id, a name or latest, the default. It must have been recorded with "
        "--profile or --sample, or imported from `perf script` or folded stacks. SELF is "
        "the share of the weight in a function's own code, and TOTAL adds all that it calls.",
    .examples = "pmudb profile\n"
                "pmudb profile --from 14:03 --to 14:04 --comm postgres\n"
                "pmudb profile --callers malloc\n"
                "pmudb profile after --base before\n"
                "pmudb profile --format tree --nodes 40",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
