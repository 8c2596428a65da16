/* A PMU as the kernel describes it under /sys/bus/event_source/devices. */
#ifndef PMUDB_SAMPLER_PMU_DEVICE_H
#define PMUDB_SAMPLER_PMU_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "sampler/cpu_list.h"

enum pmu_device_kind {
    PMU_DEVICE_CORE,   /* a CPU's own counters; open on any of cpus, or on a task */
    PMU_DEVICE_UNCORE, /* shared by several CPUs; open with pid -1 on each of cpus, and no others */
    PMU_DEVICE_OTHER,  /* tied to no CPUs, so cpus is empty: software, tracepoint, msr */
    PMU_DEVICE_TRACE,  /* yields a trace or needs a target, never a plain count: SPE, kprobe */
};

/* The values of perf_event_attr's config, config1, config2 and config3. */
#define PMU_CONFIG_WORDS 4
struct pmu_config {
    uint64_t word[PMU_CONFIG_WORDS];
};

/* The index of the word called "config" to "config3", else -1. */
int pmu_config_word(const char *name);

/* A file of format/. A value fills the mask's bits from the lowest up, so it may be split. */
struct pmu_field {
    char *name;
    int word;
    uint64_t mask;
};

/* A file of events/. */
struct pmu_event {
    char *name;
    char *terms;   /* as in "event=0x11,umask=1" */
    double scale;  /* 1 when there is no .scale */
    char *unit;    /* NULL when there is no .unit */
    bool snapshot; /* a level, not a running count */
};

/* A file of caps/. */
struct pmu_cap {
    char *name;
    char *value;
};

struct pmu_device {
    char *name;
    uint32_t type; /* for perf_event_attr.type */
    enum pmu_device_kind kind;
    struct cpu_list cpus;
    char *identifier; /* the model, which system PMUs give; else NULL */
    struct pmu_field *fields;
    size_t field_count;
    struct pmu_event *events;
    size_t event_count;
    struct pmu_cap *caps;
    size_t cap_count;
};

/*
 * Reads every device under root, in name order; one with no readable type is passed over. A core
 * PMU that names no CPUs gets all_cpus. Never fails: a machine without sysfs has no devices.
 */
struct pmu_device *pmu_devices_read(const char *root, const struct cpu_list *all_cpus,
                                    size_t *count);
void pmu_devices_free(struct pmu_device *devices, size_t count);

/* Look-ups ignore letter case, and return NULL when there is no such name. */
const struct pmu_field *pmu_device_field(const struct pmu_device *device, const char *name);
const struct pmu_event *pmu_device_event(const struct pmu_device *device, const char *name);
const char *pmu_device_cap(const struct pmu_device *device, const char *name);

/*
 * Replaces one field of config. The names config to config3 stand for a whole word. Fails with
 * ERROR_INPUT if the device has no such field or the value is too wide for it.
 */
int pmu_device_set(const struct pmu_device *device, const char *field, uint64_t value,
                   struct pmu_config *config, struct error *err);

/*
 * Applies what perf takes between slashes, on top of config: "event=0x11,long", "cpu_cycles" or
 * "cycles,source=3". A bare word is a named event, else a field set to 1. A field that a named
 * event leaves open ("source=?") must be given. If event is not NULL, it receives the named event
 * used, for its scale and unit, or NULL.
 */
int pmu_device_encode(const struct pmu_device *device, const char *terms, struct pmu_config *config,
                      const struct pmu_event **event, struct error *err);

#endif
