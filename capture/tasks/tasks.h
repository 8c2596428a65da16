/* Who caused a capture's counts. */
#ifndef PMUDB_CAPTURE_TASKS_TASKS_H
#define PMUDB_CAPTURE_TASKS_TASKS_H

#include "capture/storage/storage.h"

struct params;

#define TOP_DEFAULT_ROWS 20

/*
 * GET /captures/{capture}/top. Parameters: capture; from, to and points, as in a report; by (name,
 * process or thread); counter and metric, both repeatable; pid, tid and comm; limit and offset.
 *
 * Body: capture {as in the list}, by, from, to, t[] (the end of each point of the trends),
 * counters[] {counter, kind, unit, of_process, coverage}, metrics[] {as in a report}, rows[] {comm,
 * pid, tid, task, process, command, processes, totals{}, partial[], metrics{}, trend[]}, all {the
 * same, of every row}, total, next, notes[]. The first counter sorts, and gives the trends.
 *
 * GET /timelines/{name}/top takes `name` for `capture`. Times are then Unix seconds, and the body
 * adds timeline and captures[] (ids). `capture` is the newest that has all that was asked for.
 */
json_t *capture_answer_top(struct store *store, const struct params *params, struct error *err);

/* id, pid, tid, ppid, comm, leader (an id), start_ns, end_ns, command. */
json_t *task_json(int64_t capture, const struct task *task);

#endif
