/* Local wall-clock time, as times since a capture's start. */
#ifndef PMUDB_CAPTURE_SELECT_INTERNAL_H
#define PMUDB_CAPTURE_SELECT_INTERNAL_H

#include "capture/select/select.h"

/* Whether a CAPTURE is an id or the latest, and not a name. */
bool capture_is_one(const char *reference);

/* That a range may name. A timeline's whole has no id, and starts in 1970. */
static inline int64_t latest_time(const struct capture *capture)
{
    return capture->id || capture->info.started_ns ? CAPTURE_MAX_TIME_NS : TIMELINE_MAX_NS;
}

/* What the local clock is to have shown. */
struct wall_clock {
    bool has_day;
    int64_t ns; /* since the start as if the clock kept UTC; without a day, since midnight */
};

/*
 * Finds when it did. `from_ns`, unless NULL, is the start of the range that this time ends. Fails,
 * with a message to follow the time's text, if the clock skipped it or showed it twice in the
 * capture.
 */
int wall_clock_find(const struct capture *capture, struct wall_clock clock, const int64_t *from_ns,
                    int64_t *t_ns, struct error *err);

/* 2026-12-25 14:03:00 +0100, which reads back as a time. */
const char *wall_clock_format(char out[TIMESTAMP_TEXT_MAX], const struct capture *capture,
                              int64_t t_ns);

/* Gives 1 if it has them all, 0 or -1. */
int capture_has_labels(struct store *store, int64_t id, const struct labels *labels,
                       struct error *err);

#endif
