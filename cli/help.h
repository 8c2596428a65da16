/* The help texts, from the command table. */
#ifndef PMUDB_CLI_HELP_H
#define PMUDB_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);

#endif
