/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */
#include <string.h>

#include "capture/export/export.h"
#include "capture/query/query.h"
#include "capture/report/report.h"
#include "catalog/answers/answers.h"
#include "catalog/metrics/metrics.h"
#include "common/text/text.h"
#include "sampler/describe/describe.h"
#include "service/api/internal.h"
#include "service/api/parameters.inc"

#define TAKES(...) .parameters = ((const struct parameter *const[]){__VA_ARGS__, NULL})
#define PAGING &p_limit, &p_offset
#define FILTERS &p_search, &p_title, &p_event_counter, &p_code

const struct route routes[] = {
    {API "/catalogs", "listCatalogs", "Catalogues", "The catalogues, oldest first", API "/catalogs",
     TAKES(PAGING), .schema = "CatalogList", .answer = catalog_list, .cached = true},
    {API "/pmus", "listPmus", "Catalogues", "Every catalogue's PMUs", API "/pmus?kind=uncore",
     TAKES(&p_catalog, &p_kind, PAGING), .schema = "PmuList", .answer = catalog_pmus,
     .cached = true},
    {API "/pmus/{id}", "getPmu", "Catalogues", "One PMU", API "/pmus/CCI_400_r1",
     TAKES(&p_pmu, &p_catalog), .schema = "PmuDetail", .answer = catalog_pmu_detail,
     .cached = true},
    {API "/pmus/{id}/events", "listPmuEvents", "Catalogues",
     "What a PMU can count, uncore included", API "/pmus/CCI_400_r1/events?code=0x61",
     TAKES(&p_pmu, &p_catalog, FILTERS), .schema = "PmuEvents", .answer = catalog_pmu_events,
     .cached = true},
    {API "/cpuids/{cpuid}/events", "listCoreEvents", "Catalogues", "What a core can count",
     API "/cpuids/0x41d03/events", TAKES(&p_cpuid, &p_catalog, FILTERS), .schema = "CoreEvents",
     .answer = catalog_core_events, .cached = true},
    {API "/cpuids/{cpuid}/configuration", "getConfiguration", "Catalogues",
     "A core's default gator configuration, or a new one",
     API "/cpuids/cortex-a53/configuration?event=CPU_CYCLES&event=INST_RETIRED",
     TAKES(&p_cpuid, &p_catalog, &p_event, &p_configuration_format), .schema = "Configuration",
     .other_types = "application/xml", .open = open_configuration, .cached = true},
    {API "/cpuids/{cpuid}/metrics", "listCoreMetrics", "Catalogues", "A core's derived metrics",
     API "/cpuids/neoverse-n2/metrics", TAKES(&p_cpuid, &p_catalog), .schema = "CoreMetrics",
     .answer = catalog_core_metrics, .cached = true},
    {API "/events", "searchEvents", "Catalogues",
     "All events, or a ranked search, with their cores", API "/events?q=cache+refill&limit=5",
     TAKES(&p_catalog, FILTERS, PAGING), .schema = "EventList", .answer = catalog_events,
     .cached = true},
    {API "/catalogs/{a}/diff/{b}", "diffCatalogs", "Catalogues", "How two catalogues differ",
     API "/catalogs/builtin/diff/builtin", TAKES(&p_catalog_a, &p_catalog_b, &p_diff_cpuid),
     .schema = "Diff", .answer = catalog_diff, .cached = true},
    {API "/cpuids/{a}/diff/{b}", "diffCores", "Catalogues", "How two cores' events differ",
     API "/cpuids/cortex-a53/diff/cortex-a55", TAKES(&p_cpuid_a, &p_cpuid_b, &p_catalog),
     .schema = "Diff", .answer = catalog_core_diff, .cached = true},

    {API "/captures", "listCaptures", "Captures", "The captures, newest first", API "/captures",
     TAKES(&p_capture_name, &p_state, PAGING), .schema = "CaptureList",
     .answer = capture_answer_list},
    {API "/captures/{capture}", "getCapture", "Captures",
     "A capture with its series, marks and metrics", API "/captures/latest", TAKES(&p_capture),
     .schema = "CaptureDetail", .answer = capture_answer_one},
    {API "/captures/{capture}/query", "queryCapture", "Captures",
     "Counters, metrics and formulas over time", API "/captures/latest/query?points=10",
     TAKES(&p_capture, &p_counter, &p_metric, &p_expr, &p_cpu, &p_device, &p_by, &p_from, &p_to,
           &p_step, &p_points, &p_agg, &p_query_format),
     .schema = "Query", .other_types = "text/csv", .open = query_open},
    {API "/captures/{capture}/report", "reportCapture", "Captures",
     "Each counter's total, rate, extremes and coverage", API "/captures/latest/report",
     TAKES(&p_capture, &p_counter, &p_cpu, &p_device, &p_by, &p_from_mark, &p_to_mark,
           &p_trend_points),
     .schema = "Report", .answer = capture_answer_report},
    {API "/captures/{a}/compare/{b}", "compareCaptures", "Captures",
     "Each counter's change, and whether it is beyond the noise",
     API "/captures/latest/compare/latest",
     TAKES(&p_runs_a, &p_runs_b, &p_counter, &p_compare_agg, &p_cpu, &p_device, &p_by, &p_from_mark,
           &p_to_mark),
     .schema = "Comparison", .answer = capture_answer_compare},
    {API "/captures/{capture}/export", "exportCapture", "Captures", "Every sample, as a file",
     API "/captures/latest/export?format=csv", TAKES(&p_capture, &p_export_format),
     .schema = "Export",
     .other_types = "text/csv application/openmetrics-text application/vnd.sqlite3",
     .open = capture_export_open},
    {API "/captures/{capture}/live", "followCapture", "Captures",
     "New ticks as server-sent events, resumable with Last-Event-ID", API "/captures/latest/live",
     TAKES(&p_capture, &p_counter, &p_live_from), .other_types = "text/event-stream",
     .handle = live_stream_reply},

    {API "/sql", "runSql", "SQL", "One read-only statement",
     API "/sql?q=SELECT+id,name,state+FROM+captures",
     TAKES(&p_statement, &p_sql_format, &p_sql_limit), .schema = "Rows", .other_types = "text/csv",
     .handle = handle_sql, .takes_post = true},

    {API "/host", "describeHost", "Service", "This machine's CPUs and PMUs, and what it can count",
     API "/host", .schema = "Host", .answer = host_answer},
    {API "/openapi.json", "describeApi", "Service", "This API, in OpenAPI 3.1", API "/openapi.json",
     .schema = "OpenApi", .handle = openapi_reply},
    {"/metrics", "scrape", "Service", "Live captures, for Prometheus", "/metrics",
     .other_types = "text/plain", .open = open_scrape},
    {"/healthz", "checkHealth", "Service", "Whether the database can be read", "/healthz",
     .schema = "Health", .answer = answer_health, .is_public = true},
    {0},
};

bool route_has_placeholder(const struct route *route, const char *name)
{
    for (const char *at = route->path; (at = strchr(at, '{')); at++)
        if (text_starts_with(at + 1, name) && at[1 + strlen(name)] == '}')
            return true;
    return false;
}
