/* Time series in buckets; docs/queries.md gives the meaning of each parameter. */
#ifndef PMUDB_CAPTURE_QUERY_QUERY_H
#define PMUDB_CAPTURE_QUERY_QUERY_H

#include "common/error.h"

#define QUERY_DEFAULT_POINTS 1000
#define QUERY_MAX_POINTS 1000000 /* buckets */
#define QUERY_MAX_VALUES 2000000 /* buckets times series in the answer */
#define QUERY_MAX_SERIES 65536   /* that go into the answer, repeats included */
#define QUERY_MAX_FORMULAS 256   /* metric and expr parameters together */

struct params;
struct store;
struct stream;

/*
 * GET /captures/{capture}/query. Parameters: capture; counter, metric, expr, cpu (a number or a
 * list such as 0-3,8), device and by (cpu or device), all repeatable; from, to, step, points,
 * agg (sum, rate, mean, min, max, last, time_mean), format (json, csv, rows).
 *
 * json: capture, from, to, step, t[], series[] {counter, cpu, device, unit, kind, agg, title, mode,
 *   values[], coverage[] if any is below 1}. A formula's series has its name or text as `counter`,
 *   `kind` "metric", `formula`, and `cpuid` if it is for one cluster.
 * csv: time,counter,cpu,value,coverage,device,unit,agg,cpuid, with time in seconds since the start.
 * rows: [{time (Unix ms), t, counter, cpu, device, unit, agg, value, coverage}].
 *
 * It takes its own read snapshot and has read everything when it returns, so the stream does not
 * use the store. NULL on failure.
 */
struct stream *query_open(struct store *store, const struct params *params, struct error *err);

#endif
