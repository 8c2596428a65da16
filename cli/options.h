/* From a command's arguments to its invocation. */
#ifndef PMUDB_CLI_OPTIONS_H
#define PMUDB_CLI_OPTIONS_H

#include "cli/command.h"

/* Every option that the command takes, ending with a zeroed row. To be freed. */
struct option_spec *options_list(const struct command *command);

/* argv[0] is the command's name. Gives 0, 1 if --help was asked for, or -1. */
int options_parse(const struct command *command, int argc, char **argv, struct invocation *call,
                  struct error *err);
void invocation_free(struct invocation *call);

#endif
