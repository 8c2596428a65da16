/* `pmudb diff`: how two catalogues or two cores differ. */
#include "catalog/answers/answers.h"
#include "catalog/model/model.h"
#include "catalog/storage/storage.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static const struct {
    const char *key, *sign;
} lists[] = {{"removed", "-"}, {"added", "+"}, {"changed", "~"}};

static void add_value(struct table *table, const json_t *value)
{
    struct buffer text = {0};

    /* As JSON, so that a trailing space or an empty text can be seen. */
    if (!json_is_null(value))
        json_write(&text, value, false);
    table_cell(table, text.length ? text.data : "-");
    buffer_free(&text);
}

static void add_row(struct table *table, const char *sign, const json_t *item, const char *field,
                    const json_t *change)
{
    table_cell(table, sign);
    table_cell(table, json_get_text(item, "kind"));
    table_cell(table, json_get_text(item, "label"));
    table_cell(table, field);
    for (size_t side = 0; side < 2; side++) {
        if (change)
            add_value(table, json_array_get(change, side));
        else
            table_cell(table, NULL);
    }
}

/* A line for each changed field, each whole, so that grep and sort work on them. */
static void add_items(struct table *table, const char *sign, const json_t *items)
{
    json_t *item;
    size_t i;

    json_array_foreach(items, i, item) {
        json_t *fields = *sign == '~' ? json_object_get(item, "fields") : NULL;
        const char *field;
        json_t *change;

        if (!fields)
            add_row(table, sign, item, NULL, NULL);
        json_object_foreach(fields, field, change)
            add_row(table, sign, item, field, change);
    }
}

static size_t count_items(const json_t *body, const char *key)
{
    return json_array_size(json_object_get(body, key)) +
           json_array_size(json_object_get(json_object_get(body, "other"), key));
}

static void print_diff(const json_t *body)
{
    size_t added = count_items(body, "added");
    size_t removed = count_items(body, "removed");
    size_t changed = count_items(body, "changed");

    catalog_print_reading(json_object_get(body, "a"));
    catalog_print_reading(json_object_get(body, "b"));
    if (added + removed + changed == 0) {
        puts("no differences");
        return;
    }

    struct table *table = table_new();

    table_column(table, "", COLUMN_LEFT);
    table_column(table, "KIND", COLUMN_LEFT);
    table_column(table, "RECORD", COLUMN_ELASTIC);
    table_column(table, changed ? "FIELD" : "", COLUMN_ELASTIC);
    table_column(table, changed ? "OLD" : "", COLUMN_ELASTIC);
    table_column(table, changed ? "NEW" : "", COLUMN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        add_items(table, lists[i].sign, json_object_get(body, lists[i].key));
        add_items(table, lists[i].sign,
                  json_object_get(json_object_get(body, "other"), lists[i].key));
    }
    table_print(table, stdout);
    printf("\n%zu added, %zu removed, %zu changed\n", added, removed, changed);
}

/* 1 if either argument names a catalogue, so that a slip in the other is reported as such. */
static int names_catalog(struct store *store, const struct invocation *call, struct error *err)
{
    for (int i = 0; i < call->n_args; i++) {
        if (catalog_find(store, call->args[i], err) >= 0)
            return 1;
        if (err->kind != ERROR_NOT_FOUND)
            return -1;
    }
    return 0;
}

static json_t *diff_catalogs(struct store *store, struct invocation *call, struct error *err)
{
    if (params_get(&call->options, "catalog")) {
        error_format(err, ERROR_USAGE, "--catalog is for comparing two cores");
        return NULL;
    }
    params_set(&call->options, "a", call->args[0]);
    params_set(&call->options, "b", call->args[1]);
    if (host_cpuid_option(call, "cpuid", NULL, err) < 0)
        return NULL;
    return answer_run(catalog_diff, store, &call->options, err);
}

static json_t *diff_two_cores(struct store *store, struct invocation *call, struct error *err)
{
    if (host_cpuid_option(call, "a", call->args[0], err) < 0 ||
        host_cpuid_option(call, "b", call->args[1], err) < 0)
        return NULL;

    json_t *body = answer_run(catalog_core_diff, store, &call->options, err);

    if (!body && err->kind == ERROR_NOT_FOUND && !params_get(&call->options, "catalog"))
        error_format_prefix(err, "'%s' and '%s' are neither two catalogues nor two cores",
                            call->args[0], call->args[1]);
    return body;
}

static int run(struct invocation *call, struct error *err)
{
    struct store *store = database_open(call, DATABASE_LOOK_UP, err);
    int catalogs = store ? names_catalog(store, call, err) : -1;
    json_t *body = NULL;
    bool is_cores =
        params_get(&call->options, "cores") || (!catalogs && !params_get(&call->options, "cpuid"));

    if (catalogs >= 0)
        body = is_cores ? diff_two_cores(store, call, err) : diff_catalogs(store, call, err);
    store_close(store);
    return output_answer(call->json, body, print_diff);
}

static const struct option_spec options[] = {
    {"cpuid", 0, "CPUID", "of two catalogues, compare only this core's events"},
    {"cores", 0, NULL, "take A and B as cores, even if a catalogue has such a name"},
    CATALOG_OPTION,
    {0},
};

const struct command cmd_diff = {
    .name = "diff",
    .group = GROUP_CATALOGUES,
    .summary = "Compare two catalogues, or two cores",
    .usage = "A B",
    .details = "Catalogues are compared down to the attribute, and cores by event code. + marks "
               "what only B has, - what only A has, and ~ a field that differs. The exit status "
               "is 0 whether or not they differ.",
    .examples = "pmudb diff cortex-a53 cortex-a55\n"
                "pmudb diff gator-7.6 gator-9.7\n"
                "pmudb diff builtin linux --cpuid cortex-a53",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
