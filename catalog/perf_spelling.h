/* What an event means as perf prints it, with its modifiers. */
#ifndef PMUDB_CATALOG_PERF_SPELLING_H
#define PMUDB_CATALOG_PERF_SPELLING_H

#include <stdbool.h>

/*
 * The canonical name, to be freed: "cycles" for cpu-cycles:u or cpu/cycles/u, and then *user_only
 * is set. A count that is narrowed in another way (cycles:k, cpu_atom/cycles/) keeps its whole
 * spelling, so that no metric takes it for the plain event.
 */
char *perf_spelling_event(const char *spelling, bool *user_only);

#endif
