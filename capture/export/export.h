/* Captures out: as files, as a live stream and as a scrape. */
#ifndef PMUDB_CAPTURE_EXPORT_EXPORT_H
#define PMUDB_CAPTURE_EXPORT_EXPORT_H

#include <stdbool.h>

#include "common/base/base.h"
#include "common/number/number.h"

struct capture;
struct lag_meter;
struct live;
struct params;
struct store;
struct stream;

/*
 * GET /captures/{capture}/export, and `export capture`. Parameters: capture, and format: csv (the
 * default), json, openmetrics or sqlite; or folded or pprof, which select hits as a profile does.
 * A live capture is exported up to its last tick at this
 * call. For sqlite the file is built here, in $TMPDIR, and the stream gives its bytes.
 * The stream holds no snapshot; if it fails part-way, its error says what the export lacks.
 * With `all`, sqlite has every run of a name. Call it outside any transaction. NULL on failure.
 */
struct stream *capture_export_open(struct store *store, const struct params *params,
                                   struct error *err);

/*
 * The server-sent events of GET /captures/{capture}/live. Their data is one line of JSON:
 *   capture  first, and when series are added: the capture, with series[] as /captures/{capture}
 *   tick     t (seconds), t_ns, dt_ns, values[] in the order of series[], and coverage[] if any is
 *            below 1. Its id is t_ns.
 *   gap      from_ns, to_ns: retention dropped these ticks before they were sent.
 *   mark     t, t_ns, text. Every connection gets all the marks.
 *   end      state. Last; a client should close, or EventSource would connect again.
 */

enum live_status {
    LIVE_FAILED = -1,
    LIVE_MORE,  /* pull again at once */
    LIVE_IDLE,  /* nothing more for now: wait, then pull again */
    LIVE_ENDED, /* the `end` event was appended */
};

/*
 * Parameters: capture; counter (repeatable, default all); from (as in a query: the ticks after it
 * are sent; default: only ticks yet to come). last_event_id, the request's header or NULL,
 * overrides `from`. Returns NULL on failure. This and live_pull take their own short read
 * snapshots.
 */
struct live *live_open(struct store *store, const struct params *params, const char *last_event_id,
                       struct error *err);

/* Appends whole events, perhaps none, for a bounded number of ticks. It never waits. */
enum live_status live_pull(struct live *live, struct buffer *out, struct error *err);

void live_close(struct live *live); /* accepts NULL */

/* How far recorders have fallen behind. Threads may share a meter. */

#define LAG_ALLOWED_NS (3 * NS_PER_S)

struct lag {
    int64_t ns; /* for which the next tick has been due and not stored, in whole milliseconds */
    bool is_behind;
};

struct lag_meter *lag_meter_new(void);
void lag_meter_free(struct lag_meter *meter);
/* For a live capture that has just been loaded. */
struct lag lag_measure(struct lag_meter *meter, const struct capture *capture);

/* Live captures as Prometheus scrapes them. */

#define SCRAPE_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/*
 * GET /metrics: appends each live capture's deltas as cumulative counters, and its gauges' last
 * readings. Call it outside any transaction. Returns -1 on failure.
 */
int capture_scrape(struct store *store, struct lag_meter *meter, struct buffer *out,
                   struct error *err);

#endif
