/* Descriptions, summaries and comparisons of captures. */
#ifndef PMUDB_CAPTURE_REPORT_REPORT_H
#define PMUDB_CAPTURE_REPORT_REPORT_H

#include "capture/storage/storage.h"

/* The answers that describe captures. Each returns a new reference, or NULL on failure. */

struct params;

/*
 * GET /captures. Parameters: those of capture_search, limit and offset.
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
 * GET /timelines/{name}. Parameter: name. Body, in Unix seconds: name, recording, from, to,
 * captures[], pieces[] {capture, from, to, offset} and marks[].
 */
json_t *timeline_answer(struct store *store, const struct params *params, struct error *err);

/*
 * id, name, uid, state, started_at, duration (seconds), duration_ns, ticks, interval_ns, keep_ns,
 * kept_from_ns, host, command, scope, source, exit_status, labels{}, facts{}. What is unknown is
 * null.
 */
json_t *capture_json(const struct capture *capture);

/*
 * id, counter, event, cpu, device, kind, unit, title, name, code (hex), cpuid, midr (hex), mode,
 * agg, average_cores. What is unknown is null.
 */
json_t *series_json(const struct series *series);

/* t (seconds), t_ns, text. */
json_t *mark_json(const struct mark *mark);
/* The same, and capture. */
json_t *added_mark_json(int64_t capture, const struct mark *mark);

/* counter, kind, unit, of_process. */
json_t *task_counter_json(const struct task_counter *counter);

/* Nanoseconds as a JSON number of seconds. */
json_t *seconds_json(int64_t ns);

/* Summaries of captures; docs/reports.md gives the meaning of each figure. Each answer is a new
 * reference, or NULL on failure. What was not measured is null. */

#define REPORT_DEFAULT_POINTS 24
#define REPORT_MAX_POINTS 1000
#define REPORT_MAX_VALUES 1000000 /* rows times points */
#define COMPARE_MAX_RUNS 200      /* on one side; of more, the newest are taken */

/*
 * GET /captures/{capture}/report. Parameters: capture; from and to (as in a query);
 * counter, cpu, device and by (cpu or device), all repeatable; points (of each trend).
 *
 * Body: capture {as in the list}, from, to (seconds), t[] (the end of each point of the trends),
 * counters[] {counter, event, title, cpu, device, kind, unit, mode, total, rate, mean, min, max,
 * last, n, coverage, trend[]}, metrics[] {name, title, description, unit, formula, cpuid, mode,
 * cpu, device, value, estimate, coverage, trend[]}, marks[] {t, text}, notes[].
 */
json_t *capture_answer_report(struct store *store, const struct params *params, struct error *err);

/*
 * GET /captures/{a}/compare/{b}. A name stands for all its runs. Parameters: a, b; agg (sum or
 * rate, for deltas); counter, from, to, cpu, device and by, as in a report; metric; fail-over,
 * which judges the counters of `counter`, or else those of `judge` (which hides no row), or else
 * duration.
 *
 * Body: a and b {name, captures[] (ids)}, agg, paired, interleaved, gate (null or {limit, result,
 * reason}), notes[], duration (a row), counters[] and metrics[]. A row: name, cpu, device, cpuid,
 * kind, unit; for a counter also counter and event; a and b, each null or {value (the mean of the
 * runs), stddev, min, max, runs, mode, unit, coverage, estimate, partial}; change (b - a) and
 * percent, each with an interval (_low, _high), p, significant (null with no test), verdict
 * ("higher", "lower", "within noise", "single runs", "only in a", "only in b", "not measured" or
 * "not comparable"), reason.
 */
json_t *capture_answer_compare(struct store *store, const struct params *params, struct error *err);

#define GATE_PASS "pass"
#define GATE_FAIL "fail"
#define GATE_UNKNOWN "cannot judge"

/* Reads fail-over, as a percentage; NaN if it is absent. */
int gate_parse(const struct params *params, double *limit, struct error *err);

#define HISTORY_DEFAULT_ROWS 100
#define HISTORY_MAX_ROWS 1000

/*
 * GET /history/{name}. Parameters: name (a CAPTURE), by-label, counter, metric, limit.
 *
 * Body: name, by_label, notes[], rows[] (oldest first) {label, reference (a CAPTURE), runs,
 * captures[], started_at, changed, duration, counters{}, metrics{}}. Each figure is {mean, stddev,
 * min, max, runs, unit, partial, changed, percent (of the step, where it changed)}.
 */
json_t *capture_answer_history(struct store *store, const struct params *params, struct error *err);

#endif
