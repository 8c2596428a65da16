/* The part of a capture that is its tasks, and what each did in each step. */
#include "capture/storage/internal.h"
#include "common/text/text.h"
#include "schema/schema.h"

/* How many rows one transaction deletes: some milliseconds of the writers' lock. */
enum {
    TASKS_PER_TURN = 8192,
    STEPS_PER_TURN = 256,
};

#define OF_CAPTURE "id BETWEEN ?1 << 32 AND (?1 << 32) + 0xffffffff"

int capture_read_task_counters(struct store *store, int64_t id, struct arena *arena,
                               struct task_counters *counters, struct error *err)
{
    struct scan row = SCAN(store, arena, err,
                           "SELECT counter, kind, unit, of_process FROM task_counter"
                           " WHERE capture = ? ORDER BY slot",
                           "l", id);

    *counters = (struct task_counters){0};
    while (scan_next(&row)) {
        counters->items =
            arena_grow(arena, counters->items, counters->count, sizeof *counters->items);

        struct task_counter *counter = &counters->items[counters->count++];

        counter->counter = scan_text(&row);
        counter->kind = text_equal(scan_text(&row), "gauge") ? SERIES_GAUGE : SERIES_DELTA;
        counter->unit = scan_text(&row);
        counter->of_process = scan_int(&row);
    }
    return row.status;
}

static struct scan select_tasks(struct store *store, int64_t id, int64_t first, int64_t last,
                                struct error *err)
{
    return SCAN(store, NULL, err,
                "SELECT id, pid, tid, ppid, leader, origin, start_ns, end_ns, retired_ns, comm,"
                " command FROM stored_task WHERE id BETWEEN ? AND ?",
                "ll", task_id(id, first), task_id(id, last));
}

static void scan_task(struct scan *row, struct task *task)
{
    task->number = scan_id(row) & TASK_MAX_NUMBER;
    task->pid = (int)scan_optional(row);
    task->tid = (int)scan_optional(row);
    task->ppid = (int)scan_optional(row);
    task->leader = scan_id(row);
    task->origin = scan_id(row);
    task->start_ns = scan_optional(row);
    task->end_ns = scan_optional(row);
    task->retired_ns = scan_optional(row);
    task->comm = column_text(row->statement, row->column);
    task->command = column_text(row->statement, row->column + 1);
}

/* Ends a walk that was not stepped to its end, so that it pins no snapshot. */
static int end_walk(struct scan *row, int rc)
{
    sqlite3_reset(row->statement);
    return rc;
}

int capture_walk_tasks(struct store *store, int64_t id, int64_t first, task_fn *visit,
                       void *context, struct error *err)
{
    struct scan row = select_tasks(store, id, first, TASK_MAX_NUMBER, err);
    struct task task;
    int rc = 0;

    while (rc == 0 && scan_next(&row)) {
        scan_task(&row, &task);
        rc = visit(context, &task, err);
    }
    return end_walk(&row, rc ? rc : row.status);
}

int capture_read_task(struct store *store, int64_t id, int64_t number, struct arena *arena,
                      struct task *task, struct error *err)
{
    struct scan row = select_tasks(store, id, number, number, err);

    if (!scan_next(&row))
        return row.status < 0 ? -1 : rows_damaged("task", task_id(id, number), err);
    scan_task(&row, task);
    task->comm = arena_strdup(arena, task->comm);
    task->command = arena_strdup(arena, task->command);
    return end_walk(&row, 0);
}

int capture_walk_task_steps(struct store *store, int64_t id, int64_t after_ns, int64_t until_ns,
                            task_step_fn *visit, void *context, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT t_ns, dt_ns, vals FROM task_step"
                           " WHERE capture = ? AND t_ns > ? AND t_ns <= ? ORDER BY t_ns",
                           "lll", id, after_ns, until_ns);
    int rc = 0;

    while (rc == 0 && scan_next(&row)) {
        struct task_step step = {.t_ns = scan_id(&row), .values = column_text(row.statement, 2)};

        step.dt_ns = scan_id(&row);
        rc = step.values && step.dt_ns > 0 && step.dt_ns <= step.t_ns
                 ? visit(context, &step, err)
                 : task_step_damaged(&step, err);
    }
    return end_walk(&row, rc ? rc : row.status);
}

int task_step_damaged(const struct task_step *step, struct error *err)
{
    return rows_damaged("task_step at", step->t_ns, err);
}

static int tasks_write(const struct destination *to, const struct intake_batch *batch,
                       struct error *err)
{
    const struct task_batch *queued = &batch->tasks;
    struct sql_writer writer = {.store = to->store, .err = err};

    for (size_t i = 0; i < queued->counters.count; i++) {
        const struct task_counter *counter = &queued->counters.items[i];

        sql_write(&writer, "INSERT INTO task_counter VALUES (?, ?, ?, ?, ?, ?)", "liusui",
                  to->capture, (int)i, counter->counter, series_kind_name(counter->kind),
                  counter->unit, (int)counter->of_process);
    }
    for (size_t i = 0; i < queued->task_count; i++) {
        const struct task *task = &queued->tasks[i];

        sql_write(&writer,
                  "INSERT OR REPLACE INTO stored_task"
                  " VALUES (?, ?, ?, ?, ifnull(?, ''), ?, ?, ?, ?, ?, ?)",
                  "loooullooou", task_id(to->capture, task->number), (int64_t)task->pid,
                  (int64_t)task->tid, (int64_t)task->ppid, task->comm, task->leader, task->origin,
                  task->start_ns, task->end_ns, task->retired_ns, task->command);
    }
    for (size_t i = 0; i < queued->step_count; i++)
        sql_write(&writer, "INSERT INTO task_step (capture, t_ns, dt_ns, vals) VALUES (?, ?, ?, ?)",
                  "lllt", to->capture, queued->steps[i].t_ns, queued->steps[i].dt_ns,
                  queued->steps[i].values);
    return writer.failed ? -1 : 0;
}

int tasks_drop_retired(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    /* No task after one that began later can have retired by then, which keeps the search short. */
    return store_run(store, err,
                     "DELETE FROM stored_task WHERE retired_ns <= ?2 AND id BETWEEN ?1 << 32 AND"
                     " ifnull((SELECT id FROM stored_task WHERE " OF_CAPTURE
                     " AND start_ns > ?2 LIMIT 1), (?1 << 32) + 0xffffffff)",
                     "ll", capture, until_ns);
}

/* Tasks go as far back as the samples do, and never further, so that they do not exceed them. */
static int tasks_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    if (store_get_int(store, err, &until_ns, "SELECT kept_from_ns FROM stored_capture WHERE id = ?",
                      "l", capture) < 0 ||
        store_run(store, err,
                  "DELETE FROM task_step WHERE capture = ?1 AND t_ns - dt_ns < ?2 AND t_ns <="
                  " ifnull((SELECT min(t_ns) FROM task_step WHERE capture = ?1 AND t_ns > ?2), ?2)",
                  "ll", capture, until_ns) < 0)
        return -1;
    if (sqlite3_changes(store_db(store)) == 0)
        return 0;
    return tasks_drop_retired(store, capture, until_ns, err);
}

/*
 * A copy may be read from the store that it is written to. So it takes a little, ends its walk, and
 * only then lets the intake commit.
 */

struct task_copy {
    struct intake *into;
    int64_t next;
    size_t count;
};

static int copy_task(void *context, const struct task *task, struct error *err)
{
    struct task_copy *copy = context;

    (void)err;
    intake_put_task(copy->into, task);
    copy->next = task->number + 1;
    return ++copy->count % TASKS_PER_TURN == 0 && copy->next <= TASK_MAX_NUMBER;
}

static int copy_tasks(const struct copy_source *source, struct intake *into, struct error *err)
{
    struct task_copy copy = {.into = into};
    int more = source != NULL;

    while (more > 0) {
        more = capture_walk_tasks(source->store, source->capture->id, copy.next, copy_task, &copy,
                                  err);
        if (more >= 0 && intake_settle(into, err) < 0)
            return -1;
    }
    return more;
}

struct step_copy {
    struct task_step step; /* the earliest seen; at INT64_MAX if none was */
    struct buffer text;
};

static int keep_earliest(void *context, const struct task_step *step, struct error *err)
{
    struct step_copy *copy = context;

    (void)err;
    if (step->t_ns < copy->step.t_ns) {
        buffer_truncate(&copy->text, 0);
        buffer_add_text(&copy->text, step->values);
        copy->step = (struct task_step){step->t_ns, step->dt_ns, copy->text.data};
    }
    return 1;
}

static int offer_step(const struct copy_source *source, int64_t after_ns, struct step_copy *copy,
                      struct error *err)
{
    return source ? capture_walk_task_steps(source->store, source->capture->id, after_ns,
                                            source->capture->duration_ns, keep_earliest, copy, err)
                  : 0;
}

static int copy_steps(const struct splice *from, struct intake *into, struct error *err)
{
    struct step_copy copy = {0};
    int rc = 0;

    while (rc == 0) {
        int64_t after_ns = copy.step.t_ns;

        copy.step.t_ns = INT64_MAX;
        if (offer_step(from->own, after_ns, &copy, err) < 0 ||
            offer_step(from->other, after_ns, &copy, err) < 0)
            rc = -1;
        else if (copy.step.t_ns == INT64_MAX)
            break;
        else if ((rc = intake_add_task_step(into, &copy.step, err)) == 0)
            rc = intake_settle(into, err);
    }
    buffer_free(&copy.text);
    return rc;
}

static int tasks_copy(const struct splice *from, struct intake *into, struct error *err)
{
    bool own_is_late = from->late == from->own->capture;
    const struct copy_source *late = own_is_late ? from->own : from->other;
    struct task_counters counters;
    struct arena arena = {0};
    int rc = capture_read_task_counters(late->store, late->capture->id, &arena, &counters, err);

    intake_set_task_counters(into, &counters);
    arena_free(&arena);
    /* The later copy's word on a task replaces the earlier's. */
    if (rc < 0 || copy_tasks(own_is_late ? from->other : from->own, into, err) < 0 ||
        copy_tasks(late, into, err) < 0)
        return -1;
    return copy_steps(from, into, err);
}

static int tasks_remove(struct store *store, int64_t capture, struct error *err)
{
    if (store_run(store, err,
                  "DELETE FROM task_step"
                  " WHERE id IN (SELECT id FROM task_step WHERE capture = ? LIMIT ?)",
                  "li", capture, STEPS_PER_TURN) < 0)
        return -1;
    if (sqlite3_changes(store_db(store)) == 0 &&
        store_run(store, err,
                  "DELETE FROM stored_task"
                  " WHERE id IN (SELECT id FROM stored_task WHERE " OF_CAPTURE " LIMIT ?2)",
                  "li", capture, TASKS_PER_TURN) < 0)
        return -1;
    return sqlite3_changes(store_db(store)) > 0;
}

const struct capture_part tasks_part = {
    .write = tasks_write, .prune = tasks_prune, .copy = tasks_copy, .remove = tasks_remove};
