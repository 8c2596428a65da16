/*
 * The server-sent events of GET /captures/{capture}/live. Their data is one line of JSON:
 *   capture  first, and when series are added: the capture, with series[] as /captures/{capture}
 *   tick     t (seconds), t_ns, dt_ns, values[] in the order of series[], and coverage[] if any is
 *            below 1. Its id is t_ns.
 *   mark     t, t_ns, text. Every connection gets all the marks.
 *   end      state. Last; a client should close, or EventSource would connect again.
 */
#ifndef PMUDB_CAPTURE_LIVE_H
#define PMUDB_CAPTURE_LIVE_H

#include "common/error.h"

struct buffer;
struct live;
struct params;
struct store;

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

#endif
