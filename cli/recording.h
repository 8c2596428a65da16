/* A recording as the options of `record` describe it. `serve --record` runs one too. */
#ifndef PMUDB_CLI_RECORDING_H
#define PMUDB_CLI_RECORDING_H

#include <stdint.h>

#include "cli/command.h"

struct recording;

/* What to count, where, how often and for how long. Ends with a zeroed row. */
extern const struct option_spec recording_options[];

struct recording_control {
    int stop_fd; /* becomes readable to end the recording: an eventfd or a signalfd. Never read. */
    /* Each may be NULL, and is called on the thread that runs the recording. */
    void (*begun)(void *context, int64_t capture); /* it is in the database, and counting */
    int (*stop_signal)(void *context); /* to send a command on a stop: 0 for none; else SIGTERM */
    void *context;
    bool interactive; /* show progress, and a summary at the end */
};

/*
 * Checks the options, opens the database (creating it), works out what to count and says what is
 * left out. Anything that cannot be counted fails here. call must outlive the recording.
 */
struct recording *recording_prepare(const struct invocation *call, struct error *err);

/*
 * Records until the duration is up, the command or process ends, or a stop is asked for. Gives the
 * exit status, or -1. Any thread may call it; block the signals that you handle beforehand.
 */
int recording_run(struct recording *recording, const struct recording_control *control,
                  struct error *err);

/* For --dry-run. */
json_t *recording_describe(const struct recording *recording);

void recording_free(struct recording *recording); /* accepts NULL */

#endif
