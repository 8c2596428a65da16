/* From a command's arguments to its invocation. */
#include <getopt.h>
#include <string.h>

#include "cli/invocation/invocation.h"
#include "common/base/base.h"
#include "common/text/text.h"

enum {
    POSITIONAL = 1, /* what getopt gives for an argument, when its letters start with '-' */
    FIRST_LONG = 256
};

static bool takes(const struct command *command, const struct option_spec *spec)
{
    for (const char *const *name = command->not_shared; name && *name; name++)
        if (text_equal(*name, spec->name))
            return false;
    return true;
}

struct option_spec *options_list(const struct command *command)
{
    const struct option_spec *tables[] = {command->options, command->shared_options};
    struct option_spec *all = NULL;
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct option_spec *spec = tables[i]; spec && spec->name; spec++)
            if (takes(command, spec))
                *ARRAY_PUSH(all, count) = *spec;
    if (command->prints_json)
        *ARRAY_PUSH(all, count) = (struct option_spec){"json", 0, NULL, "print JSON"};
    *ARRAY_PUSH(all, count) =
        (struct option_spec){"db", 0, "FILE", "the database (default $PMUDB_DB, then ./pmudb.db)"};
    *ARRAY_PUSH(all, count) = (struct option_spec){"help", 'h', NULL, "print this help"};
    ARRAY_PUSH(all, count)->name = NULL;
    return all;
}

static struct option *getopt_table(const struct option_spec *specs, struct buffer *letters)
{
    struct option *table = NULL;
    size_t count = 0;

    for (int i = 0; specs[i].name; i++) {
        *ARRAY_PUSH(table, count) = (struct option){
            specs[i].name, specs[i].value ? required_argument : no_argument, NULL, FIRST_LONG + i};
        if (specs[i].letter)
            buffer_printf(letters, "%c%s", specs[i].letter, specs[i].value ? ":" : "");
    }
    ARRAY_PUSH(table, count)->name = NULL;
    return table;
}

static const struct option_spec *spec_of(const struct option_spec *specs, int key)
{
    if (key >= FIRST_LONG)
        return &specs[key - FIRST_LONG];
    for (; key && specs->name; specs++)
        if (specs->letter == key)
            return specs;
    return NULL;
}

static int unknown_option(const struct option_spec *specs, const char *word, struct error *err)
{
    char *name = xstrndup(word, strcspn(word, "="));
    struct near near = {.wanted = name};

    for (; text_starts_with(name, "--") && specs->name; specs++) {
        char *known = xasprintf("--%s", specs->name);

        near_offer(&near, known, NULL);
        free(known);
    }
    error_set(err, ERROR_USAGE, "unknown option '%s'", name);
    near_report(&near, err);
    free(name);
    return -1;
}

/* getopt takes any unique prefix, which a later release's new option could make ambiguous. */
static bool is_abbreviated(const char *word, const struct option_spec *spec)
{
    return text_starts_with(word, "--") && strcspn(word + 2, "=") != strlen(spec->name);
}

static int take_option(const struct option_spec *specs, int key, const char *word,
                       struct invocation *call, struct error *err)
{
    const struct option_spec *spec = spec_of(specs, key == ':' || key == '?' ? optopt : key);

    if (!spec || is_abbreviated(word, spec))
        return unknown_option(specs, word, err);
    if (key == ':')
        return error_set(err, ERROR_USAGE, "--%s needs a value: %s", spec->name, spec->value);
    if (key == '?')
        return error_set(err, ERROR_USAGE, "--%s takes no value", spec->name);
    if (text_equal(spec->name, "help"))
        return 1;
    call->db_is_given |= text_equal(spec->name, "db");
    if (text_equal(spec->name, "db"))
        call->db = optarg;
    else if (text_equal(spec->name, "json"))
        call->json = true;
    else
        params_add(&call->options, spec->name, spec->value ? optarg : "true");
    return 0;
}

/* SQL that opens with a comment is an argument, and no option. */
static bool is_dashed_text(const char *word)
{
    return text_starts_with(word, "--") && strcspn(word, " \n") < strcspn(word, "=");
}

static int read_options(const struct command *command, int argc, char **argv,
                        struct invocation *call, struct error *err)
{
    struct option_spec *specs = options_list(command);
    struct buffer letters = {0};
    int rc = 0;

    buffer_add_text(&letters, command->takes_child ? "+:" : "-:");
    struct option *table = getopt_table(specs, &letters);
    while (rc == 0 && optind < argc) {
        char *word = argv[optind];

        if (!command->takes_child && is_dashed_text(word)) {
            call->args[call->n_args++] = argv[optind++];
            continue;
        }
        int key = getopt_long(argc, argv, letters.data, table, NULL);
        if (key == -1)
            break;
        if (key == POSITIONAL)
            call->args[call->n_args++] = optarg;
        else
            rc = take_option(specs, key, word, call, err);
    }
    buffer_free(&letters);
    free(table);
    free(specs);
    return rc;
}

int options_parse(const struct command *command, int argc, char **argv, struct invocation *call,
                  struct error *err)
{
    const char *from_environment = getenv("PMUDB_DB");

    call->db = from_environment && *from_environment ? from_environment : "pmudb.db";
    call->args = xcalloc((size_t)argc + 1, sizeof(char *));
    int rc = read_options(command, argc, argv, call, err);
    if (rc != 0)
        return rc;
    if (command->takes_child && optind < argc)
        call->child = argv + optind;
    while (!command->takes_child && optind < argc)
        call->args[call->n_args++] = argv[optind++];

    if (call->n_args < command->min_args)
        return error_set(err, ERROR_USAGE, "missing argument: pmudb %s %.*s", command->name,
                         (int)strcspn(command->usage, "\n"), command->usage);
    if (command->max_args != ARGS_UNLIMITED && call->n_args > command->max_args)
        return error_set(err, ERROR_USAGE, "unexpected argument '%s'",
                         call->args[command->max_args]);
    return 0;
}

void invocation_free(struct invocation *call)
{
    params_free(&call->options);
    free(call->args);
}
