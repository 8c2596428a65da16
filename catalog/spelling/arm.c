/* What formulas need to know about Arm cores that no catalogue format states. */
#include <math.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

static const struct {
    uint32_t cpuid;
    int slots;
} widths[] = {
    {0x41d40, 8},  /* Neoverse V1 */
    {0x41d49, 5},  /* Neoverse N2 */
    {0x41d4f, 8},  /* Neoverse V2 */
    {0x41d83, 10}, /* Neoverse V3AE */
    {0x41d84, 10}, /* Neoverse V3 */
    {0x41d8e, 5},  /* Neoverse N3 */
    {0x6dd49, 5},  /* Neoverse N2 in Azure Cobalt 100 */
};

static const struct {
    const char *generic, *mnemonic;
    bool same; /* means the same on every core, so either may stand for the other */
} events[] = {
    {"cycles", "CPU_CYCLES", true},
    {"instructions", "INST_RETIRED", true},
    {"stalled-cycles-frontend", "STALL_FRONTEND", true},
    {"stalled-cycles-backend", "STALL_BACKEND", true},
    {"bus-cycles", "BUS_CYCLES", false},
    {"branch-misses", "BR_MIS_PRED", false},
    {"cache-references", "L1D_CACHE", false},
    {"cache-misses", "L1D_CACHE_REFILL", false},
    {"L1-dcache-loads", "L1D_CACHE", false},
    {"L1-dcache-load-misses", "L1D_CACHE_REFILL", false},
    {"L1-icache-loads", "L1I_CACHE", false},
    {"L1-icache-load-misses", "L1I_CACHE_REFILL", false},
    {"dTLB-loads", "L1D_TLB", false},
    {"dTLB-load-misses", "L1D_TLB_REFILL", false},
    {"iTLB-loads", "L1I_TLB", false},
    {"iTLB-load-misses", "L1I_TLB_REFILL", false},
    {"LLC-loads", "LL_CACHE_RD", false},
    {"LLC-load-misses", "LL_CACHE_MISS_RD", false},
};

double arm_core_slots(uint32_t cpuid)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (widths[i].cpuid == cpuid)
            return widths[i].slots;
    return NAN;
}

const char *arm_core_outer_cache(uint32_t cpuid)
{
    /* From Cortex-A55 and A75 on, Cortex-A, X and C1 cores come in DynamIQ clusters. */
    static const uint32_t dynamiq[] = {
        0x41d05, 0x41d06, 0x41d0a, 0x41d0b, 0x41d0d, 0x41d0e, 0x41d41, 0x41d42, 0x41d43, 0x41d44,
        0x41d46, 0x41d47, 0x41d48, 0x41d4a, 0x41d4b, 0x41d4c, 0x41d4d, 0x41d4e, 0x41d80, 0x41d81,
        0x41d82, 0x41d85, 0x41d87, 0x41d88, 0x41d89, 0x41d8a, 0x41d8b, 0x41d8c, 0x41d90};

    if (cpuid == 0x41c05 || cpuid == 0x41c09) /* Cortex-A5 and A9 have no L2 cache of their own */
        return "l2c_310";
    for (size_t i = 0; i < COUNT_OF(dynamiq); i++)
        if (dynamiq[i] == cpuid)
            return "arm_dsu_%d";
    return NULL;
}

const char *arm_event_for_generic(const char *generic)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (text_equal_nocase(events[i].generic, generic))
            return events[i].mnemonic;
    return NULL;
}

const char *arm_event_synonym(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (events[i].same && text_equal_nocase(events[i].generic, name))
            return events[i].mnemonic;
        if (events[i].same && text_equal_nocase(events[i].mnemonic, name))
            return events[i].generic;
    }
    return NULL;
}
