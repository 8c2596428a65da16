/* Reads the PMU devices of sysfs. pmu_device.c encodes events for them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

static const char *const trace_devices[] = {
    "breakpoint", "kprobe",    "uprobe", "arm_spe*",  "cs_etm",
    "intel_pt",   "intel_bts", "ibs_*",  "hisi_ptt*", NULL,
};

/* Core PMUs that have no cpus file: x86's, RISC-V's, and Arm's before Linux 4.9. */
static const char *const core_devices[] = {"cpu", "armv[6-9]*", "v6", "v6mpcore", NULL};

static void classify(struct pmu_device *device, const char *folder, const struct cpu_list *all)
{
    bool has_cpus = sysroot_read_cpus(&device->cpus, "%s/cpus", folder);
    bool has_mask = sysroot_read_cpus(&device->cpus, "%s/cpumask", folder);

    if (text_matches_any(device->name, trace_devices)) {
        device->kind = PMU_DEVICE_TRACE;
    } else if (has_mask) {
        device->kind = PMU_DEVICE_UNCORE;
        if (cpu_list_count(&device->cpus) == 0)
            cpu_list_add(&device->cpus, cpu_list_next(all, -1));
    } else if (has_cpus) {
        device->kind = PMU_DEVICE_CORE;
    } else if (text_matches_any(device->name, core_devices)) {
        device->kind = PMU_DEVICE_CORE;
        device->cpus = *all;
    } else {
        device->kind = PMU_DEVICE_OTHER;
    }
}

/* "config1:0-7,32-35": a word, and bit ranges that are written like a CPU list. */
static bool parse_field(char *text, struct pmu_field *field)
{
    char *colon = strchr(text, ':');
    struct cpu_list bits;

    if (!colon || !cpu_list_parse(&bits, colon + 1) || cpu_list_next(&bits, 63) >= 0)
        return false;
    *colon = '\0';
    field->word = pmu_config_word(text);
    field->mask = bits.words[0];
    return field->word >= 0 && field->mask;
}

static size_t count_names(char **names)
{
    size_t count = 0;

    while (names[count])
        count++;
    return count;
}

static void read_fields(struct pmu_device *device, const char *folder)
{
    char **names = sysroot_list("%s/format", folder);

    device->fields = xcalloc(count_names(names) + 1, sizeof(*device->fields));
    for (char **name = names; *name; name++) {
        struct pmu_field *field = &device->fields[device->field_count];
        char *text = sysroot_read("%s/format/%s", folder, *name);

        if (text && parse_field(text, field)) {
            field->name = xstrdup(*name);
            device->field_count++;
        }
        free(text);
    }
    sysroot_list_free(names);
}

/* NAN if there is a scale that cannot be read, since assuming 1 would give wrong values. */
static double read_scale(const char *folder, const char *name)
{
    char *text = sysroot_read("%s/events/%s.scale", folder, name);
    char *end;

    if (!text)
        return 1;
    double scale = strtod(text, &end);
    if (end == text || *end)
        scale = NAN;
    free(text);
    return scale;
}

static void read_events(struct pmu_device *device, const char *folder)
{
    static const char *const annotations[] = {"*.scale", "*.unit", "*.snapshot", "*.per-pkg", NULL};
    char **names = sysroot_list("%s/events", folder);

    device->events = xcalloc(count_names(names) + 1, sizeof(*device->events));
    for (char **name = names; *name; name++) {
        struct pmu_event *event = &device->events[device->event_count];

        if (text_matches_any(*name, annotations))
            continue;
        event->scale = read_scale(folder, *name);
        if (!isfinite(event->scale))
            continue;
        event->terms = sysroot_read("%s/events/%s", folder, *name);
        if (!event->terms)
            continue;
        event->name = xstrdup(*name);
        event->unit = sysroot_read("%s/events/%s.unit", folder, *name);
        event->snapshot = sysroot_exists("%s/events/%s.snapshot", folder, *name);
        device->event_count++;
    }
    sysroot_list_free(names);
}

static void read_caps(struct pmu_device *device, const char *folder)
{
    char **names = sysroot_list("%s/caps", folder);

    device->caps = xcalloc(count_names(names) + 1, sizeof(*device->caps));
    for (char **name = names; *name; name++) {
        char *value = sysroot_read("%s/caps/%s", folder, *name);

        if (value)
            device->caps[device->cap_count++] = (struct pmu_cap){xstrdup(*name), value};
    }
    sysroot_list_free(names);
}

struct pmu_device *pmu_devices_read(const char *root, const struct cpu_list *all_cpus,
                                    size_t *count)
{
    char **names = sysroot_list("%s/sys/bus/event_source/devices", root);
    struct pmu_device *devices = xcalloc(count_names(names) + 1, sizeof(*devices));

    *count = 0;
    for (char **name = names; *name; name++) {
        char *folder = xasprintf("%s/sys/bus/event_source/devices/%s", root, *name);
        int64_t type;

        if (sysroot_read_int(&type, "%s/type", folder) && type >= 0 && type <= UINT32_MAX) {
            struct pmu_device *device = &devices[(*count)++];

            device->name = xstrdup(*name);
            device->type = (uint32_t)type;
            device->identifier = sysroot_read("%s/identifier", folder);
            classify(device, folder, all_cpus);
            read_fields(device, folder);
            read_events(device, folder);
            read_caps(device, folder);
        }
        free(folder);
    }
    sysroot_list_free(names);
    return devices;
}

static void device_free(struct pmu_device *device)
{
    for (size_t i = 0; i < device->field_count; i++)
        free(device->fields[i].name);
    for (size_t i = 0; i < device->event_count; i++) {
        free(device->events[i].name);
        free(device->events[i].terms);
        free(device->events[i].unit);
    }
    for (size_t i = 0; i < device->cap_count; i++) {
        free(device->caps[i].name);
        free(device->caps[i].value);
    }
    free(device->fields);
    free(device->events);
    free(device->caps);
    free(device->identifier);
    free(device->name);
}

void pmu_devices_free(struct pmu_device *devices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        device_free(&devices[i]);
    free(devices);
}
