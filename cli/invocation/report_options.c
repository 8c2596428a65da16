/* The options that `report` and `compare` share. */
#include "cli/invocation/invocation.h"

const struct option_spec report_options[] = {
    {"counter", 'e', "NAME", "only this counter; repeatable"},
    {"from", 0, "MARK|TIME", "start at a mark, or at a time such as 90, 1.5m or -30s"},
    {"to", 0, "MARK|TIME", "end there"},
    {"by", 0, "cpu|device", "a row for each CPU, or for each device"},
    {"per-cpu", 0, NULL, "the same as --by cpu"},
    {"cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8"},
    {"device", 0, "NAME", "only this device; repeatable"},
    {0},
};

void report_options_expand(struct params *options)
{
    if (params_get(options, "per-cpu"))
        params_add(options, "by", "cpu");
}
