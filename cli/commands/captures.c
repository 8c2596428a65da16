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

static void print_list(const json_t *body)
{
    const json_t *captures = json_object_get(body, "captures");
    json_t *capture;
    size_t i;

    if (json_array_size(captures) == 0) {
        terminal_note("no captures; `pmudb record` makes one");
        return;
    }

    struct table *table = table_new();

    table_column(table, "ID", COLUMN_RIGHT);
    table_column(table, "NAME", COLUMN_ELASTIC);
    table_column(table, "STARTED", COLUMN_LEFT);
    table_column(table, "DURATION", COLUMN_RIGHT);
    table_column(table, "STATE", COLUMN_LEFT);
    table_column(table, "SERIES", COLUMN_RIGHT);
    table_column(table, "HOST", COLUMN_ELASTIC);
    table_column(table, "COMMAND", COLUMN_ELASTIC);
    json_array_foreach(captures, i, capture) {
        table_cell_json(table, json_object_get(capture, "id"));
        table_cell(table, json_get_text(capture, "name"));
        table_cellf(table, "%.19sZ", json_get_text(capture, "started_at"));
        add_duration(table, json_object_get(capture, "duration_ns"));
        table_cell(table, json_get_text(capture, "state"));
        table_cell_json(table, json_object_get(capture, "series_count"));
        table_cell(table, json_get_text(capture, "host"));
        table_cell(table, json_get_text(capture, "command"));
    }
    table_print(table, stdout);
    if (json_is_integer(json_object_get(body, "next")))
        terminal_note("there are more: add --offset %lld",
                      json_integer_value(json_object_get(body, "next")));
}

static void print_facts(const json_t *body)
{
    static const struct {
        const char *key, *label;
        bool is_duration;
    } facts[] = {
        {"id", "Capture", false},          {"name", "Name", false},
        {"state", "State", false},         {"started_at", "Started", false},
        {"duration_ns", "Duration", true}, {"interval_ns", "Interval", true},
        {"keep_ns", "Keeps", true},        {"ticks", "Ticks", false},
        {"host", "Host", false},           {"scope", "Scope", false},
        {"command", "Command", false},     {"exit_status", "Exit status", false},
        {"source", "Source", false},
    };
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
    table_print(table, stdout);
}

struct field {
    const char *key, *heading;
    enum column_style style;
};

/* Prints nothing for an empty list. `fields` ends with a zeroed row. */
static void print_section(const json_t *list, const struct field *fields)
{
    json_t *item;
    size_t i;

    if (json_array_size(list) == 0)
        return;

    struct table *table = table_new();

    for (const struct field *field = fields; field->key; field++)
        table_column(table, field->heading, field->style);
    json_array_foreach(list, i, item)
        for (const struct field *field = fields; field->key; field++)
            table_cell_json(table, json_object_get(item, field->key));
    putchar('\n');
    table_print(table, stdout);
}

static void print_one(const json_t *body)
{
    static const struct field series[] = {
        {"counter", "COUNTER", COLUMN_LEFT},  {"cpu", "CPU", COLUMN_RIGHT},
        {"device", "DEVICE", COLUMN_ELASTIC}, {"kind", "KIND", COLUMN_LEFT},
        {"unit", "UNIT", COLUMN_LEFT},        {"mode", "MODE", COLUMN_LEFT},
        {"event", "EVENT", COLUMN_ELASTIC},   {0},
    };
    static const struct field metrics[] = {
        {"name", "METRIC", COLUMN_LEFT}, {"formula", "FORMULA", COLUMN_ELASTIC}, {0}};
    static const struct field marks[] = {
        {"t", "TIME", COLUMN_RIGHT}, {"text", "MARK", COLUMN_ELASTIC}, {0}};

    print_facts(body);
    print_section(json_object_get(body, "series"), series);
    print_section(json_object_get(body, "metrics"), metrics);
    print_section(json_object_get(body, "marks"), marks);
}

static int run(struct invocation *call, struct error *err)
{
    if (call->n_args == 0)
        return output_answer(
            call, database_answer(call, DATABASE_LOOK_UP, capture_answer_list, err), print_list);
    if (call->options.count > 0)
        return error_set(err, ERROR_USAGE, "--%s is for the list, not for one capture",
                         call->options.items[0].name);
    params_set(&call->options, "capture", call->args[0]);
    return output_answer(call, database_answer(call, DATABASE_READ, capture_answer_one, err),
                         print_one);
}

static const struct option_spec options[] = {
    {"name", 0, "NAME", "only captures of this name"},
    {"state", 0, "STATE", "only those recording, complete or interrupted"},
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
                "pmudb captures latest --json",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
