/* Walks a capture tick by tick, holding no snapshot between calls. */
#ifndef PMUDB_CAPTURE_CURSOR_H
#define PMUDB_CAPTURE_CURSOR_H

#include "capture/reader.h"

/* capture_load and capture_open, each in a snapshot of its own. NULL on failure. */
struct capture *capture_load_now(struct store *store, int64_t id, struct error *err);
struct capture *capture_open_now(struct store *store, const char *reference, struct error *err);

struct cursor {
    /* The current tick. */
    int64_t t_ns, dt_ns;
    struct sample *samples; /* for each of the series */

    struct store *store;
    const struct capture *capture;
    const struct series *series;
    size_t count;
    int64_t until_ns;
    struct span span;
    size_t at;
    struct column *columns;
};

/*
 * Over the ticks in (after_ns, until_ns] of `count` series; -1 is before the first tick. The
 * capture and the series must outlive it. Reading begins at the first cursor_next.
 */
struct cursor *cursor_new(struct store *store, const struct capture *capture,
                          const struct series *series, size_t count, int64_t after_ns,
                          int64_t until_ns);
/* The same for all the capture's series, up to its last tick. */
struct cursor *cursor_over(struct store *store, const struct capture *capture, int64_t after_ns);
void cursor_free(struct cursor *cursor); /* accepts NULL */

/*
 * Gives 1, 0 at the end or -1. It fails rather than leave a hole, if the capture is removed or
 * retention drops ticks that it had when it was loaded and that are still to come.
 */
int cursor_next(struct cursor *cursor, struct error *err);

#endif
