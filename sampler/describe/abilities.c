/* What this process may count through perf_event_open, found by trying each kind of event. */
#include "common/json/json.h"
#include "sampler/describe/internal.h"
#include "sampler/host/host.h"

/* Each returns true if the event opens, and else says why not. */
typedef bool trial_fn(const struct host *host, struct diagnosis *why);

static bool try_event(const struct host *host, struct perf_event_attr attr, pid_t pid, int cpu,
                      struct diagnosis *why)
{
    attr.size = sizeof(attr);
    attr.disabled = 1;

    int failure = perf_try(&attr, pid, cpu, 0);
    if (failure)
        diagnose_open(host, &(struct perf_attempt){.attr = &attr, .pid = pid, .cpu = cpu}, failure,
                      why);
    return !failure;
}

static bool try_command(const struct host *host, struct diagnosis *why)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};

    return try_event(host, attr, 0, -1, why);
}

static bool try_kernel(const struct host *host, struct diagnosis *why)
{
    return try_event(host, (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}, 0, -1, why);
}

static bool try_machine(const struct host *host, struct diagnosis *why)
{
    return try_event(host, (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}, -1,
                     cpu_list_next(&host->online, -1), why);
}

static bool try_hardware(const struct host *host, struct diagnosis *why)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};

    attr.exclude_guest = host->arch == HOST_ARCH_ARM && !host_is_armv7_driver(host->clusters->pmu);
    if (try_event(host, attr, 0, -1, why))
        return true;
    attr.exclude_kernel = attr.exclude_hv = 1;
    return try_event(host, attr, 0, -1, why);
}

static bool try_tracepoints(const struct host *host, struct diagnosis *why)
{
    char *tracefs = host_tracefs(host, why);
    int64_t id;

    if (!tracefs)
        return false;
    bool found = sysroot_read_int(&id, "%s/events/sched/sched_switch/id", tracefs);
    if (!found) {
        *why = (struct diagnosis){.remedy = "run pmudb as root"};
        snprintf(why->cause, sizeof(why->cause), "the ids under %s/events cannot be read", tracefs);
    }
    free(tracefs);
    return found &&
           try_event(host,
                     (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id},
                     0, -1, why);
}

static const struct {
    const char *name;
    const char *title;
    trial_fn *trial;
} abilities[] = {
    {"command", "your own commands, in user space", try_command},
    {"kernel", "their time in the kernel", try_kernel},
    {"machine", "whole CPUs and cgroups", try_machine},
    {"hardware", "hardware events", try_hardware},
    {"tracepoints", "tracepoints", try_tracepoints},
};

json_t *abilities_json(const struct host *host, const struct privileges *privileges)
{
    json_t *list = json_array();

    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        struct diagnosis why;
        bool ok = !diagnose_gate(privileges, &why) && abilities[i].trial(host, &why);

        json_array_append_new(list, json_pack("{ss ss sb so so}", "name", abilities[i].name,
                                              "title", abilities[i].title, "ok", ok, "cause",
                                              json_text(ok ? NULL : why.cause), "remedy",
                                              json_text(ok || !*why.remedy ? NULL : why.remedy)));
    }
    return list;
}
