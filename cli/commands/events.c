/* `pmudb events`: a core's or a PMU's events, or a search of all. */
#include <string.h>

#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "sampler/describe/describe.h"

enum {
    MAX_CORES_NAMED = 3, /* more than a line can hold */
    ROOMY_WIDTH = 120,   /* a narrower terminal gets fewer columns, and not stubs of them all */
};

/* What to type for the event. */
static const char *event_symbol(const json_t *event)
{
    const char *mnemonic = json_get_text(event, "mnemonic");

    return mnemonic ? mnemonic : json_get_text(event, "counter");
}

static void add_symbol(struct table *table, const json_t *event)
{
    table_cell(table, event_symbol(event));
}

/* With no room for both, the description stands in for a name that says nothing new. */
static void add_label_or_description(struct table *table, const json_t *event)
{
    const char *description = json_get_text(event, "description");
    const char *name = json_get_text(event, "name");

    if (!description || (name && !text_equal(name, event_symbol(event))))
        catalog_cell_label(table, event);
    else
        table_cell(table, description);
}

static void add_options(struct table *table, const json_t *event)
{
    struct buffer text = {0};
    json_t *option;
    size_t i;

    json_array_foreach(json_object_get(event, "options"), i, option) {
        const char *name = json_get_text(option, "name");
        const char *code = json_get_text(option, "code");

        buffer_printf(&text, "%s%s=%s", i ? " " : "", name ? name : "", code ? code : "?");
    }
    table_cell(table, buffer_text(&text));
    buffer_free(&text);
}

static void add_owners(struct table *table, const json_t *event)
{
    const json_t *cores = json_object_get(event, "cores");

    if (json_array_size(cores) == 0)
        table_cell_json(table, json_object_get(event, "pmus"));
    else if (json_array_size(cores) > MAX_CORES_NAMED && terminal_width(stdout) > 0)
        table_cellf(table, "%zu cores", json_array_size(cores));
    else
        catalog_cell_each(table, cores, "core");
}

/* Leaves out the columns that would say nothing. */
static void print_table(const json_t *events, bool with_owners)
{
    const char *first_catalog = json_get_text(json_array_get(events, 0), "catalog");
    bool roomy = terminal_width(stdout) == 0 || terminal_width(stdout) >= ROOMY_WIDTH;
    bool has_symbols = false, has_pmus = false, has_options = false, is_mixed = false;
    bool has_terms = false; /* else perf's spelling is the code after an r, or the name */
    json_t *event;
    size_t i;

    json_array_foreach(events, i, event) {
        const char *perf = json_get_text(event, "perf");

        has_terms |= perf && strchr(perf, '/');
        has_symbols |= event_symbol(event) != NULL;
        has_pmus |= json_get_text(event, "pmu") != NULL;
        has_options |= json_array_size(json_object_get(event, "options")) > 0;
        is_mixed |= !text_equal(json_get_text(event, "catalog"), first_catalog);
    }
    const struct list_column columns[] = {
        {"CODE", COLUMN_LEFT, .key = "code"},
        {"EVENT", COLUMN_ELASTIC, .cell = add_symbol, .hidden = !has_symbols},
        {"PMU", COLUMN_ELASTIC, .key = "pmu", .hidden = !has_pmus},
        {"NAME", COLUMN_ELASTIC, .cell = roomy ? catalog_cell_label : add_label_or_description},
        {"OPTIONS", COLUMN_ELASTIC, .cell = add_options, .hidden = !has_options},
        {"PERF", COLUMN_ELASTIC, .key = "perf", .hidden = !roomy || !has_terms},
        {"CATALOG", COLUMN_ELASTIC, .key = "catalog", .hidden = !roomy || !is_mixed},
        {"DESCRIPTION", COLUMN_ELASTIC, .key = "description", .hidden = !roomy},
        {"ON", COLUMN_ELASTIC, .cell = add_owners, .hidden = !with_owners},
        {0},
    };
    table_print_list(events, columns, stdout);
}

static void print_events(const json_t *body)
{
    static const struct list_column metric_columns[] = {
        {"METRIC", COLUMN_ELASTIC, .key = "name"},
        {"DESCRIPTION", COLUMN_ELASTIC, .key = "description"},
        {0},
    };
    const json_t *events = json_object_get(body, "events");
    const json_t *outside = json_object_get(body, "uncore_events");
    const json_t *metrics = json_object_get(body, "metrics");
    size_t shown = json_array_size(events) + json_array_size(outside);

    if (json_object_get(body, "pmu"))
        catalog_print_subject(body);
    if (json_array_size(events) > 0)
        print_table(events, !json_object_get(body, "pmu"));
    if (json_array_size(events) > 0 && json_array_size(outside) > 0)
        putchar('\n');
    if (json_array_size(outside) > 0)
        print_table(outside, false);
    if (shown > 0)
        table_print_section(metrics, metric_columns, stdout);
    else if (json_array_size(metrics) > 0)
        table_print_list(metrics, metric_columns, stdout);
    else
        terminal_note("no event matches");
    catalog_print_notes(body, "events");
    if (json_is_object(json_object_get(body, "core")))
        terminal_note("the search names a core: give it as the CPUID for that core's events");
}

static int print_csv(json_t *body, struct error *err)
{
    catalog_print_reading(body);
    catalog_print_notes(body, "events");
    return output_stream(catalog_events_csv(body), NULL, err);
}

static int run(struct invocation *call, struct error *err)
{
    enum {
        TABLE,
        JSON,
        CSV
    };
    static const char *const formats[] = {[TABLE] = "table", [JSON] = "json", [CSV] = "csv", NULL};
    struct params *options = &call->options;
    int format = TABLE;
    const char *pmu = params_get(options, "pmu");
    answer_fn *answer = pmu ? catalog_pmu_events : catalog_events;

    if (output_settle_format(options, call->json, err) < 0 ||
        params_choice(options, "format", formats, &format, err) < 0)
        return -1;
    if ((params_get(options, "sysroot") || params_get(options, "tracepoints")) &&
        (call->n_args == 0 || !text_equal_nocase(call->args[0], "host")))
        return error_set(err, ERROR_USAGE, "--sysroot and --tracepoints go with the CPUID host");
    if (pmu && call->n_args > 0)
        return error_set(err, ERROR_USAGE, "give a CPUID or --pmu, not both");
    if ((pmu || call->n_args > 0) &&
        (params_get(options, "limit") || params_get(options, "offset")))
        return error_set(err, ERROR_USAGE,
                         "one PMU's events come whole, with no --limit or --offset");
    params_set(options, "id", pmu);
    params_set(options, "q", params_get(options, "search"));
    if (call->n_args > 0) {
        answer = core_events_answer;
        params_set(options, "cpuid", call->args[0]);
    }

    json_t *body = database_answer(call, DATABASE_LOOK_UP, answer, err);

    return format == CSV ? print_csv(body, err) : output_answer(format == JSON, body, print_events);
}

static const struct option_spec options[] = {
    {"search", 's', "TEXT", "a ranked search of events, their options, and metrics"},
    {"pmu", 0, "ID", "the events of this PMU, such as an uncore one"},
    {"title", 0, "TITLE", "only events with this title"},
    {"code", 0, "CODE", "decode a raw code (0x61, r61 or 97) to its event and option"},
    {"counter", 0, "NAME", "only the event with this counter name or mnemonic"},
    {"tracepoints", 0, NULL, "with host, the running kernel's tracepoints too"},
    SYSROOT_OPTION,
    {"format", 0, "FORMAT", "table (the default), csv or json"},
    {"csv", 0, NULL, "the same as --format csv"},
    CATALOG_OPTION,
    PAGE_OPTIONS,
    {0},
};

const struct command cmd_events = {
    .name = "events",
    .group = GROUP_CATALOGUES,
    .summary = "Show what a core can count, or search all events",
    .usage = "CPUID\n--pmu ID\n[--search TEXT]",
    .details = "A CPUID is an id (0x41d03, a whole MIDR, GenuineIntel-6-8F), a core's name, a "
               "product, board, code name or instance type, or "
               "host. A core's events are merged from every catalogue. With no CPUID, each event "
               "comes with the cores that have it, and --limit and --offset page the list.",
    .examples = "pmudb events cortex-a53\n"
                "pmudb events 'raspberry pi 5' --csv\n"
                "pmudb events --search 'tlb refill'\n"
                "pmudb events --pmu CCI_400 --code 0x61",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
