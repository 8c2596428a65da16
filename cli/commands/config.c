/* `pmudb config`: checking, making and showing gator's configurations. */
#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/gator/gator.h"

/* As a compiler prints them, so that an editor can jump to the line. */
static void print_finding(const char *file, const json_t *finding)
{
    json_int_t line = json_get_integer(finding, "line");
    const char *severity = json_get_text(finding, "severity");
    const char *message = json_get_text(finding, "message");

    if (line > 0)
        terminal_line(stdout, "%s:%lld: %s: %s", file, line, severity, message);
    else
        terminal_line(stdout, "%s: %s: %s", file, severity, message);
}

static void print_count(json_int_t count, const char *noun)
{
    printf(", %" JSON_INTEGER_FORMAT " %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_check(const json_t *body)
{
    json_t *finding;
    size_t i;

    json_array_foreach(json_object_get(body, "findings"), i, finding)
        print_finding(json_get_text(body, "file"), finding);
    printf("%" JSON_INTEGER_FORMAT " of %" JSON_INTEGER_FORMAT " entries checked",
           json_get_integer(body, "checked"), json_get_integer(body, "entries"));
    if (i == 0) {
        puts(", all fine");
        return;
    }
    print_count(json_get_integer(body, "errors"), "error");
    print_count(json_get_integer(body, "warnings"), "warning");
    putchar('\n');
}

static int run_check(struct invocation *call, struct error *err)
{
    if (call->n_args != 2)
        return error_set(err, ERROR_USAGE, "check needs a FILE");
    if (params_get(&call->options, "event") || params_get(&call->options, "output"))
        return error_set(err, ERROR_USAGE, "check takes no --event or --output");

    /* No reporter: what the reader would warn of is among the findings. */
    struct configuration *configuration = gator_configuration_read(call->args[1], NULL, err);
    struct store *store = configuration ? database_open(call, DATABASE_LOOK_UP, err) : NULL;
    json_t *body = NULL;

    if (store && store_begin_read(store, err) == 0) {
        body = catalog_check_configuration(store, &call->options, configuration, err);
        store_end_read(store);
    }
    store_close(store);
    configuration_free(configuration);

    bool has_errors = json_get_integer(body, "errors") > 0;

    return output_answer(call->json, body, print_check) < 0 ? -1 : has_errors;
}

static void add_remark(struct table *table, const json_t *entry)
{
    if (json_is_false(json_object_get(entry, "fits")))
        table_cell(table, "past the last counter");
    else if (json_is_null(json_object_get(entry, "event")))
        table_cell(table, "not in the catalogue");
    else
        table_cell(table, json_get_text(json_object_get(entry, "option"), "name"));
}

static void print_configuration(const json_t *body)
{
    static const struct list_column columns[] = {
        {"COUNTER", COLUMN_LEFT, .key = "counter"},
        {"CODE", COLUMN_LEFT, .key = "code"},
        {"EVENT", COLUMN_ELASTIC, .key = "event", .subkey = "mnemonic"},
        {"NAME", COLUMN_ELASTIC, .key = "event", .cell = catalog_cell_label},
        {"", COLUMN_ELASTIC, .cell = add_remark},
        {0},
    };
    const json_t *entries = json_object_get(body, "entries");

    catalog_print_subject(body);
    catalog_print_notes(body, "entries");
    if (json_array_size(entries) > 0)
        table_print_list(entries, columns, stdout);
}

/* Both make and show; make writes XML unless JSON is asked for, and show only to a file. */
static int run_configuration(struct invocation *call, bool is_make, struct error *err)
{
    const char *path = params_get(&call->options, "output");

    if (call->n_args == 2 && host_cpuid_option(call, "cpuid", call->args[1], err) < 0)
        return -1;
    if (!params_get(&call->options, "cpuid"))
        return error_set(err, ERROR_USAGE, "%s needs a core: give --cpuid", call->args[0]);
    if (is_make && !params_get(&call->options, "event"))
        return error_set(err, ERROR_USAGE, "make needs events: give -e LIST");
    if (output_check_path(call->db, path, err) < 0)
        return -1;
    if (path && call->json)
        return error_set(err, ERROR_USAGE, "--output writes XML, so it does not go with --json");
    if (call->json || (!is_make && !path))
        return output_answer(
            call->json, database_answer(call, DATABASE_LOOK_UP, catalog_core_configuration, err),
            print_configuration);

    struct store *store = database_open(call, DATABASE_LOOK_UP, err);
    struct stream *xml = store ? catalog_configuration_xml_open(store, &call->options, err) : NULL;
    int status = output_stream(xml, path, err);

    store_close(store);
    return status;
}

static int run(struct invocation *call, struct error *err)
{
    const char *action = call->args[0];

    if (host_cpuid_option(call, "cpuid", NULL, err) < 0)
        return -1;
    if (text_equal(action, "check"))
        return run_check(call, err);
    if (text_equal(action, "make") || text_equal(action, "show"))
        return run_configuration(call, text_equal(action, "make"), err);
    return error_set(err, ERROR_USAGE, "'%s' is not check, make or show", action);
}

static const struct option_spec options[] = {
    {"cpuid", 0, "CPUID", "the core; check then passes over entries for other hardware"},
    {"event", 'e', "LIST", "events to fit: mnemonics, counter names or codes (repeatable)"},
    {"output", 'o', "FILE", "write the XML to FILE"},
    CATALOG_OPTION,
    {0},
};

const struct command cmd_config = {
    .name = "config",
    .group = GROUP_CATALOGUES,
    .summary = "Check, make or show a gator configuration",
    .usage =
        "check FILE [--cpuid CPUID]\nmake --cpuid CPUID -e LIST [-o FILE]\nshow CPUID [-o FILE]",
    .details = "check reports unknown counters, codes that the core lacks, more slots than it has "
               "and duplicates, each with its line, and exits with 1 if any is an error. make "
               "assigns events to the core's slots and writes revision 3, or says why they do not "
               "fit. show gives the core's default configuration.",
    .examples = "pmudb config check configuration.xml --cpuid cortex-a53\n"
                "pmudb config make --cpuid cortex-a53 -e CPU_CYCLES,INST_RETIRED,Linux_net_rx\n"
                "pmudb config show cortex-a53",
    .options = options,
    .min_args = 1,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
