/* Inserts the rows that describe a capture, in the caller's transaction. -1 is failure. */
#ifndef PMUDB_CAPTURE_STORAGE_DESCRIBE_H
#define PMUDB_CAPTURE_STORAGE_DESCRIBE_H

#include "capture/capture.h"

struct store;

/* Returns the new id. */
int64_t describe_capture(struct store *store, const struct capture_info *info, const char *state,
                         struct error *err);
int describe_series(struct store *store, int64_t capture, const struct series *series,
                    struct error *err);
int describe_mark(struct store *store, int64_t capture, int64_t t_ns, const char *text,
                  struct error *err);

#endif
