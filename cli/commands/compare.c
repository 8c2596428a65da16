/* `pmudb compare`: two captures, or two sets of runs, side by side. */
#include "capture/report/report.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static int run(struct invocation *call, struct error *err)
{
    enum compare_format format;

    if (compare_settle_format(&call->options, call->json, &format, err) < 0)
        return -1;
    params_set(&call->options, "a", call->args[0]);
    params_set(&call->options, "b", call->args[1]);
    report_options_expand(&call->options);

    json_t *body = database_answer(call, DATABASE_READ, capture_answer_compare, err);

    if (!body)
        return -1;
    compare_print(body, format);

    int status = compare_status(body);

    json_decref(body);
    return status;
}

static const struct option_spec options[] = {
    {"agg", 0, "sum|rate", "compare counts in total (the default) or by the second"},
    {"metric", 'M', "LIST", "only these metrics"},
    GATE_OPTIONS,
    {0},
};

const struct command cmd_compare = {
    .name = "compare",
    .group = GROUP_CAPTURES,
    .summary = "Show what changed between two captures, or two sets of runs",
    .usage = "A B",
    .details = "An id or latest is one capture, and a name is all its runs. With several runs, a "
               "change is beyond the noise if Welch's t-test says so at 95% confidence for the "
               "table as a whole. --fail-over judges only such a change, and exits with 1 if it "
               "cannot judge.",
    .examples = "pmudb compare before after\n"
                "pmudb compare build@commit=1a2b build@commit=3c4d --fail-over 5%\n"
                "pmudb compare 3 4 --agg rate --per-cpu",
    .options = options,
    .shared_options = report_options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
