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
