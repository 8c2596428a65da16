/* Puts tasks in rows, and adds up each row. */
#include <math.h>
#include <string.h>

#include "capture/tasks/internal.h"
#include "common/text/text.h"

/* A text that many tasks share. */
struct name {
    const char *text;
    struct ranking_row *row; /* when rows are by name */
};

/* What is needed of a task, of which there may be millions. */
struct member {
    uint32_t number, leader, origin;
    int pid, tid;
    bool is_placed; /* row is settled; it is NULL if the filter leaves the task out */
    struct name *comm;
    struct ranking_row *row;
    struct ranking_row *process_row; /* in an origin: the latest row that its process was put in */
};

/* The work on one leg. */
struct pass {
    struct ranking *ranking;
    struct ranking_leg *leg;
    struct value *read, *values; /* by the source's slots, and by the ranking's */
    bool is_tracing;
};

static int add_member(void *context, const struct task *task, struct error *err)
{
    const struct pass *pass = context;
    struct ranking *ranking = pass->ranking;
    struct ranking_source *source = pass->leg->source;
    void **name = map_slot(&ranking->names, task->comm, strlen(task->comm));

    (void)err;
    if (!*name) {
        struct name *added = *name = arena_alloc(&ranking->arena, sizeof *added);

        added->text = arena_strdup(&ranking->arena, task->comm);
    }
    *ARRAY_PUSH(source->members, source->member_count) =
        (struct member){.number = (uint32_t)task->number,
                        .leader = (uint32_t)task->leader,
                        .origin = (uint32_t)task->origin,
                        .pid = task->pid,
                        .tid = task->tid,
                        .comm = *name};
    return 0;
}

static int by_number(const void *number, const void *member)
{
    int64_t wanted = *(const int64_t *)number, found = ((const struct member *)member)->number;

    return (wanted > found) - (wanted < found);
}

static struct member *find_member(const struct ranking_source *source, int64_t number)
{
    if (source->member_count == 0)
        return NULL;

    /* Numbers have gaps only where retention has been, which is at the start. */
    int64_t from_end = source->members[source->member_count - 1].number - number;

    if (from_end >= 0 && from_end < (int64_t)source->member_count) {
        struct member *guess = &source->members[source->member_count - 1 - (size_t)from_end];

        if (guess->number == number)
            return guess;
    }
    return bsearch(&number, source->members, source->member_count, sizeof *source->members,
                   by_number);
}

static void row_init(struct ranking *ranking, struct ranking_row *row)
{
    size_t count = ranking->columns->stored.count;

    row->task = -1;
    row->totals = arena_alloc(&ranking->arena, count * sizeof *row->totals);
    row->partial = arena_alloc(&ranking->arena, count * sizeof *row->partial);
    for (size_t slot = 0; slot < count; slot++)
        row->totals[slot] = NAN;
}

static struct ranking_row *add_row(struct ranking *ranking)
{
    struct ranking_row *row = arena_alloc(&ranking->arena, sizeof *row);

    row_init(ranking, row);
    *ARRAY_PUSH(ranking->rows, ranking->row_count) = row;
    return row;
}

/* The task that keeps a process's row. Retention may have dropped its origin. */
static struct member *keeper_of(const struct ranking_source *source, struct member *member,
                                struct member *leader)
{
    struct member *origin = find_member(source, member->origin);

    return origin ? origin : leader;
}

/* Where an earlier capture of the timeline put a process or thread. */
struct lasting {
    const struct ranking_source *source;
    struct ranking_row *row;
};

/*
 * One that has the same number and name in two captures outlived a restart of the recorder: its row
 * is then put in *row. Gives the place for the row that it ends up in.
 */
static struct lasting *recall(struct ranking *ranking, const struct ranking_source *source,
                              bool is_thread, const struct member *member, struct ranking_row **row)
{
    int64_t key[] = {is_thread, is_thread ? member->tid : member->pid, (intptr_t)member->comm};
    void **slot = map_slot(&ranking->lasting, key, sizeof key);
    struct lasting *lasting = *slot ? *slot : arena_alloc(&ranking->arena, sizeof *lasting);

    if (!*row && lasting->source != source)
        *row = lasting->row;
    lasting->source = source;
    return *slot = lasting;
}

static int place(struct ranking *ranking, const struct ranking_source *source,
                 struct member *member)
{
    struct member *leader = find_member(source, member->leader);

    if (!leader)
        return -1;
    member->is_placed = true;
    if (!task_filter_keeps(&ranking->filter, member->pid, member->tid, member->comm->text,
                           leader->comm->text))
        return 0;

    struct member *keeper = keeper_of(source, member, leader);
    struct ranking_row **row = ranking->by == BY_NAME      ? &leader->comm->row
                               : ranking->by == BY_PROCESS ? &keeper->process_row
                                                           : &member->row;
    bool is_process = member->pid > 0, joins = ranking->source_count > 1;
    struct lasting *process =
        joins ? recall(ranking, source, false, leader, &keeper->process_row) : NULL;
    struct lasting *thread =
        joins && ranking->by == BY_THREAD ? recall(ranking, source, true, member, row) : NULL;

    ranking->all.processes += is_process && !keeper->process_row;

    struct ranking_row *home = *row;
    bool has_process = home && keeper->process_row == home;

    if (!home)
        home = add_row(ranking);
    if (ranking->by == BY_THREAD)
        home->processes = is_process;
    else
        home->processes += is_process && !has_process;
    keeper->process_row = *row = member->row = home;
    if (process)
        process->row = home;
    if (thread)
        thread->row = home;

    int64_t naming =
        task_id(source->capture->id, ranking->by == BY_THREAD ? member->number : leader->number);

    if (naming > home->task) {
        home->task = naming;
        home->process = leader->comm->text;
    }
    if (member->pid < 0 && text_equal(member->comm->text, TASK_UNATTRIBUTED))
        ranking->unattributed = home;
    return 0;
}

static void add_value(double *total, enum series_kind kind, double value)
{
    *total = kind == SERIES_GAUGE || isnan(*total) ? fmax(*total, value) : *total + value;
}

/* A gauge's 0 says that it was not read in that step. */
static void add_totals(const struct ranking *ranking, struct ranking_row *row,
                       const struct member *member, const struct value *values)
{
    const struct task_counters *counters = &ranking->columns->stored;
    bool is_main = member->number == member->leader;

    for (size_t slot = 0; slot < counters->count; slot++) {
        if (counters->items[slot].of_process && !is_main && ranking->by == BY_THREAD)
            continue;
        if (values[slot].type == VALUE_NULL)
            row->partial[slot] |= member->pid > 0;
        else if (counters->items[slot].kind != SERIES_GAUGE || value_as_double(values[slot]) != 0)
            add_value(&row->totals[slot], counters->items[slot].kind,
                      value_as_double(values[slot]));
    }
}

static void add_to_trend(const struct ranking *ranking, struct ranking_row *row, size_t bucket,
                         const struct value *values)
{
    size_t slot = ranking->columns->shown[0];

    if (row->trend && values[slot].type != VALUE_NULL)
        add_value(&row->trend[bucket], ranking->columns->stored.items[slot].kind,
                  value_as_double(values[slot]));
}

static void note_step(const struct pass *pass, const struct task_step *step, size_t bucket)
{
    struct tick_extent *counted = &pass->leg->counted;

    if (counted->to_ns == 0)
        counted->from_ns = step->t_ns - step->dt_ns;
    counted->to_ns = step->t_ns;
    pass->ranking->stepped_ns += step->dt_ns;
    pass->ranking->bucket_ns[bucket] += step->dt_ns;
}

static void match_values(const struct pass *pass)
{
    const size_t *slots = pass->leg->source->slots;

    for (size_t slot = 0; pass->values != pass->read && slot < pass->ranking->columns->stored.count;
         slot++)
        pass->values[slot] = slots[slot] == NO_SLOT ? value_null() : pass->read[slots[slot]];
}

static int add_step(void *context, const struct task_step *step, struct error *err)
{
    const struct pass *pass = context;
    struct ranking *ranking = pass->ranking;
    const struct ranking_source *source = pass->leg->source;
    size_t bucket = buckets_find(&ranking->buckets, step->t_ns + pass->leg->offset_ns);
    const char *at = step->values;
    int64_t number;
    int found;

    if (pass->leg->cut_ns && step->t_ns - step->dt_ns < pass->leg->cut_ns)
        return 0;
    if (!pass->is_tracing)
        note_step(pass, step, bucket);
    while ((found = task_values_next(&at, &number, pass->read, source->columns.stored.count)) > 0) {
        struct member *member = find_member(source, number);

        if (!member || (!member->is_placed && place(ranking, source, member) < 0))
            return task_step_damaged(step, err);
        match_values(pass);
        if (member->row && pass->is_tracing) {
            add_to_trend(ranking, member->row, bucket, pass->values);
            add_to_trend(ranking, &ranking->all, bucket, pass->values);
        } else if (member->row) {
            add_totals(ranking, member->row, member, pass->values);
            add_totals(ranking, &ranking->all, member, pass->values);
        }
    }
    return found < 0 ? task_step_damaged(step, err) : 0;
}

static int run_leg(struct ranking *ranking, struct ranking_leg *leg, bool is_tracing,
                   struct error *err)
{
    const struct ranking_source *source = leg->source;
    struct pass pass = {.ranking = ranking, .leg = leg, .is_tracing = is_tracing};

    pass.read = arena_alloc(&ranking->arena, source->columns.stored.count * sizeof *pass.read);
    pass.values =
        source == ranking->model
            ? pass.read
            : arena_alloc(&ranking->arena, ranking->columns->stored.count * sizeof *pass.values);
    if (source->member_count == 0 &&
        capture_walk_tasks(ranking->store, source->capture->id, 0, add_member, &pass, err) < 0)
        return -1;
    return capture_walk_task_steps(ranking->store, source->capture->id, leg->from_ns, leg->to_ns,
                                   add_step, &pass, err);
}

static int run_pass(struct ranking *ranking, bool is_tracing, struct error *err)
{
    for (size_t i = 0; i < ranking->leg_count; i++)
        if (run_leg(ranking, &ranking->legs[i], is_tracing, err) < 0)
            return -1;
    return 0;
}

/* The greatest first, then those without a value, and among equals the oldest. */
static int by_total(const void *left, const void *right, void *slot)
{
    const struct ranking_row *a = *(struct ranking_row *const *)left;
    const struct ranking_row *b = *(struct ranking_row *const *)right;
    double x = fmax(a->totals[*(size_t *)slot], -INFINITY);
    double y = fmax(b->totals[*(size_t *)slot], -INFINITY);

    return x != y ? (x < y) - (x > y) : (a->task > b->task) - (a->task < b->task);
}

int ranking_make(struct ranking *ranking, struct error *err)
{
    row_init(ranking, &ranking->all);
    ranking->bucket_ns =
        arena_alloc(&ranking->arena, ranking->buckets.count * sizeof *ranking->bucket_ns);
    if (run_pass(ranking, false, err) < 0)
        return -1;
    if (ranking->row_count)
        qsort_r(ranking->rows, ranking->row_count, sizeof(struct ranking_row *), by_total,
                ranking->columns->shown);
    return 0;
}

int ranking_trace(struct ranking *ranking, size_t begin, size_t end, struct error *err)
{
    size_t size = ranking->buckets.count * sizeof(double);

    ranking->all.trend = arena_alloc(&ranking->arena, size);
    for (size_t i = begin; i < end; i++)
        ranking->rows[i]->trend = arena_alloc(&ranking->arena, size);
    return run_pass(ranking, true, err);
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->rows);
    legs_free(ranking);
    map_free(&ranking->lasting);
    map_free(&ranking->names);
    arena_free(&ranking->arena);
}
