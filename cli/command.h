/* A command is one file, cli/cmd_NAME.c, that defines `const struct command cmd_NAME`. */
#ifndef PMUDB_CLI_COMMAND_H
#define PMUDB_CLI_COMMAND_H

#include <stdbool.h>

#include "common/error.h"
#include "common/params.h"

struct option_spec {
    const char *name;  /* the long name, and its key among the invocation's options */
    char letter;       /* or 0 */
    const char *value; /* its placeholder in the help; NULL for a flag, whose value is "true" */
    const char *help;
};

struct invocation {
    const char *db;
    bool json;
    struct params options;
    char **args; /* NULL-terminated */
    int n_args;
    char **child; /* the COMMAND of a command that takes one, NULL-terminated; else NULL */
};

/* The order of the help's sections. */
enum command_group {
    GROUP_CATALOGUES,
    GROUP_RECORDING,
    GROUP_CAPTURES,
    GROUP_DATABASE,
    GROUP_HIDDEN,
};

enum {
    ARGS_UNLIMITED = -1
};

struct command {
    const char *name;
    enum command_group group;
    const char *summary;  /* one short line, without a full stop */
    const char *usage;    /* what follows the name; a line for each form */
    const char *details;  /* paragraphs that the help wraps, or NULL */
    const char *examples; /* whole command lines, one to a line, or NULL */
    /* Each may be NULL, and ends with a zeroed row. --db and --help need no row. */
    const struct option_spec *options, *shared_options;
    int min_args, max_args;
    bool prints_json; /* takes --json */
    bool takes_child; /* everything from `--` or the first argument on is a COMMAND */
    /* Gives the exit status, or -1 with err filled. */
    int (*run)(struct invocation *call, struct error *err);
};

/* Generated from the file names; in name order, ending with NULL. */
extern const struct command *const commands[];

#endif
