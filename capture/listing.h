/* The answers that describe captures. Each returns a new reference, or NULL on failure. */
#ifndef PMUDB_CAPTURE_LISTING_H
#define PMUDB_CAPTURE_LISTING_H

#include "capture/reader.h"

struct params;

/*
 * GET /captures, newest first. Parameters: name, state, limit, offset.
 * Body: captures[] (see capture_json, plus series_count and counters[]), total, next.
 */
json_t *capture_answer_list(struct store *store, const struct params *params, struct error *err);

/*
 * GET /captures/{capture}. Parameter: capture.
 * Body: an item of the list, with constants{}, series[] (see series_json), marks[] {t, t_ns, text}
 * and metrics[] {name, title, unit, formula}, the metrics that its series allow.
 */
json_t *capture_answer_one(struct store *store, const struct params *params, struct error *err);

/*
 * id, name, uid, state, started_at, duration (seconds), duration_ns, ticks, interval_ns, keep_ns,
 * kept_from_ns, host, command, scope, source, exit_status. What is unknown is null.
 */
json_t *capture_json(const struct capture *capture);

/*
 * id, counter, event, cpu, device, kind, unit, title, name, code (hex), cpuid, midr (hex), mode,
 * agg, average_cores. What is unknown is null.
 */
json_t *series_json(const struct series *series);

/* t (seconds), t_ns, text. */
json_t *mark_json(const struct mark *mark);

/* Nanoseconds as a JSON number of seconds. */
json_t *seconds_json(int64_t ns);

#endif
