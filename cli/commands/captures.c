/* `pmudb captures`: the list of captures, or one with its series. */
#include "capture/report/report.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/number/number.h"

/* A time in nanoseconds, for people; null gives an empty cell. */
static void add_duration(struct table *table, const json_t *ns)
{
    char text[TIMESTAMP_TEXT_MAX];

    duration_format(text, json_integer_value(ns));
    table_cell(table, json_is_integer(ns) ? text : NULL);
}

static void add_start(struct table *table, const json_t *started_at)
{
    table_cellf(table, "%.19sZ", json_string_value(started_at));
}

static void add_labels(struct table *table, const json_t *labels)
{
    struct buffer text = {0};
    const char *key;
    json_t *value;

    json_object_foreach((json_t *)labels, key, value)
        buffer_printf(&text, "%s%s=%s", text.length ? "," : "", key, json_string_value(value));
    table_cell(table, buffer_text(&text));
    buffer_free(&text);
}

static bool any_has_labels(const json_t *captures)
{
    for (size_t i = 0; i < json_array_size(captures); i++)
        if (json_object_size(json_object_get(json_array_get(captures, i), "labels")))
            return true;
    return false;
}

static void print_list(const json_t *body)
{
    const json_t *captures = json_object_get(body, "captures");
    const struct list_column columns[] = {
        {"ID", COLUMN_RIGHT, .key = "id"},
        {"NAME", COLUMN_ELASTIC, .key = "name"},
        {"STARTED", COLUMN_LEFT, .key = "started_at", .cell = add_start},
        {"DURATION", COLUMN_RIGHT, .key = "duration_ns", .cell = add_duration},
        {"STATE", COLUMN_LEFT, .key = "state"},
        {"SERIES", COLUMN_RIGHT, .key = "series_count"},
        {"HOST", COLUMN_ELASTIC, .key = "host"},
        {"LABELS", COLUMN_ELASTIC, .key = "labels", .cell = add_labels,
         .hidden = !any_has_labels(captures)},
        {"COMMAND", COLUMN_ELASTIC, .key = "command"},
        {0},
    };

    if (json_array_size(captures) == 0)
        terminal_note("no captures; `pmudb record` makes one");
    else
        table_print_list(captures, columns, stdout);
    if (json_is_integer(json_object_get(body, "next")))
        terminal_note("there are more: add --offset %lld", json_get_integer(body, "next"));
}

static void print_matches(const json_t *body)
{
    if (json_array_size(json_object_get(body, "captures")) == 0)
        terminal_note("no captures match");
    else
        print_list(body);
}

static void print_facts(const json_t *body)
{
    static const struct {
        const char *key, *label;
        bool is_duration;
    } facts[] =
        {
            {"id", "Capture", false},          {"name", "Name", false},
            {"state", "State", false},         {"started_at", "Started", false},
            {"duration_ns", "Duration", true}, {"interval_ns", "Interval", true},
            {"keep_ns", "Keeps", true},        {"ticks", "Ticks", false},
            {"host", "Host", false},           {"scope", "Scope", false},
            {"command", "Command", false},     {"exit_status", "Exit status", false},
            {"source", "Source", false},
        },
      lists[] = {{"labels", "Labels", false}, {"facts", "Facts", false}};
    struct table *table = table_new();

    table_column(table, "", COLUMN_LEFT);
    table_column(table, "", COLUMN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const json_t *value = json_object_get(body, facts[i].key);

        if (json_is_null(value))
            continue;
        table_cell(table, facts[i].label);
        (facts[i].is_duration ? add_duration : table_cell_json)(table, value);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (json_object_size(json_object_get(body, lists[i].key)) == 0)
            continue;
        table_cell(table, lists[i].label);
        add_labels(table, json_object_get(body, lists[i].key));
    }
    table_print(table, stdout);
}

static void print_one(const json_t *body)
{
    static const struct list_column series[] = {
        {"COUNTER", COLUMN_LEFT, .key = "counter"},  {"CPU", COLUMN_RIGHT, .key = "cpu"},
        {"DEVICE", COLUMN_ELASTIC, .key = "device"}, {"KIND", COLUMN_LEFT, .key = "kind"},
        {"UNIT", COLUMN_LEFT, .key = "unit"},        {"MODE", COLUMN_LEFT, .key = "mode"},
        {"EVENT", COLUMN_ELASTIC, .key = "event"},   {0},
    };
    static const struct list_column metrics[] = {
        {"METRIC", COLUMN_LEFT, .key = "name"}, {"FORMULA", COLUMN_ELASTIC, .key = "formula"}, {0}};
    static const struct list_column marks[] = {
        {"TIME", COLUMN_RIGHT, .key = "t"}, {"MARK", COLUMN_ELASTIC, .key = "text"}, {0}};

    print_facts(body);
    table_print_section(json_object_get(body, "series"), series, stdout);
    table_print_section(json_object_get(body, "metrics"), metrics, stdout);
    table_print_section(json_object_get(body, "marks"), marks, stdout);
}

static int run(struct invocation *call, struct error *err)
{
    if (call->n_args == 0) {
        bool is_filtered = call->options.count > 0;

        params_set(&call->options, "q", params_get(&call->options, "search"));
        return output_answer(call->json,
                             database_answer(call, DATABASE_LOOK_UP, capture_answer_list, err),
                             is_filtered ? print_matches : print_list);
    }
    if (call->options.count > 0)
        return error_set(err, ERROR_USAGE, "--%s is for the list, not for one capture",
                         call->options.items[0].name);
    params_set(&call->options, "capture", call->args[0]);
    return output_answer(call->json, database_answer(call, DATABASE_READ, capture_answer_one, err),
                         print_one);
}

static const struct option_spec options[] = {
    {"name", 0, "NAME", "only captures of this name"},
    {"state", 0, "STATE", "only those recording, complete or interrupted"},
    {"label", 0, "KEY[=VALUE]", "only those with this label; repeatable"},
    {"search", 0, "TEXT", "only those with this in their name, command, host or labels"},
    {"since", 0, "AGE|DATE", "only those that reach past this, such as 7d or 2025-01-31"},
    {"until", 0, "AGE|DATE", "only those that began by this"},
    {"sort", 0, "KEY", "id (the default), name, started_at, duration, state, host or command"},
    {"order", 0, "asc|desc", "by default, text ascends and numbers descend"},
    {"limit", 0, "N", "at most this many (default: 1000)"},
    {"offset", 0, "N", "skip this many"},
    {0},
};

const struct command cmd_captures = {
    .name = "captures",
    .group = GROUP_CAPTURES,
    .summary = "List the captures, or describe one",
    .usage = "[CAPTURE]",
    .details = "The newest comes first. With a CAPTURE (an id, a name or `latest`) it shows that "
               "capture's series, the metrics that they allow, and its marks.",
    .examples = "pmudb captures\n"
                "pmudb captures --label branch=main --since 7d\n"
                "pmudb captures latest --json",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
