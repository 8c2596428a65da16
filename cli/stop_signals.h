/* Ctrl-C, SIGTERM and SIGHUP, as a descriptor that a loop can wait on. */
#ifndef PMUDB_CLI_STOP_SIGNALS_H
#define PMUDB_CLI_STOP_SIGNALS_H

#include "common/error.h"

/* Blocks them, and gives a signalfd that is readable once one has come; or -1. */
int stop_signals_open(struct error *err);

#endif
