/* Which of its PMU's counters an event can use. */
#include "catalog/lookup/lookup.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/plan/internal.h"

enum {
    APPLE_FIXED_COUNTERS = 2, /* its catalogue numbers these first */
    INTEL_CODE = 0xff,
    INTEL_CODE_AND_UMASK = 0xffff,
    INTEL_ANY_THREAD = 1 << 21,
    INTEL_CYCLES = 0x3c,
    INTEL_INSTRUCTIONS = 0xc0,
    INTEL_TOPDOWN_CONFIG = 0x8000, /* topdown-retiring; the others differ in the next mask */
    INTEL_TOPDOWN_CHOICE = 0x0700,
    /* An Intel event with the code 0 is a counter of its own, which its umask numbers. */
    INTEL_UMASK_SHIFT = 8,
    FIXED_INSTRUCTIONS = 1,
    FIXED_CYCLES = 2,
    FIXED_REF_CYCLES = 3,
};

/* The general counters that the catalogue allows the event with this code; 0 if it does not say. */
static uint64_t listed_counters(struct planner *planner, struct pmu_unit *unit, uint64_t code)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    struct error miss;
    const struct lookup_match *match = pmu ? lookup_code(planner->lookup, pmu, code, &miss) : NULL;

    return match ? record_counters(match->event) : 0;
}

static void restrict_counters(struct planner *planner, struct pmu_unit *unit,
                              struct planned_event *part, uint64_t listed)
{
    int known = unit_pmu(planner, unit) ? unit->pmu->counters : 0;

    /* All that the catalogue knows of means any: without SMT a core may have twice as many. */
    if (listed && (known <= 0 || __builtin_popcountll(listed) < known))
        part->counters = listed;
}

static enum extra_register extra_register_of(const struct planned_event *part)
{
    uint64_t code = part->config.word[0] & INTEL_CODE;

    if (!part->config.word[1])
        return REGISTER_NONE;
    if (code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b)
        return REGISTER_OFFCORE;
    return code == 0xcd || code == 0xd0 ? REGISTER_LATENCY : REGISTER_FRONTEND;
}

static void wire_intel_code(struct planner *planner, struct pmu_unit *unit,
                            struct planned_event *part)
{
    uint64_t code = part->config.word[0] & ~(uint64_t)INTEL_ANY_THREAD, listed;

    part->is_cycles = code == INTEL_CYCLES;
    part->is_instructions = code == INTEL_INSTRUCTIONS;
    part->extra = extra_register_of(part);
    if (pmu_device_event(part->device, "slots")) {
        part->is_slots = code == INTEL_SLOTS_CONFIG;
        part->needs_slots = (code & ~(uint64_t)INTEL_TOPDOWN_CHOICE) == INTEL_TOPDOWN_CONFIG;
    }
    if (code && code <= INTEL_CODE_AND_UMASK && !(code & INTEL_CODE)) {
        part->fixed = (int)(code >> INTEL_UMASK_SHIFT);
        part->counters = 0;
        return;
    }
    /* A counter mask or the like makes a code that is not listed, but changes no wiring. */
    listed = listed_counters(planner, unit, code);
    if (!listed)
        listed = listed_counters(planner, unit, code & INTEL_CODE_AND_UMASK);
    restrict_counters(planner, unit, part, listed);
}

void wire_part(struct planner *planner, struct pmu_unit *unit, struct planned_event *part)
{
    bool is_intel = unit->cluster && cpuid_is_intel(unit->cluster->cpuid);
    bool is_apple = text_starts_with(part->device->name, "apple_");
    bool is_generic = part->type == PERF_TYPE_HARDWARE || part->type == PERF_TYPE_HW_CACHE;
    uint64_t code = part->config.word[0];

    if (is_intel && !is_generic) {
        wire_intel_code(planner, unit, part);
    } else if (is_intel && part->type == PERF_TYPE_HARDWARE &&
               (uint32_t)code == PERF_COUNT_HW_REF_CPU_CYCLES) {
        part->fixed = FIXED_REF_CYCLES;
        part->counters = 0;
    } else if (is_apple && !is_generic) {
        restrict_counters(planner, unit, part,
                          listed_counters(planner, unit, code) >> APPLE_FIXED_COUNTERS);
    } else if (!unit->cluster && planner->plan->host->arch == HOST_ARCH_X86) {
        restrict_counters(planner, unit, part, listed_counters(planner, unit, code));
    }
    if (part->is_instructions && (is_intel || is_apple))
        part->fixed = FIXED_INSTRUCTIONS;
    /* AMD's cores have no fixed counter, and on the others the watchdog counts cycles. */
    if (part->is_cycles &&
        !(unit->cluster && (cpuid_is_amd(unit->cluster->cpuid) || planner->has_watchdog)))
        part->fixed = FIXED_CYCLES;
}
