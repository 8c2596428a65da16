/* A command's data, on stdout. */
#ifndef PMUDB_CLI_OUTPUT_H
#define PMUDB_CLI_OUTPUT_H

#include <jansson.h>

#include "cli/command.h"
#include "common/stream.h"

void output_json(const json_t *body);
/* Prints body as JSON under --json, else through print_text, and releases it. NULL gives -1. */
int output_answer(const struct invocation *call, json_t *body,
                  void (*print_text)(const json_t *body));
/* Turns --json and --csv into the option `format`. Fails if they name different formats. */
int output_settle_format(struct invocation *call, struct error *err);
/* Refuses a file to write that is, or belongs to, a database. Accepts NULL. */
int output_check_path(const struct invocation *call, const char *path, struct error *err);
/* Copies stream to path, or to stdout if that is NULL or "-", and closes it. NULL gives -1. */
int output_stream(struct stream *stream, const char *path, struct error *err);

#endif
