/* One writer for each format of export. */
#ifndef PMUDB_CAPTURE_OUT_FORMATS_H
#define PMUDB_CAPTURE_OUT_FORMATS_H

#include "capture/cursor.h"
#include "common/buffer.h"

/* About how much a piece of output holds. */
enum {
    EXPORT_PIECE_SIZE = 64 * 1024
};

/* An export under way. */
struct export_job {
    struct store *store;
    struct capture *capture;
    void *state; /* the format's own */
};

struct export_format {
    const char *name, *content_type, *extension;
    /* Sets the job's state, or gives -1. */
    int (*open)(struct export_job *job, struct error *err);
    /* Appends a little more. Gives 1, 0 after the last of it, or -1. */
    int (*next)(struct export_job *job, struct buffer *out, struct error *err);
    /* Releases a state, also after `open` failed. */
    void (*close)(void *state);
};

extern const struct export_format export_csv, export_json, export_openmetrics, export_sqlite;

#endif
