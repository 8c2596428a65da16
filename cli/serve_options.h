/* From the options of `serve` to the service's configuration. */
#ifndef PMUDB_CLI_SERVE_OPTIONS_H
#define PMUDB_CLI_SERVE_OPTIONS_H

#include "cli/command.h"
#include "common/buffer.h"
#include "service/service.h"

extern const struct option_spec serve_options[];

/* Owns what config points to, beyond the invocation. Start from all zero. */
struct serve_settings {
    struct service_config config;
    struct buffer token, certificate, key;
};

int serve_settings_read(struct serve_settings *settings, const struct invocation *call,
                        struct error *err);
void serve_settings_free(struct serve_settings *settings);

#endif
