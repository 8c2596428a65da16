/* From a command line to what a command works with. */
#ifndef PMUDB_CLI_INVOCATION_INVOCATION_H
#define PMUDB_CLI_INVOCATION_INVOCATION_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "sampler/record/record.h"
#include "schema/schema.h"

/* A command is one file, cli/commands/NAME.c, that defines `const struct command cmd_NAME`. */

struct option_spec {
    const char *name;  /* the long name, and its key among the invocation's options */
    char letter;       /* or 0 */
    const char *value; /* its placeholder in the help; NULL for a flag, whose value is "true" */
    const char *help;
};

struct invocation {
    const char *db;
    bool db_is_given; /* by --db */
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
    const char *const *not_shared; /* names that it does not take from those; ends with NULL */
    int min_args, max_args;
    bool prints_json; /* takes --json */
    bool takes_child; /* everything from `--` or the first argument on is a COMMAND */
    /* Gives the exit status, or -1 with err filled. NULL if left out of this build: details say so.
     */
    int (*run)(struct invocation *call, struct error *err);
};

/* Generated from the file names; in name order, ending with NULL. */
extern const struct command *const commands[];

/* From a command's arguments to its invocation. */

/* Every option that the command takes, ending with a zeroed row. To be freed. */
struct option_spec *options_list(const struct command *command);

/* argv[0] is the command's name. Gives 0, 1 if --help was asked for, or -1. */
int options_parse(const struct command *command, int argc, char **argv, struct invocation *call,
                  struct error *err);
void invocation_free(struct invocation *call);

/* The help texts, from the command table. */

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);

/* Opening the database that an invocation names, with the built-in catalogue in it. */

enum database_use {
    DATABASE_LOOK_UP, /* with no file, the built-in catalogue in memory */
    DATABASE_READ,    /* the file must exist */
    DATABASE_WRITE,   /* the file must exist */
    DATABASE_CREATE,
};

/* NULL on failure. Close it with store_close. */
struct store *database_open(const struct invocation *call, enum database_use use,
                            struct error *err);

/* Opens the database, and runs answer on the invocation's options in one snapshot. */
json_t *database_answer(const struct invocation *call, enum database_use use, answer_fn *answer,
                        struct error *err);

/* Arguments and options that several commands take alike. */

/* Sets the named option to cpuid, unless that is NULL; then, if it is "host", to this machine's. */
int host_cpuid_option(struct invocation *call, const char *name, const char *cpuid,
                      struct error *err);

/* The word after `export` and `remove`. */
enum subject {
    SUBJECT_CAPTURE,
    SUBJECT_CATALOG,
};

int subject_parse(const char *word, enum subject *subject, struct error *err);

/* Rows for a table of options. */
// clang-format off
#define RANGE_OPTIONS \
    {"from", 0, "MARK|TIME", "start at a mark, or at a time such as 90, -30s or 14:03"}, \
    {"to", 0, "MARK|TIME", "end there"}
#define LABEL_OPTION {"label", 0, "KEY=VALUE", "label the capture; repeatable"}
#define TIMELINE_OPTION \
    {"timeline", 0, "NAME", "all captures of this name, on the wall clock"}
#define TASK_OPTIONS \
    {"pid", 'p', "PID", "only this process"}, {"tid", 't', "TID", "only this thread"}, \
    {"comm", 0, "NAME", "only the threads and processes of this name"}
// clang-format on

/* Sets `capture` from the argument, or `name` from --timeline. */
int capture_or_timeline(struct invocation *call, struct error *err);

/* Of `report` and `compare`. */
extern const struct option_spec report_options[];
/* Turns the shorthands among them into the answers' parameters. */
void report_options_expand(struct params *options);

/* What `record` and `serve --record` share. */

/* What to count, where, how often and for how long. */
extern const struct option_spec recording_options[];

/*
 * A prepared recording, with its database open (and created) and what it leaves out said; or NULL.
 * Either way, close *store last.
 */
struct recording *invocation_recording(const struct invocation *call, struct store **store,
                                       struct error *err);

/* The signals that must not end a command on the spot. */

/* A write that would raise it, as to a closed pipe, then fails instead. */
void signal_survive(int signal_number);
/* Blocks Ctrl-C, SIGTERM and SIGHUP. Gives a signalfd that is readable once one has come, or -1. */
int stop_signals_open(struct error *err);
/* A recording_control's stop_signal, whose context points to that descriptor. */
int stop_signal_for_command(void *context);

#endif
