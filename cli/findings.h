/* The parts of a machine's description that `host` and `doctor` print alike. */
#ifndef PMUDB_CLI_FINDINGS_H
#define PMUDB_CLI_FINDINGS_H

#include <jansson.h>

/* Prints the abilities[] of an answer: what can be counted, and the cause where it cannot. */
void findings_print_abilities(const json_t *abilities);

/* Prints text after a label, wrapped to the terminal below the label's end. */
void findings_print_wrapped(const char *label, const char *text);

#endif
