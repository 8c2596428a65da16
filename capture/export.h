/* Captures out. */
#ifndef PMUDB_CAPTURE_EXPORT_H
#define PMUDB_CAPTURE_EXPORT_H

#include "common/error.h"

struct params;
struct store;
struct stream;

/*
 * GET /captures/{capture}/export, and `export capture`. Parameters: capture, and format: csv (the
 * default), json, openmetrics or sqlite. A live capture is exported up to its last tick at this
 * call. For sqlite the file is built here, in $TMPDIR, and the stream gives its bytes.
 * Call it outside any transaction. Returns NULL on failure.
 */
struct stream *capture_export_open(struct store *store, const struct params *params,
                                   struct error *err);

#endif
