/*
 * Reads a capture, live or not. Functions return -1 or NULL on failure.
 *
 * Hold one read snapshot around a capture_next_span and the capture_read_column calls for that
 * span. Between spans the snapshot may be dropped: go on from the time of the last tick seen.
 * For sums, extremes and buckets use capture/aggregate.h, which is far quicker.
 */
#ifndef PMUDB_CAPTURE_READER_H
#define PMUDB_CAPTURE_READER_H

#include "capture/capture.h"
#include "capture/span.h"
#include "common/arena.h"

struct store;

/* A copy in memory, which outlives the snapshot. */
struct capture {
    int64_t id;
    struct capture_info info;
    enum capture_state state; /* a dead recorder's capture is already `interrupted` here */
    int64_t duration_ns;      /* the time of the last tick */
    int64_t ticks;
    struct series *series; /* in slot order, if all were loaded at once */
    size_t series_count;
    struct arena arena; /* owns the text */
};

struct mark {
    int64_t t_ns;
    char *text;
};

/* The id for a CAPTURE: an id, a name (its newest capture) or "latest". Else ERROR_NOT_FOUND. */
int64_t capture_resolve(struct store *store, const char *reference, struct error *err);

/* The id of the visible capture with this uid, or 0 if there is none. */
int64_t capture_find_uid(struct store *store, const char *uid, struct error *err);

/* The ids of the captures called `name` (NULL: all), oldest first. The caller frees *ids. */
int capture_list(struct store *store, const char *name, int64_t **ids, size_t *count,
                 struct error *err);

/* The ids of the captures whose recorder is alive, oldest first. The caller frees *ids. */
int capture_list_live(struct store *store, int64_t **ids, size_t *count, struct error *err);

/* The true state, given the stored one: a capture whose recorder has died is interrupted. */
enum capture_state capture_probe_state(struct store *store, int64_t id, const char *stored_state);

/* A capture with all its series. ERROR_NOT_FOUND if it is gone. */
struct capture *capture_load(struct store *store, int64_t id, struct error *err);
/* The same without series, which is cheap enough to poll. */
struct capture *capture_load_header(struct store *store, int64_t id, struct error *err);
/* Adds the series of one counter (NULL: of all) to a header; each counter at most once. */
int capture_load_series(struct store *store, struct capture *capture, const char *counter,
                        struct error *err);
/* In place of that, adds the counter's series on one CPU if there is exactly one, else nothing. */
int capture_load_lone_series(struct store *store, struct capture *capture, const char *counter,
                             int64_t cpu, struct error *err);
/* capture_resolve, then capture_load. */
struct capture *capture_open(struct store *store, const char *reference, struct error *err);
void capture_free(struct capture *capture); /* accepts NULL */

/* The marks in time order. */
int capture_read_marks(struct store *store, int64_t id, struct mark **marks, size_t *count,
                       struct error *err);
void marks_free(struct mark *marks, size_t count);

/*
 * Reads the first span that has a tick later than after_ns (-1 to start). Returns 1, or 0 if there
 * is none. The span may begin with ticks at or before after_ns: skip those. It is
 * ERROR_NOT_FOUND if the capture has been removed.
 */
int capture_next_span(struct store *store, int64_t id, int64_t after_ns, struct span *span,
                      struct error *err);

/* Reads the samples in `span` of the series in `slot`. */
int capture_read_column(struct store *store, const struct span *span, size_t slot,
                        struct column *column, struct error *err);

#endif
