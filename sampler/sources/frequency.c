/* Each CPU's clock frequency, from cpufreq. */
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

#define CPUFREQ_FILE "%s/sys/devices/system/cpu/cpu%d/cpufreq/%s"

static const struct series series = {
    .event = "Linux_power_cpu_freq",
    .title = "Clock",
    .name = "Frequency",
    .unit = "Hz",
    .kind = SERIES_GAUGE,
    .average_cores = true,
    .agg = AGG_TIME_MEAN,
};

struct frequency {
    struct kernel_file online;
    struct kernel_file *files; /* one for each binding */
    size_t file_count;
    struct bindings bindings;
};

/* The hardware's own figure is for root only, and some drivers leave it "<unknown>". */
static const char *best_file(const char *root, int cpu)
{
    int64_t kilohertz;

    return sysroot_read_int(&kilohertz, CPUFREQ_FILE, root, cpu, "cpuinfo_cur_freq")
               ? "cpuinfo_cur_freq"
               : "scaling_cur_freq";
}

static bool has_cpufreq(const struct source_request *request)
{
    const char *root = request->host->root;

    for (int cpu = -1; (cpu = cpu_list_next(request->cpus, cpu)) >= 0;)
        if (sysroot_exists(CPUFREQ_FILE, root, cpu, best_file(root, cpu)))
            return true;
    return false;
}

static enum source_claim frequency_claim(void **state, const struct source_request *request,
                                         struct row *row, struct error *err)
{
    struct frequency *frequency = *state;

    if (!text_equal_nocase(request->name, series.event))
        return SOURCE_NOT_MINE;
    if (!has_cpufreq(request))
        return error_set(err, ERROR_FAILED, "this machine has no cpufreq driver");
    if (!frequency) {
        *state = frequency = xcalloc(1, sizeof(*frequency));
        kernel_file_init(&frequency->online, "%s" ONLINE_CPUS_PATH, request->host->root);
    }
    bindings_add_cpus(&frequency->bindings, row, &series, 0, request);
    for (int cpu = -1; (cpu = cpu_list_next(request->cpus, cpu)) >= 0;)
        kernel_file_init(ARRAY_PUSH(frequency->files, frequency->file_count), CPUFREQ_FILE,
                         request->host->root, cpu, best_file(request->host->root, cpu));
    return SOURCE_CLAIMED;
}

static void frequency_read(void *state, int64_t dt_ns, struct row *row)
{
    struct frequency *frequency = state;
    struct cpu_list online;

    (void)dt_ns;
    /* An offline CPU still shows the frequency of the CPUs that share its clock. */
    kernel_file_online_cpus(&frequency->online, &online);
    for (size_t i = 0; i < frequency->bindings.count; i++) {
        const struct binding *binding = &frequency->bindings.items[i];
        const char *text =
            cpu_list_has(&online, binding->part) ? kernel_file_read(&frequency->files[i]) : NULL;
        uint64_t kilohertz;

        /* A driver that could not tell gives 0. */
        if (text && scan_number(&text, &kilohertz) && kilohertz > 0 && kilohertz <= UINT32_MAX)
            row_set_int(row, binding->slot, (int64_t)kilohertz * 1000);
    }
}

static void frequency_close(void *state)
{
    struct frequency *frequency = state;

    for (size_t i = 0; i < frequency->file_count; i++)
        kernel_file_close(&frequency->files[i]);
    kernel_file_close(&frequency->online);
    free(frequency->files);
    free(frequency->bindings.items);
    free(frequency);
}

const struct source frequency_source = {frequency_claim, frequency_read, frequency_close};
