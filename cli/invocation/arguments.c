/* Arguments and options that several commands take alike. */
#include "cli/invocation/invocation.h"
#include "common/text/text.h"
#include "sampler/host/host.h"

int host_cpuid_option(struct invocation *call, const char *name, const char *cpuid,
                      struct error *err)
{
    if (cpuid)
        params_set(&call->options, name, cpuid);
    return host_alias_expand(&call->options, name, err);
}

int subject_parse(const char *word, enum subject *subject, struct error *err)
{
    if (text_equal(word, "capture"))
        *subject = SUBJECT_CAPTURE;
    else if (text_equal(word, "catalog") || text_equal(word, "catalogue"))
        *subject = SUBJECT_CATALOG;
    else
        return error_set(err, ERROR_USAGE, "expected 'capture' or 'catalog', not '%s'", word);
    return 0;
}

const struct option_spec report_options[] = {
    {"counter", 'e', "NAME", "only this counter; repeatable"},
    RANGE_OPTIONS,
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

int capture_or_timeline(struct invocation *call, struct error *err)
{
    const char *timeline = params_get(&call->options, "timeline");

    if (timeline && call->args[0])
        return error_set(err, ERROR_USAGE, "give either a capture or --timeline");
    params_set(&call->options, timeline ? "name" : "capture", timeline ? timeline : call->args[0]);
    return 0;
}
