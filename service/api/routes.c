/* The route table, from which dispatch, parameter checks and the OpenAPI document all follow. */
#include "capture/export/export.h"
#include "capture/profile/profile.h"
#include "capture/query/query.h"
#include "capture/report/report.h"
#include "capture/tasks/tasks.h"
#include "catalog/answers/answers.h"
#include "catalog/metrics/metrics.h"
#include "sampler/describe/describe.h"
#include "sampler/record/record.h"
#include "service/api/internal.h"

/* Routes that need a little more than a call to a lower layer. */

static struct stream *open_configuration(struct store *store, const struct params *params,
                                         struct error *err)
{
    static const char *const formats[] = {"json", "xml", NULL};
    struct buffer text = {0};
    int as_xml = 0;

    if (params_choice(params, "format", formats, &as_xml, err) < 0)
        return NULL;
    if (as_xml)
        return catalog_configuration_xml_open(store, params, err);
    json_t *body = answer_run(catalog_core_configuration, store, params, err);
    if (!body)
        return NULL;
    reply_write_json(&text, body);
    return stream_from_buffer(&text, JSON_TYPE);
}

static json_t *answer_plan(struct store *store, const struct params *params, struct error *err)
{
    return recording_preview(store, params, NULL, err);
}

static int openapi_reply(struct service *service, struct request *request, struct error *err)
{
    json_t *document = openapi_json(routes, service->children ? control_routes : NULL,
                                    service->config->http.token != NULL, err);

    return document ? reply_body(request, reply_json_body(document), NULL) : -1;
}

/* The parameters, each described once. */

#define PARAMETER(symbol, its_name, its_type, ...) \
    static const struct parameter symbol = {       \
        .name = its_name, .type = its_type, .description = __VA_ARGS__}
#define A_TIME                                                                          \
    "a time since the start (90, 1.5m) or before the end (-30s), a date with its zone " \
    "(2025-01-31T12:00:00Z), the service's local time (14:03, 2025-01-31 14:03), "      \
    "or the text of a mark"

PARAMETER(p_limit, "limit", "integer", "The most items in a page; 1,000 by default");
PARAMETER(p_offset, "offset", "integer", "Items to skip: the `next` of the page before");

#define A_CORE                                                                              \
    "0x41d03, a whole MIDR, an x86 id (AuthenticAMD-25-1), the name of a core, product or " \
    "instance type (cortex-a53, rpi5, c7g.large), or `host`"
PARAMETER(p_cpuid, "cpuid", "string", A_CORE, .is_cpuid = true);
/* Its answer reads `host` itself, and so has events for a CPU that gives no id. */
PARAMETER(p_events_cpuid, "cpuid", "string", A_CORE);
PARAMETER(p_tracepoints, "tracepoints", "boolean", "With `host`, add the kernel's tracepoints",
          .skips_cache = true);
PARAMETER(p_events_format, "format", "string", "csv gives a row for each event or option",
          .choices = "json csv");
PARAMETER(p_cpuid_a, "a", "string", "A core, in any spelling of a cpuid", .is_cpuid = true);
PARAMETER(p_cpuid_b, "b", "string", "The core that is compared with it", .is_cpuid = true);
PARAMETER(p_diff_cpuid, "cpuid", "string", "Compare only this core's events", .is_cpuid = true);
PARAMETER(p_catalog, "catalog", "string", "Use only this catalogue instead of all, merged");
PARAMETER(p_catalog_a, "a", "string", "A catalogue's name");
PARAMETER(p_catalog_b, "b", "string", "The catalogue that is compared with it");
PARAMETER(p_pmu, "id", "string", "A PMU's id, such as CCI_400_r1");
PARAMETER(p_kind, "kind", "string", "Only PMUs of this kind", .choices = "core uncore smmuv3");
PARAMETER(p_search, "q", "string",
          "Any text: a ranked search of mnemonics, names and descriptions");
PARAMETER(p_title, "title", "string", "Only events in this group");
PARAMETER(p_category, "category", "string", "Only events whose `category` is this, such as Linux");
PARAMETER(p_event_counter, "counter", "string",
          "Only the event with this counter name or mnemonic");
PARAMETER(p_code, "code", "string", "Only the event, and option, that this code selects");
PARAMETER(p_event, "event", "string", "An event for a new configuration", .repeats = true);
PARAMETER(p_configuration_format, "format", "string", "xml gives gator's configuration.xml",
          .choices = "json xml");
PARAMETER(p_plan_event, "event", "string", "Events, as `pmudb record -e` takes them",
          .repeats = true);
PARAMETER(p_plan_metric, "metric", "string", "Metrics or groups of them, as `-M` takes them",
          .repeats = true);
PARAMETER(p_interval, "interval", "string", "The time between ticks; 100ms by default");

PARAMETER(p_capture, "capture", "string", A_CAPTURE);
PARAMETER(p_timeline, "name", "string",
          "A name, or NAME@KEY=VALUE,... An id or `latest` stands for its name");
PARAMETER(p_wall_from, "from", "string",
          "The start: Unix seconds, a time before the end (-30s), a date with its zone, the "
          "service's local time, or the text of a mark");
PARAMETER(p_capture_name, "name", "string", "Only captures of this name");
PARAMETER(p_state, "state", "string", "Only captures in this state",
          .choices = "recording complete interrupted");
PARAMETER(p_label, "label", "string",
          "Only captures with this label: KEY=VALUE, or KEY for any value", .repeats = true);
PARAMETER(p_capture_text, "q", "string",
          "Only captures with this text in their name, command, host or labels");
PARAMETER(p_since, "since", "string",
          "Only captures that reach past this: an age (7d), a date or a local time");
PARAMETER(p_until, "until", "string", "Only captures that began by this; written like since");
PARAMETER(p_sort, "sort", "string", "id by default",
          .choices = "id name started_at duration state host command");
PARAMETER(p_order, "order", "string", "By default, text ascends and numbers descend",
          .choices = "asc desc");
PARAMETER(p_history_name, "name", "string", "The runs to follow: a name, or NAME@KEY=VALUE,...");
PARAMETER(p_by_label, "by_label", "string",
          "The label that has a row for each value; commit by default");
PARAMETER(p_history_limit, "limit", "integer", "The most rows, the newest; 100 by default");
PARAMETER(
    p_fail_over, "fail_over", "string",
    "Have `gate` judge whether the duration, or each `counter`, rose by more than this percentage");
PARAMETER(p_runs_a, "a", "string",
          "The baseline: an id, `latest`, or a name or NAME@KEY=VALUE,... for all its runs");
PARAMETER(p_runs_b, "b", "string", "What is compared with it");

PARAMETER(p_counter, "counter", "string",
          "A counter by its exact name; failing that, every counter that has the name in another "
          "letter case, or as its event under any spelling (faults, cycles). All by default",
          .repeats = true);
PARAMETER(p_metric, "metric", "string",
          "Metrics that the capture's series allow, as in ipc,branch_mpki", .repeats = true);
PARAMETER(p_expr, "expr", "string",
          "A formula over counters, such as \"page-faults\" / duration. Write + as %2B",
          .repeats = true);
PARAMETER(p_cpu, "cpu", "string", "Only these CPUs: 3, or 0-3,8", .repeats = true);
PARAMETER(p_device, "device", "string", "Only this uncore instance, disk or sensor",
          .repeats = true);
PARAMETER(p_by, "by", "string", "Keep CPUs or devices apart instead of combining them",
          .choices = "cpu device", .repeats = true);
PARAMETER(p_from, "from", "string", "The start, by default 0: " A_TIME);
PARAMETER(p_to, "to", "string", "The end, by default the last tick; written like from");
PARAMETER(p_live_from, "from", "string", "Also send the ticks after " A_TIME);
PARAMETER(p_step, "step", "string",
          "The exact length of a bucket, such as 1s or 250ms; or `tick`, for each stored tick");
PARAMETER(p_split, "split", "boolean",
          "Share each count among the buckets that its interval overlaps, in proportion");
PARAMETER(p_points, "points", "integer", "In place of step, the most buckets; 1,000 by default");
PARAMETER(p_trend_points, "points", "integer", "The most points in each trend");
PARAMETER(p_agg, "agg", "string",
          "A bucket's value: sum, rate, mean, min, max, last, time_mean, or a percentile of its "
          "ticks such as p50 or p99.9. The default follows the catalogue");
PARAMETER(p_compare_agg, "agg", "string", "Compare counts as totals (the default) or per second",
          .choices = "sum rate");
PARAMETER(p_top_by, "by", "string",
          "A row for each program's name (the default), process or thread",
          .choices = "name process thread");
PARAMETER(p_top_counter, "counter", "string",
          "A counter to give for each row; the first sorts. All by default, sorted by cpu_time",
          .repeats = true);
PARAMETER(p_pid, "pid", "integer", "Only this process");
PARAMETER(p_tid, "tid", "integer", "Only this thread");
PARAMETER(p_comm, "comm", "string", "Only the threads and processes of this name");
PARAMETER(p_top_limit, "limit", "integer", "The most rows; 20 by default");
PARAMETER(p_sampled, "event", "string", "One of the sampled events; the first by default");
PARAMETER(p_profile_by, "by", "string", "What a row or node stands for; a function by default",
          .choices = "function module line");
PARAMETER(p_callers, "callers", "string",
          "What calls this function, or with by=module this module");
PARAMETER(p_callees, "callees", "string", "What it calls");
PARAMETER(p_base, "base", "string", "A capture to compare with, under the same selection");
PARAMETER(p_base_from, "base_from", "string", "Gives the base a range of its own");
PARAMETER(p_base_to, "base_to", "string", "The end of that range");
PARAMETER(p_profile_format, "format", "string", "`tree` gives a tree of calls, for a flame graph",
          .choices = "json tree");
PARAMETER(p_inverted, "inverted", "boolean", "Start the tree at the leaves");
PARAMETER(p_nodes, "nodes", "integer", "The most nodes in the tree; 2,000 by default");
PARAMETER(p_query_format, "format", "string",
          "`rows` is a flat array with time in Unix milliseconds, as Grafana takes it",
          .choices = "json csv rows");
PARAMETER(p_all_runs, "all", "boolean", "With sqlite, every run of the name");
PARAMETER(p_export_format, "format", "string",
          "csv by default. Only folded and pprof take a selection",
          .choices = "csv json openmetrics sqlite folded pprof");

PARAMETER(p_statement, "q", "string", "The statement. A POST may send it as the bare body");
PARAMETER(p_sql_format, "format", "string", "json by default", .choices = "json csv");
PARAMETER(p_sql_limit, "limit", "integer", "The most rows; 10,000 by default for JSON");

#define TAKES(...) .parameters = ((const struct parameter *const[]){__VA_ARGS__, NULL})
#define PAGING &p_limit, &p_offset
#define FILTERS &p_search, &p_title, &p_event_counter, &p_code, &p_events_format
#define HITS &p_sampled, &p_from, &p_to, &p_cpu, &p_pid, &p_tid, &p_comm
#define OR_CSV .other_types = "text/csv", .as_csv = catalog_events_csv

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
     OR_CSV, .cached = true},
    {API "/cpuids/{cpuid}/events", "listCoreEvents", "Catalogues", "What a core can count",
     API "/cpuids/0x41d03/events", TAKES(&p_events_cpuid, &p_catalog, FILTERS, &p_tracepoints),
     .schema = "CoreEvents", .answer = core_events_answer, OR_CSV, .cached = true},
    {API "/cpuids/{cpuid}/configuration", "getConfiguration", "Catalogues",
     "A core's default gator configuration, or a new one",
     API "/cpuids/cortex-a53/configuration?event=CPU_CYCLES&event=INST_RETIRED",
     TAKES(&p_cpuid, &p_catalog, &p_event, &p_configuration_format), .schema = "Configuration",
     .other_types = "application/xml", .open = open_configuration, .cached = true},
    {API "/cpuids/{cpuid}/metrics", "listCoreMetrics", "Catalogues", "A core's derived metrics",
     API "/cpuids/neoverse-n2/metrics", TAKES(&p_cpuid, &p_catalog), .schema = "CoreMetrics",
     .answer = catalog_core_metrics, .cached = true},
    {API "/cpuids/{cpuid}/plan", "planRecording", "Catalogues",
     "How events and metrics would fit a core's counters",
     API "/cpuids/neoverse-n1/plan?metric=caches",
     TAKES(&p_cpuid, &p_plan_event, &p_plan_metric, &p_interval), .schema = "Plan",
     .answer = answer_plan, .cached = true},
    {API "/events", "searchEvents", "Catalogues",
     "All events, or a ranked search, with their cores", API "/events?q=cache+refill&limit=5",
     TAKES(&p_catalog, &p_category, FILTERS, PAGING), .schema = "EventList",
     .answer = catalog_events, OR_CSV, .cached = true},
    {API "/catalogs/{a}/diff/{b}", "diffCatalogs", "Catalogues", "How two catalogues differ",
     API "/catalogs/builtin/diff/builtin", TAKES(&p_catalog_a, &p_catalog_b, &p_diff_cpuid),
     .schema = "Diff", .answer = catalog_diff, .cached = true},
    {API "/cpuids/{a}/diff/{b}", "diffCores", "Catalogues", "How two cores' events differ",
     API "/cpuids/cortex-a53/diff/cortex-a55", TAKES(&p_cpuid_a, &p_cpuid_b, &p_catalog),
     .schema = "Diff", .answer = catalog_core_diff, .cached = true},

    {API "/captures", "listCaptures", "Captures", "The captures, newest first", API "/captures",
     TAKES(&p_capture_name, &p_state, &p_label, &p_capture_text, &p_since, &p_until, &p_sort,
           &p_order, PAGING),
     .schema = "CaptureList", .answer = capture_answer_list},
    {API "/captures/{capture}", "getCapture", "Captures",
     "A capture with its series, marks and metrics", API "/captures/latest", TAKES(&p_capture),
     .schema = "CaptureDetail", .answer = capture_answer_one},
    {API "/captures/{capture}/query", "queryCapture", "Captures",
     "Counters, metrics and formulas over time", API "/captures/latest/query?points=10",
     TAKES(&p_capture, &p_counter, &p_metric, &p_expr, &p_cpu, &p_device, &p_by, &p_from, &p_to,
           &p_step, &p_points, &p_split, &p_agg, &p_query_format),
     .schema = "Query", .other_types = "text/csv", .open = query_open},
    {API "/captures/{capture}/report", "reportCapture", "Captures",
     "Each counter's total, rate, extremes and coverage", API "/captures/latest/report",
     TAKES(&p_capture, &p_counter, &p_cpu, &p_device, &p_by, &p_from, &p_to, &p_trend_points),
     .schema = "Report", .answer = capture_answer_report},
    {API "/captures/{capture}/top", "topCapture", "Captures",
     "The programs, processes or threads that caused the counts", API "/captures/machine/top",
     TAKES(&p_capture, &p_top_by, &p_top_counter, &p_metric, &p_pid, &p_tid, &p_comm, &p_from,
           &p_to, &p_trend_points, &p_top_limit, &p_offset),
     .schema = "Top", .answer = capture_answer_top},
    {API "/captures/{capture}/profile", "profileCapture", "Captures",
     "The functions that caused the counts, as a table or a tree", API "/captures/latest/profile",
     TAKES(&p_capture, HITS, &p_profile_by, &p_callers, &p_callees, &p_metric, &p_base,
           &p_base_from, &p_base_to, &p_profile_format, &p_inverted, &p_nodes, &p_top_limit,
           &p_offset),
     .schema = "Profile", .answer = capture_answer_profile},
    {API "/captures/{a}/compare/{b}", "compareCaptures", "Captures",
     "Each counter's change, and whether it is beyond the noise",
     API "/captures/latest/compare/latest",
     TAKES(&p_runs_a, &p_runs_b, &p_counter, &p_metric, &p_fail_over, &p_compare_agg, &p_cpu,
           &p_device, &p_by, &p_from, &p_to),
     .schema = "Comparison", .answer = capture_answer_compare},
    {API "/history/{name}", "getHistory", "Captures",
     "One benchmark over a label's values, and where it changed",
     API "/history/real?by_label=commit",
     TAKES(&p_history_name, &p_by_label, &p_counter, &p_metric, &p_history_limit),
     .schema = "History", .answer = capture_answer_history},
    {API "/captures/{capture}/export", "exportCapture", "Captures", "Every sample, as a file",
     API "/captures/latest/export?format=csv",
     TAKES(&p_capture, &p_export_format, &p_all_runs, HITS), .schema = "Export",
     .other_types = "text/csv application/openmetrics-text application/vnd.sqlite3 text/plain "
                    "application/octet-stream",
     .open = capture_export_open, .untimed = true},
    {API "/captures/{capture}/live", "followCapture", "Captures",
     "New ticks as server-sent events, resumable with Last-Event-ID", API "/captures/latest/live",
     TAKES(&p_capture, &p_counter, &p_live_from), .other_types = "text/event-stream",
     .handle = live_stream_reply},

    {API "/timelines/{name}", "getTimeline", "Captures",
     "Where a name's captures and marks lie on the wall clock", API "/timelines/machine",
     TAKES(&p_timeline), .schema = "Timeline", .answer = timeline_answer},
    {API "/timelines/{name}/query", "queryTimeline", "Captures",
     "A query across all captures of a name, in Unix seconds",
     API "/timelines/latest/query?points=10",
     TAKES(&p_timeline, &p_counter, &p_metric, &p_expr, &p_cpu, &p_device, &p_by, &p_wall_from,
           &p_to, &p_step, &p_points, &p_split, &p_agg, &p_query_format),
     .schema = "Query", .other_types = "text/csv", .open = query_open},
    {API "/timelines/{name}/top", "topTimeline", "Captures",
     "Who caused the counts, across all captures of a name", API "/timelines/machine/top",
     TAKES(&p_timeline, &p_top_by, &p_top_counter, &p_metric, &p_pid, &p_tid, &p_comm, &p_wall_from,
           &p_to, &p_trend_points, &p_top_limit, &p_offset),
     .schema = "Top", .answer = capture_answer_top},

    {API "/sql", "runSql", "SQL", "One read-only statement",
     API "/sql?q=SELECT+id,name,state+FROM+captures",
     TAKES(&p_statement, &p_sql_format, &p_sql_limit), .schema = "Rows", .other_types = "text/csv",
     .handle = sandbox_reply, .takes_post = true},

    {API "/host", "describeHost", "Service", "This machine's CPUs and PMUs, and what it can count",
     API "/host", .schema = "Host", .answer = host_answer},
    {API "/control", "describeControl", "Service",
     "Whether this service may record, and which recordings it can end", API "/control",
     .schema = "Control", .handle = control_state_reply},
    {API "/openapi.json", "describeApi", "Service", "This API, in OpenAPI 3.1", API "/openapi.json",
     .schema = "OpenApi", .handle = openapi_reply},
    {"/metrics", "scrape", "Service", "Live captures, for Prometheus", "/metrics",
     .other_types = "text/plain", .handle = scrape_reply},
    {"/healthz", "checkHealth", "Service",
     "Whether the database can be read, and its recorders keep up", "/healthz", .schema = "Health",
     .handle = health_reply, .is_public = true},
    {0},
};
