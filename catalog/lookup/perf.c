/* How `perf stat -e` spells a catalogue's event. */
#include <linux/perf_event.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "common/text/text.h"

enum {
    ARM_CPU_CYCLES = 0x11
};

/* For an event that the kernel knows by name, on any machine. */
static const char *kernel_spelling(struct lookup *lookup, const struct lookup_event *event)
{
    const char *name = event->mnemonic ? event->mnemonic : event->counter;
    char *tracepoint =
        arena_strdup(&lookup->arena, attributes_get(&event->attributes, "tracepoint"));
    struct perf_name known;

    if (name && perf_name_find(name, &known))
        return arena_strdup(&lookup->arena, known.canonical);
    /* With `arg`, the value is one of the tracepoint's fields, which perf stat cannot add up. */
    if (!tracepoint || attributes_get(&event->attributes, "arg"))
        return NULL;
    for (char *slash = tracepoint; (slash = strchr(slash, '/'));)
        *slash = ':';
    return strchr(tracepoint, ':') && perf_spelling_is_plain(tracepoint, ":") ? tracepoint : NULL;
}

/* gator's "arm_dsu_%d" is perf's "arm_dsu_*", which adds up every instance. */
static const char *device_glob(struct lookup *lookup, const struct lookup_pmu *pmu)
{
    char *glob =
        arena_strdup(&lookup->arena, pmu->kind == PMU_SMMUV3 ? "smmuv3_pmcg_%s" : pmu->device);

    for (char *at = glob; at && (at = strchr(at, '%')) && at[1];) {
        *at++ = '*';
        memmove(at, at + 1, strlen(at));
    }
    return glob;
}

const char *lookup_event_perf(struct lookup *lookup, const struct lookup_pmu *pmu,
                              const struct lookup_event *event, const struct lookup_option *option)
{
    const struct lookup_match *match = match_new(lookup, pmu, event, option);
    const char *profile = pmu ? attributes_get(&pmu->attributes, "profile") : NULL;
    struct perf_encoding encoding = {.type = PERF_TYPE_RAW,
                                     .terms = option ? NULL : event->terms,
                                     .config = {match->code, event->config1}};

    if (pmu && match->has_code && text_equal(pmu->links->identity->set_key, "perf_hardware")) {
        encoding.type = PERF_TYPE_HARDWARE;
        return perf_spelling_make(&lookup->arena, &encoding);
    }
    if (!pmu || pmu->row == 0)
        return kernel_spelling(lookup, event);
    /* Linux has no driver for a microcontroller's PMU. */
    if ((profile && text_ends_with(profile, "m")) || (event->options.count && !option))
        return NULL;
    /* The cycle counter's other code, 0xff, means something to a 32-bit kernel alone. */
    if (pmu->kind == PMU_CORE && event->is_cycles && match->code != ARM_CPU_CYCLES)
        return "cycles";
    if (!match->has_code && !encoding.terms)
        return NULL;
    if (pmu->kind != PMU_CORE) {
        encoding.device = device_glob(lookup, pmu);
        return encoding.device ? perf_spelling_make(&lookup->arena, &encoding) : NULL;
    }
    if (!match->has_code || event->config1) {
        /* An Arm core's device has a different name on each machine. */
        if (!pmu->links->identity->is_pattern)
            return NULL;
        encoding.device = "cpu";
    }
    return perf_spelling_make(&lookup->arena, &encoding);
}
