/* Reads the PMU devices of sysfs. pmu_device.c encodes events for them. */
#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

#define DEVICES "%s/sys/bus/event_source/devices"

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

/* Moves text, which may be NULL, from the heap to the arena. */
static char *keep(struct arena *arena, char *text)
{
    char *kept = arena_strdup(arena, text);

    free(text);
    return kept;
}

/* Appends a zeroed element to an array in the arena, and gives its address. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow(arena, items, count, sizeof(*(items))), &(items)[(count)++])

static void read_field(struct arena *arena, struct pmu_device *device, const char *path)
{
    struct pmu_field field = {.name = path_base(path)};
    char *text = keep(arena, sysroot_read("%s", path));

    if (text && parse_field(text, &field))
        *ARENA_PUSH(arena, device->fields, device->field_count) = field;
}

static void read_event(struct arena *arena, struct pmu_device *device, const char *path)
{
    static const char *const annotations[] = {"*.scale", "*.unit", "*.snapshot", "*.per-pkg", NULL};
    struct pmu_event event = {.name = path_base(path), .scale = 1};

    if (text_matches_any(event.name, annotations))
        return;
    const char *scale = keep(arena, sysroot_read("%s.scale", path));

    event.terms = keep(arena, sysroot_read("%s", path));
    event.unit = keep(arena, sysroot_read("%s.unit", path));
    event.snapshot = sysroot_exists("%s.snapshot", path);
    /* To take an unreadable scale for 1 would give wrong values. */
    if (event.terms && (!scale || number_parse_real(scale, &event.scale)))
        *ARENA_PUSH(arena, device->events, device->event_count) = event;
}

static void read_cap(struct arena *arena, struct pmu_device *device, const char *path)
{
    struct pmu_cap cap = {path_base(path), keep(arena, sysroot_read("%s", path))};

    if (cap.value)
        *ARENA_PUSH(arena, device->caps, device->cap_count) = cap;
}

static void read_each(struct arena *arena, struct pmu_device *device, const char *folder,
                      const char *part,
                      void (*read_one)(struct arena *, struct pmu_device *, const char *path))
{
    char **names = sysroot_list("%s/%s", folder, part);

    for (char **name = names; *name; name++)
        read_one(arena, device, arena_printf(arena, "%s/%s/%s", folder, part, *name));
    sysroot_list_free(names);
}

void pmu_devices_read(struct host *host)
{
    struct arena *arena = &host->arena;
    char **names = sysroot_list(DEVICES, host->root);

    for (char **name = names; *name; name++) {
        char *folder = arena_printf(arena, DEVICES "/%s", host->root, *name);
        int64_t type;

        if (!sysroot_read_int(&type, "%s/type", folder) || type < 0 || type > UINT32_MAX)
            continue;
        struct pmu_device *device = ARENA_PUSH(arena, host->devices, host->device_count);

        device->name = path_base(folder);
        device->type = (uint32_t)type;
        device->identifier = keep(arena, sysroot_read("%s/identifier", folder));
        classify(device, folder, &host->present);
        read_each(arena, device, folder, "format", read_field);
        read_each(arena, device, folder, "events", read_event);
        read_each(arena, device, folder, "caps", read_cap);
    }
    sysroot_list_free(names);
}
