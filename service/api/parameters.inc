/* The routes' parameters, each described once. Only the route table includes this. */
#ifndef PMUDB_SERVICE_PARAMETERS_H
#define PMUDB_SERVICE_PARAMETERS_H

#include "service/api/internal.h"

#define PARAMETER(symbol, its_name, its_type, ...) \
    static const struct parameter symbol = {       \
        .name = its_name, .type = its_type, .description = __VA_ARGS__}
#define A_TIME "seconds since the start (90, 1.5m), before the end if negative, or RFC 3339"

PARAMETER(p_limit, "limit", "integer", "The most items in a page; 1,000 by default");
PARAMETER(p_offset, "offset", "integer", "Items to skip: the `next` of the page before");

PARAMETER(
    p_cpuid, "cpuid", "string",
    "0x41d03, a whole MIDR, a core's name (cortex-a53), an x86 id (AuthenticAMD-25-1) or `host`",
    .is_cpuid = true);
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
PARAMETER(p_event_counter, "counter", "string",
          "Only the event with this counter name or mnemonic");
PARAMETER(p_code, "code", "string", "Only the event, and option, that this code selects");
PARAMETER(p_event, "event", "string", "An event for a new configuration", .repeats = true);
PARAMETER(p_configuration_format, "format", "string", "xml gives gator's configuration.xml",
          .choices = "json xml");

PARAMETER(p_capture, "capture", "string", "An id, a name (its newest capture) or `latest`");
PARAMETER(p_capture_name, "name", "string", "Only captures of this name");
PARAMETER(p_state, "state", "string", "Only captures in this state",
          .choices = "recording complete interrupted");
PARAMETER(p_runs_a, "a", "string", "The baseline: an id, `latest`, or a name for all its runs");
PARAMETER(p_runs_b, "b", "string", "What is compared with it");

PARAMETER(p_counter, "counter", "string", "A counter or event of the capture; all by default",
          .repeats = true);
PARAMETER(p_metric, "metric", "string", "A metric that the capture's series allow, such as ipc",
          .repeats = true);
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
PARAMETER(p_from_mark, "from", "string", "The start: a mark's text, or " A_TIME);
PARAMETER(p_to_mark, "to", "string", "The end; written like from");
PARAMETER(p_live_from, "from", "string", "Also send the ticks after this time: " A_TIME);
PARAMETER(p_step, "step", "string", "The exact length of a bucket, such as 1s or 250ms");
PARAMETER(p_points, "points", "integer", "In place of step, the most buckets; 1,000 by default");
PARAMETER(p_trend_points, "points", "integer", "The most points in each trend");
PARAMETER(p_agg, "agg", "string", "A bucket's value; the default follows the catalogue",
          .choices = "sum rate mean min max last time_mean");
PARAMETER(p_compare_agg, "agg", "string", "Compare counts as totals (the default) or per second",
          .choices = "sum rate");
PARAMETER(p_query_format, "format", "string",
          "`rows` is a flat array with time in Unix milliseconds, as Grafana takes it",
          .choices = "json csv rows");
PARAMETER(p_export_format, "format", "string", "csv by default",
          .choices = "csv json openmetrics sqlite");

PARAMETER(p_statement, "q", "string", "The statement. A POST may send it as the bare body");
PARAMETER(p_sql_format, "format", "string", "json by default", .choices = "json csv");
PARAMETER(p_sql_limit, "limit", "integer", "The most rows; 10,000 by default for JSON");

#endif
