/* Tasks and their steps, queued until a commit. */
#include <string.h>

#include "capture/storage/internal.h"

void task_batch_set_counters(struct task_batch *batch, const struct task_counters *counters)
{
    batch->counters = (struct task_counters){
        arena_alloc(&batch->arena, (counters->count + 1) * sizeof *counters->items),
        counters->count};
    for (size_t i = 0; i < counters->count; i++) {
        struct task_counter *copy = &batch->counters.items[i];

        *copy = counters->items[i];
        copy->counter = arena_strdup(&batch->arena, copy->counter);
        copy->unit = arena_strdup(&batch->arena, copy->unit);
    }
}

void task_batch_put(struct task_batch *batch, const struct task *task)
{
    struct task *copy = ARRAY_PUSH(batch->tasks, batch->task_count);

    *copy = *task;
    copy->comm = arena_strdup(&batch->arena, task->comm);
    copy->command = arena_strdup(&batch->arena, task->command);
    batch->bytes += sizeof *task + (task->command ? strlen(task->command) : 0);
}

void task_batch_add_step(struct task_batch *batch, const struct task_step *step)
{
    *ARRAY_PUSH(batch->steps, batch->step_count) =
        (struct task_step){step->t_ns, step->dt_ns, arena_strdup(&batch->arena, step->values)};
    batch->bytes += sizeof *step + strlen(step->values);
}

void task_batch_free(struct task_batch *batch)
{
    arena_free(&batch->arena);
    free(batch->tasks);
    free(batch->steps);
    *batch = (struct task_batch){0};
}
