/* `pmudb query`: counters and metrics over time. */
#include <math.h>
#include <stdio.h>

#include "capture/query/query.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/number/number.h"

static void add_heading(struct table *table, const struct query_result *result, size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);
    struct buffer text = {0};

    buffer_add_text(&text, output->counter);
    if (output->cpu != SERIES_NO_CPU)
        buffer_printf(&text, " cpu%d", output->cpu);
    if (output->device)
        buffer_printf(&text, " %s", output->device);
    if (metric && metric->cpuid)
        buffer_printf(&text, " %s", metric->cpuid);
    if (output->agg_name && output->unit)
        buffer_printf(&text, " (%s, %s)", output->agg_name, output->unit);
    else if (output->agg_name || output->unit)
        buffer_printf(&text, " (%s)", output->agg_name ? output->agg_name : output->unit);
    if (result->cells[index].estimate)
        buffer_add_text(&text, " (estimate)");
    table_column(table, text.data, COLUMN_RIGHT);
    buffer_free(&text);
}

static void add_cell(struct table *table, const struct sample *cell)
{
    char text[VALUE_TEXT_SIZE] = "-";
    double size = fabs(value_as_double(cell->value));

    if (cell->value.type == VALUE_INTEGER)
        value_format(cell->value, text);
    else if (cell->value.type == VALUE_REAL)
        snprintf(text, sizeof text, size >= 1e8 && size < 1e15 ? "%.0f" : "%.9g", cell->value.real);
    /* Rounded down, so that a partial figure never shows 100%. */
    if (cell->value.type != VALUE_NULL && cell->coverage < 1)
        table_cellf(table, "(%d%%) %s", (int)(cell->coverage * 100), text);
    else
        table_cell(table, text);
}

static int print_table(struct query_result *result)
{
    struct table *table = table_new();
    char time[TIMESTAMP_TEXT_MAX];

    table_column(table, "TIME", COLUMN_RIGHT);
    if (query_is_by_tick(result))
        table_column(table, "DT", COLUMN_RIGHT);
    for (size_t i = 0; i < result->plan.output_count; i++)
        add_heading(table, result, i);
    for (size_t bucket = 0; bucket < result->buckets.count; bucket++) {
        (result->timeline ? timestamp_format : seconds_format)(time, query_time(result, bucket));
        table_cell(table, time);
        if (query_is_by_tick(result)) {
            seconds_format(time, result->dt_ns[bucket]);
            table_cell(table, time);
        }
        for (size_t i = 0; i < result->plan.output_count; i++)
            add_cell(table, &result->cells[i].samples[bucket]);
    }
    table_print(table, stdout);
    query_result_free(result);
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    enum {
        AS_TABLE = QUERY_ROWS + 1
    };
    static const char *const formats[] = {[QUERY_JSON] = "json",
                                          [QUERY_CSV] = "csv",
                                          [QUERY_ROWS] = "rows",
                                          [AS_TABLE] = "table",
                                          NULL};
    int format = AS_TABLE;

    if (capture_or_timeline(call, err) < 0 ||
        output_settle_format(&call->options, call->json, err) < 0 ||
        params_choice(&call->options, "format", formats, &format, err) < 0)
        return -1;
    report_options_expand(&call->options);

    struct store *store = database_open(call, DATABASE_READ, err);

    if (!store)
        return -1;

    struct query_result *result = query_run(store, &call->options, err);

    store_close(store);
    if (!result)
        return -1;

    json_t *notes = json_incref(result->notes);
    int rc = format == AS_TABLE
                 ? print_table(result)
                 : output_stream(query_stream(result, (enum query_format)format), NULL, err);

    /* After the rows, where they are seen, and apart from them, so that those stay plain data. */
    if (rc == 0 && format != QUERY_JSON && fflush(stdout) == 0)
        notes_print(notes, stderr);
    json_decref(notes);
    return rc;
}

static const struct option_spec options[] = {
    TIMELINE_OPTION,
    {"metric", 'M', "LIST", "derived metrics; repeatable"},
    {"expr", 0, "FORMULA", "a formula over the counters; repeatable"},
    {"step", 0, "DURATION|tick", "the length of a bucket, or a bucket for each tick"},
    {"split", 0, NULL, "share each count among the buckets that its interval overlaps"},
    {"points", 0, "N", "at most this many buckets (default: 1000)"},
    {"agg", 0, "AGG", "sum, rate, mean, min, max, last, time_mean, or a percentile such as p99"},
    {"format", 0, "FORMAT", "table (the default), csv, json or rows"},
    {"csv", 0, NULL, "the same as --format csv"},
    {0},
};

const struct command cmd_query = {
    .name = "query",
    .group = GROUP_CAPTURES,
    .summary = "Show a capture's counters and metrics over time",
    .usage = "[CAPTURE]\n--timeline NAME",
    .details = "Each row is a bucket, and TIME is its end in seconds since the start. A dash means "
               "that nothing was measured, and a percentage how much was. CAPTURE is an id, a name "
               "or `latest`, the default.",
    .examples = "pmudb query --step 1s --split\n"
                "pmudb query -e page-faults --from 14:03 --to 14:05 --step 10s --agg p99\n"
                "pmudb query build -e page-faults --by cpu --from -30s --agg rate\n"
                "pmudb query --timeline machine -e page-faults --step 1h --split\n"
                "pmudb query --expr 'instructions / cycles' --points 20 --format csv",
    .options = options,
    .shared_options = report_options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
