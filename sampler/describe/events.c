/* A core's events, where the CPUID may be this machine. */
#include "catalog/answers/answers.h"
#include "common/text/text.h"
#include "sampler/describe/describe.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"

static json_t *events_of_host(struct store *store, const struct params *params, struct host *host,
                              bool with_tracepoints, struct error *err)
{
    struct tracepoint_names tracepoints = {0};
    struct diagnosis diagnosis;
    struct host_facts facts = {.id = host_id(host)};

    if (with_tracepoints && tracepoint_list(host, "*:*", &host->arena, &tracepoints, err) < 0)
        return NULL;
    facts.tracepoints = (const char *const *)tracepoints.items;
    facts.tracepoint_count = tracepoints.count;
    for (size_t i = 0; i < host->kind_count; i++)
        ARENA_APPEND(&host->arena, &facts.cpuids, host->kinds[i].cpuid);
    facts.has_arm_events = host_has_arm_events(host, &host->clusters[0]);
    if (host_lacks_core_pmu(host)) {
        diagnose_no_pmu(host, &diagnosis);
        facts.obstacle = diagnosis.cause;
    }
    return catalog_host_events(store, params, &facts, err);
}

json_t *core_events_answer(struct store *store, const struct params *params, struct error *err)
{
    bool is_host = text_equal_nocase(params_get(params, "cpuid"), "host");
    bool with_tracepoints = false;

    if (params_bool(params, "tracepoints", &with_tracepoints, err) < 0)
        return NULL;
    if (!is_host && with_tracepoints) {
        error_format(err, ERROR_USAGE,
                     "tracepoints are the kernel's, so they go with the CPUID host");
        return NULL;
    }
    if (!is_host)
        return catalog_core_events(store, params, err);

    struct host *host = host_discover(params_get(params, "sysroot"), err);
    json_t *body = host ? events_of_host(store, params, host, with_tracepoints, err) : NULL;

    host_free(host);
    return body;
}
