/* `pmudb report`: a capture's summary. */
#include "capture/report/report.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static int run(struct invocation *call, struct error *err)
{
    params_set(&call->options, "capture", call->args[0]);
    report_options_expand(&call->options);
    return output_answer(
        call->json, database_answer(call, DATABASE_READ, capture_answer_report, err), report_print);
}

static const struct option_spec options[] = {
    {"points", 0, "N", "the most points in a trend (default: 24)"},
    {0},
};

const struct command cmd_report = {
    .name = "report",
    .group = GROUP_CAPTURES,
    .summary = "Summarise a capture's counters and metrics",
    .usage = "[CAPTURE]",
    .details = "CAPTURE is an id, a name or latest, the default. Every metric that the capture's "
               "counters allow is shown. COVERED is the share of the time that was measured.",
    .examples = "pmudb report\n"
                "pmudb report build --per-cpu\n"
                "pmudb report 7 --from 'warm-up done' --to stop",
    .options = options,
    .shared_options = report_options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
