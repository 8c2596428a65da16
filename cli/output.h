/* A command's data, on stdout. */
#ifndef PMUDB_CLI_OUTPUT_H
#define PMUDB_CLI_OUTPUT_H

#include <jansson.h>

#include "cli/command.h"
#include "common/stream.h"

void output_json(const json_t *body);
/* Prints body as JSON if --json was given, else through print_text, and releases it. NULL gives -1.
 */
int output_answer(const struct invocation *call, json_t *body,
                  void (*print_text)(const json_t *body));
/* Copies stream to path, or to stdout if that is NULL or "-", and closes it. NULL gives -1. */
int output_stream(struct stream *stream, const char *path, struct error *err);

#endif
