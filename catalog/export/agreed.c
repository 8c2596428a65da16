/* What the writer and the importer's reader agree on. */
#include <string.h>

#include "catalog/export/export.h"

const char *const gator_pmu_tags[3] = {
    [PMU_CORE] = "pmu", [PMU_UNCORE] = "uncore_pmu", [PMU_SMMUV3] = "smmuv3"};

const char *gator_default_stem(const struct catalog_pmu *pmu)
{
    if (pmu->kind == PMU_CORE)
        return pmu->id;
    if (pmu->kind == PMU_UNCORE)
        return pmu->core ? pmu->core : pmu->id;
    if (pmu->id && strcasestr(pmu->id, "TBU"))
        return "SMMUv3_TBU";
    return pmu->id && strcasestr(pmu->id, "TCU") ? "SMMUv3_TCU" : pmu->id;
}
