/* The options that `report` and `compare` share. */
#ifndef PMUDB_CLI_REPORT_OPTIONS_H
#define PMUDB_CLI_REPORT_OPTIONS_H

#include "cli/command.h"

extern const struct option_spec report_options[];

/* Turns the shorthands among them into the answers' parameters. */
void report_options_expand(struct params *options);

#endif
