/* The options of a recording, checked and parsed. */
#ifndef PMUDB_CLI_INVOCATION_INTERNAL_H
#define PMUDB_CLI_INVOCATION_INTERNAL_H

#include "cli/invocation/invocation.h"
#include "sampler/record/record.h"

struct record_options {
    struct arena arena;
    struct event_list events;
    char **metrics;
    size_t metric_count;
    struct configuration *configuration;
    struct recorder_settings settings; /* but for its descriptor and callback */
    int64_t repeat;
    int64_t pid; /* 0 for none */
    bool dry_run;
};

/* options starts zeroed. Call record_options_free even if it fails. */
int record_options_parse(const struct invocation *call, struct record_options *options,
                         struct error *err);
int record_options_scope(const struct invocation *call, const struct record_options *options,
                         const struct host *host, struct scope *scope, struct error *err);
void record_options_free(struct record_options *options);

#endif
