/* The body of /host and of `pmudb host --json`. */
#include "catalog/lookup/lookup.h"
#include "catalog/spelling/spelling.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/describe/internal.h"
#include "sampler/host/host.h"
#include "sampler/sources/sources.h"

/* A host, and what the catalogues know of it. */
struct description {
    const struct host *host;
    struct lookup *lookup;
    const struct lookup_pmu **cores; /* for each cluster; NULL where it is unknown */
    bool may_probe;
    json_t *notes;
};

static json_t *take_text(char *text)
{
    json_t *value = json_text(*text ? text : NULL);

    free(text);
    return value;
}

static json_t *cpuid_json(const char *cpuid)
{
    return json_text(cpuid && *cpuid ? cpuid : NULL);
}

static json_t *midr_json(const struct description *about, uint32_t midr)
{
    return json_text(midr ? midr_format(lookup_arena(about->lookup), midr) : NULL);
}

static json_t *core_json(const struct description *about, const struct host_cpu *cpu)
{
    const struct lookup_pmu *core = about->cores[cpu->cluster];

    return json_text(core && core->core ? core->core : cpu->model);
}

/* Gives -1 only for a fault, as a miss is no failure here. */
static int miss_or_fault(const void *found, const struct error *err)
{
    return found || err->kind != ERROR_FAILED ? 0 : -1;
}

static void note_unknown_core(struct description *about, const struct host_cluster *cluster)
{
    bool arm = host_has_arm_events(about->host, cluster);

    json_array_append_new(
        about->notes, take_text(xasprintf(
                          "No catalogue has events for %s, so pmudb falls back to the %s events "
                          "and those in sysfs. Importing Linux's pmu-events tree may add its own.",
                          cluster->cpuid, arm ? "architectural" : "generic")));
}

/* On a hybrid Intel CPU, the kind of core that the cluster has (the big one, if unknown); else
 * core. */
static const struct lookup_pmu *kind_of_core(const struct description *about,
                                             const struct host_cluster *cluster,
                                             const struct lookup_pmu *core)
{
    const struct lookup_pmus *kinds = lookup_with_kinds(about->lookup, core);

    for (size_t i = 1; i < kinds->count; i++)
        if (text_equal(kinds->items[i]->device, cluster->pmu ? cluster->pmu->name : "cpu_core"))
            return kinds->items[i];
    return core;
}

static json_t *cluster_json(struct description *about, size_t index, struct error *err)
{
    const struct host *host = about->host;
    const struct host_cluster *cluster = &host->clusters[index];
    const struct lookup_pmu *core =
        *cluster->cpuid ? lookup_core(about->lookup, cluster->cpuid, err) : NULL;
    const struct lookup_pmu *counting = core ? kind_of_core(about, cluster, core) : NULL;
    const struct merged_events *events = core ? merged_events(about->lookup, counting, err) : NULL;

    if (*cluster->cpuid && miss_or_fault(events, err) < 0)
        return NULL;
    about->cores[index] = core;
    if (*cluster->cpuid && !(events && events->count))
        note_unknown_core(about, cluster);

    int counters = about->may_probe ? host_probe_counters(host, cluster) : 0;
    const char *counters_from = counters ? "trial" : NULL;
    if (!counters && core && counting->counters > 0) {
        counters = counting->counters;
        counters_from = "catalogue";
    }
    return json_pack("{so so so so so so so ss? sI}", "cpus",
                     take_text(cpu_list_format(&cluster->cpus)), "cpuid",
                     cpuid_json(cluster->cpuid), "core",
                     core_json(about, host_cpu(host, cpu_list_next(&cluster->cpus, -1))), "midr",
                     midr_json(about, cluster->midr), "pmu", json_text(core ? core->id : NULL),
                     "device", json_text(cluster->pmu ? cluster->pmu->name : NULL), "counters",
                     counters ? json_integer(counters) : json_null(), "counters_from",
                     counters_from, "event_count", (json_int_t)(events ? events->count : 0));
}

static json_t *cpus_json(const struct description *about)
{
    json_t *list = json_array();

    for (size_t i = 0; i < about->host->cpu_count; i++) {
        const struct host_cpu *cpu = &about->host->cpus[i];

        json_array_append_new(list,
                              json_pack("{si sb so so so ss? si}", "cpu", cpu->number, "online",
                                        cpu->online, "cpuid", cpuid_json(cpu->cpuid), "core",
                                        core_json(about, cpu), "midr", midr_json(about, cpu->midr),
                                        "origin", cpu->origin, "cluster", (int)cpu->cluster));
    }
    return list;
}

static json_t *kinds_json(const struct description *about)
{
    json_t *list = json_array();

    for (size_t i = 0; i < about->host->kind_count; i++) {
        const char *cpuid = about->host->kinds[i].cpuid;
        struct error unknown;
        const struct lookup_pmu *core = lookup_core(about->lookup, cpuid, &unknown);

        json_array_append_new(list, json_pack("{so so}", "cpuid", json_text(cpuid), "core",
                                              json_text(core ? core->core : NULL)));
    }
    return list;
}

/* Names from a copied tree need not be UTF-8, and jansson drops those that are not. */
static void add_device_files(json_t *body, const struct pmu_device *device)
{
    json_t *format = json_object();
    json_t *events = json_array();
    json_t *caps = json_object();

    for (size_t i = 0; i < device->field_count; i++) {
        const struct pmu_field *field = &device->fields[i];
        char *bits = cpu_list_format(&(struct cpu_list){{field->mask}});

        json_object_set_new(format, field->name, json_sprintf("config%.0d:%s", field->word, bits));
        free(bits);
    }
    for (size_t i = 0; i < device->event_count; i++) {
        const struct pmu_event *event = &device->events[i];

        json_array_append_new(events, json_pack("{so so sf so}", "name", json_text(event->name),
                                                "terms", json_text(event->terms), "scale",
                                                event->scale, "unit", json_text(event->unit)));
    }
    for (size_t i = 0; i < device->cap_count; i++)
        json_object_set_new(caps, device->caps[i].name, json_text(device->caps[i].value));
    json_object_set_new(body, "format", format);
    json_object_set_new(body, "events", events);
    json_object_set_new(body, "caps", caps);
}

static json_t *device_json(const struct description *about, const struct pmu_device *device,
                           struct error *err)
{
    static const char *const kinds[] = {[PMU_DEVICE_CORE] = "core",
                                        [PMU_DEVICE_UNCORE] = "uncore",
                                        [PMU_DEVICE_OTHER] = "other",
                                        [PMU_DEVICE_TRACE] = "trace"};
    const struct lookup_pmu *pmu = NULL;

    /* A core PMU is known by its CPUs, as its name may be that of another core. */
    for (size_t i = 0; device->kind == PMU_DEVICE_CORE && i < about->host->cluster_count; i++)
        if (about->host->clusters[i].pmu == device && about->cores[i])
            pmu = about->cores[i];
    if (device->kind == PMU_DEVICE_UNCORE) {
        pmu = lookup_device(about->lookup, device->name, about->cores[0], device->identifier, err);
        if (miss_or_fault(pmu, err) < 0)
            return NULL;
    }
    json_t *body = json_pack("{so sI ss so so}", "name", json_text(device->name), "type",
                             (json_int_t)device->type, "kind", kinds[device->kind], "cpus",
                             take_text(cpu_list_format(&device->cpus)), "pmu",
                             json_text(pmu ? pmu->id : NULL));
    add_device_files(body, device);
    return body;
}

static int add_hardware(struct description *about, json_t *body, struct error *err)
{
    const struct host *host = about->host;
    json_t *clusters = json_array();
    json_t *devices = json_array();
    int rc = 0;

    for (size_t i = 0; i < host->cluster_count && rc == 0; i++)
        rc = json_array_append_new(clusters, cluster_json(about, i, err));
    for (size_t i = 0; i < host->device_count && rc == 0; i++)
        rc = json_array_append_new(devices, device_json(about, &host->devices[i], err));
    json_object_set_new(body, "cpus", cpus_json(about));
    json_object_set_new(body, "kinds", kinds_json(about));
    json_object_set_new(body, "clusters", clusters);
    json_object_set_new(body, "devices", devices);
    return rc;
}

static json_t *host_json(const struct host *host, struct lookup *lookup, struct error *err)
{
    static const char *const architectures[] = {[HOST_ARCH_ARM] = "arm",
                                                [HOST_ARCH_X86] = "x86",
                                                [HOST_ARCH_RISCV] = "riscv",
                                                [HOST_ARCH_POWER] = "power",
                                                [HOST_ARCH_LOONGARCH] = "loongarch"};
    struct privileges privileges = {.gate = PERF_GATE_ABSENT};

    if (host_is_live(host))
        privileges_read(&privileges);
    struct description about = {
        .host = host,
        .lookup = lookup,
        .cores = xcalloc(host->cluster_count, sizeof(const struct lookup_pmu *)),
        .may_probe = privileges.gate == PERF_GATE_OPEN,
        .notes = json_array(),
    };
    json_t *body = json_pack("{so so so ss? so so}", "name", json_text(host->name), "board",
                             json_text(host->board), "kernel", json_text(host->kernel), "arch",
                             architectures[host->arch], "cpuid",
                             json_text(host->kind_count ? host->kinds->cpuid : NULL), "online",
                             take_text(cpu_list_format(&host->online)));

    for (size_t i = 0; i < host->notes.count; i++)
        json_array_append_new(about.notes, json_text(host->notes.items[i]));
    int rc = add_hardware(&about, body, err);
    json_object_set_new(body, "abilities",
                        host_is_live(host) ? abilities_json(host, &privileges) : json_array());
    json_object_set_new(body, "counters", sources_survey(host));
    json_object_set_new(body, "notes", about.notes);
    free(about.cores);
    if (rc == 0)
        return body;
    json_decref(body);
    return NULL;
}

json_t *host_answer(struct store *store, const struct params *params, struct error *err)
{
    struct host *host = host_discover(params_get(params, "sysroot"), err);
    struct lookup *lookup = host ? lookup_open(store, NULL, err) : NULL;
    json_t *body = lookup ? host_json(host, lookup, err) : NULL;

    lookup_close(lookup);
    host_free(host);
    return body;
}
