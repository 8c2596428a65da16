/* The metrics that may apply to a PMU. */
#include <inttypes.h>

#include "catalog/lookup/internal.h"

/* The ids of the PMU's rows, as a JSON array. */
static const char *row_ids(struct lookup *lookup, const struct lookup_pmu *pmu)
{
    const char *ids = "";

    for (size_t i = 0; pmu && i < pmu->links->rows.count; i++)
        ids = arena_printf(&lookup->arena, "%s%s%" PRId64, ids, i ? "," : "",
                           pmu->links->rows.items[i]->id);
    return arena_printf(&lookup->arena, "[%s]", ids);
}

const struct lookup_metrics *lookup_metrics(struct lookup *lookup, const struct lookup_pmu *pmu,
                                            struct error *err)
{
    struct lookup_metrics *metrics = LOOKUP_NEW(lookup, struct lookup_metrics);
    int revision = pmu && pmu->revision >= 0 ? pmu->revision : CPUID_MAX_REVISION;
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT c.name, " METRIC_COLUMNS " FROM metric m JOIN catalog c ON c.id = m.catalog"
        " WHERE (m.set_key IS NULL OR m.set_key IN"
        "  (SELECT p.set_key FROM json_each(?) j JOIN pmu p ON p.id = j.value))"
        " AND ? BETWEEN m.min_revision AND m.max_revision AND ? IN (0, c.id)"
        " ORDER BY recency DESC, m.set_key IS NULL, m.id",
        "sil", row_ids(lookup, pmu), revision, lookup->catalog_id);

    while (scan_next(&scan)) {
        struct lookup_metric *metric = LOOKUP_NEW(lookup, struct lookup_metric);

        metric->catalog = scan_text(&scan);
        scan_metric(&scan, &metric->metric);
        metric->is_generic = !metric->metric.counter_set;
        ARENA_APPEND(&lookup->arena, metrics, metric);
    }
    return scan.status < 0 ? NULL : metrics;
}
