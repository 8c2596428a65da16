/* The facts that make one run comparable with another. */
#include <string.h>

#include "common/text/text.h"
#include "sampler/host/host.h"

/* One fact of many CPUs, which names each different value once. */
struct variety {
    struct map seen;
    struct buffer text;
};

static void variety_add(struct variety *variety, const char *value)
{
    void **seen = value && *value ? map_slot(&variety->seen, value, strlen(value)) : NULL;

    if (!seen || *seen)
        return;
    *seen = variety;
    buffer_printf(&variety->text, "%s%s", variety->text.length ? ", " : "", value);
}

static void add_fact(struct labels *facts, struct arena *arena, const char *key, const char *value)
{
    char *valid = value && *value ? text_repair(value, strlen(value)) : NULL;

    labels_set(facts, arena, key, valid);
    free(valid);
}

static void variety_finish(struct variety *variety, struct labels *facts, struct arena *arena,
                           const char *key)
{
    add_fact(facts, arena, key, variety->text.data);
    map_free(&variety->seen);
    buffer_free(&variety->text);
}

void host_add_facts(const struct host *host, struct arena *arena, struct labels *facts)
{
    struct variety models = {0}, governors = {0};

    for (size_t i = 0; i < host->cpu_count; i++) {
        const struct host_cpu *cpu = &host->cpus[i];
        char *governor = sysroot_read("%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor",
                                      host->root, cpu->number);

        variety_add(&models, cpu->model ? cpu->model : cpu->cpuid);
        variety_add(&governors, governor);
        free(governor);
    }
    add_fact(facts, arena, "kernel", host->kernel);
    variety_finish(&models, facts, arena, "cpu");
    variety_finish(&governors, facts, arena, "governor");
    add_fact(facts, arena, "version", PMUDB_VERSION);
}
