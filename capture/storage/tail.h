/*
 * The growing end of a capture: the ticks of the span being filled, and the chapter being filled.
 * Functions write within the caller's transaction, and return -1 on failure.
 */
#ifndef PMUDB_CAPTURE_STORAGE_TAIL_H
#define PMUDB_CAPTURE_STORAGE_TAIL_H

#include "capture/capture.h"

/*
 * Spans end at multiples of this many intervals since the start, so that a bucket of such a length
 * holds whole spans even though ticks come late or not at all.
 */
#define SPAN_INTERVALS 250

struct store;
struct tail;

/* interval_ns may be 0, for unknown. No span is longer than longest_ns, unless that is 0. */
struct tail *tail_new(struct store *store, int64_t capture, int64_t interval_ns,
                      int64_t longest_ns);
void tail_free(struct tail *tail); /* accepts NULL */

/* Adds the next slot. first_slot is that of its counter's first series, which may be itself. */
int tail_add_series(struct tail *tail, const struct series *series, size_t first_slot,
                    struct error *err);

/* Adds a tick, sealing the span before it if that is full. Slots from `count` on are NULL. */
int tail_append(struct tail *tail, int64_t t_ns, int64_t dt_ns, const struct sample *samples,
                size_t count, struct error *err);

/* Stores the ticks that are only in memory, as open spans. */
int tail_flush(struct tail *tail, struct error *err);

/* Seals what is left. */
int tail_finish(struct tail *tail, struct error *err);

/* The interval given, or the one seen in the first span; 0 until then. */
int64_t tail_interval(const struct tail *tail);

#endif
