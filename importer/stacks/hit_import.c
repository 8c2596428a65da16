/* A file's hits on their way to a capture. */
#include <string.h>
#include <sys/param.h>

#include "common/text/text.h"
#include "importer/stacks/internal.h"

/* A series counts the hits of each event, so that there is a chart on which to select a range. */
#define SHORTEST_TICK_NS (10 * NS_PER_MS)
#define MOST_TICKS 10000

int hit_import_event(struct hit_import *import, const struct sampled_event *event, int64_t line,
                     struct error *err)
{
    char *name = text_repair(event->name, strnlen(event->name, CAPTURE_MAX_NAME));
    size_t slot = 0;

    while (slot < import->event_count && !text_equal(import->events[slot].name, name))
        slot++;
    if (slot == import->event_count && slot < CAPTURE_MAX_SAMPLED && !import->writer) {
        import->events[import->event_count++] = *event;
        import->events[slot].name = arena_strdup(&import->arena, name);
        import->events[slot].is_imported = true;
    }
    free(name);
    if (slot == import->event_count)
        return job_error(import->job, line, err,
                         "a capture cannot have more than %d sampled events", CAPTURE_MAX_SAMPLED);
    if (import->events[slot].is_timeless != event->is_timeless ||
        !text_equal(import->events[slot].unit, event->unit))
        return job_error(import->job, line, err,
                         "only some hits of %s have a time or a period; import each recording by "
                         "itself",
                         import->events[slot].name);
    return (int)slot;
}

static int number_task(struct hit_import *import, int pid, int tid, const char *comm)
{
    char *key = xasprintf("%d %d %s", pid, tid, comm);
    int number = slot_map_find(&import->tasks, key, strlen(key));

    if (number < 0) {
        int leader = pid < 0 || pid == tid ? -1 : slot_map_find(&import->leaders, &pid, sizeof pid);

        number = (int)import->tasks.count;
        leader = leader < 0 ? number : leader;
        slot_map_add(&import->tasks, key, strlen(key), (size_t)number);
        if (pid >= 0 && pid == tid)
            slot_map_add(&import->leaders, &pid, sizeof pid, (size_t)number);
        capture_writer_put_task(import->writer, &(struct task){.number = number,
                                                               .leader = leader,
                                                               .origin = leader,
                                                               .pid = pid,
                                                               .tid = tid,
                                                               .ppid = -1,
                                                               .comm = comm,
                                                               .start_ns = -1,
                                                               .end_ns = -1,
                                                               .retired_ns = -1});
    }
    free(key);
    return number;
}

int64_t hit_import_task(struct hit_import *import, int pid, int tid, const char *comm)
{
    if (!import->writer) {
        if (pid >= 0 && pid == tid && !map_get(&import->programs, &pid, sizeof pid))
            *map_slot(&import->programs, &pid, sizeof pid) = arena_strdup(&import->arena, comm);
        return -1;
    }
    const char *program = pid == tid ? NULL : map_get(&import->programs, &pid, sizeof pid);

    /* A thread may be hit before its main thread, which names its process. */
    if (program && slot_map_find(&import->leaders, &pid, sizeof pid) < 0)
        number_task(import, pid, pid, program);
    return number_task(import, pid, tid, comm);
}

static int64_t since_start(const struct hit_import *import, int64_t t_ns)
{
    return MIN(MAX(t_ns, import->first_ns), import->last_ns) - import->first_ns;
}

int hit_import_add(struct hit_import *import, struct hit hit, int64_t line, struct error *err)
{
    if (hit.weight > HIT_MAX_WEIGHT || hit.t_ns > CAPTURE_MAX_TIME_NS)
        return job_error(import->job, line, err, "a weight is over 2^53, or a time over 73 years");
    if (!import->writer) {
        import->first_ns = MIN(import->first_ns, hit.t_ns);
        import->last_ns = MAX(import->last_ns, hit.t_ns);
        return 0;
    }
    hit.t_ns = since_start(import, hit.t_ns);
    import->counts[(size_t)(MAX(hit.t_ns - 1, 0) / import->tick_ns) * import->event_count +
                   hit.event]++;
    return capture_writer_add_hit(import->writer, &hit, err);
}

int hit_import_add_loss(struct hit_import *import, struct hit_loss loss, struct error *err)
{
    if (!import->writer)
        return 0;
    loss.t_ns = since_start(import, loss.t_ns);
    return capture_writer_add_hit_loss(import->writer, &loss, err);
}

static int open_writer(struct hit_import *import, struct error *err)
{
    int64_t duration_ns = import->last_ns - import->first_ns;
    int64_t ended_ns = import->input->written_ns;

    for (import->tick_ns = SHORTEST_TICK_NS; duration_ns / import->tick_ns > MOST_TICKS;)
        import->tick_ns *= 10;
    import->ticks = (size_t)(MAX(duration_ns - 1, 0) / import->tick_ns) + 1;
    import->counts = xcalloc(import->ticks * import->event_count, sizeof *import->counts);
    import->info.started_ns = MAX(ended_ns - duration_ns, 0) / NS_PER_MS * NS_PER_MS;
    import->writer = capture_writer_open(import->job->store, &import->info, WRITER_BULK, err);
    if (!import->writer)
        return -1;
    for (size_t i = 0; i < import->event_count; i++)
        if (capture_writer_add_sampled_event(import->writer, &import->events[i], err) < 0)
            return -1;
    return 0;
}

static int write_ticks(struct hit_import *import, struct error *err)
{
    struct sample samples[CAPTURE_MAX_SAMPLED];
    size_t timed[CAPTURE_MAX_SAMPLED], count = 0;

    for (size_t i = 0; i < import->event_count; i++) {
        struct series series = {
            .counter = "hits", .device = import->events[i].name, .cpu = SERIES_NO_CPU};

        if (import->events[i].is_timeless)
            continue;
        if (capture_writer_add_series(import->writer, &series, err) < 0)
            return -1;
        timed[count++] = i;
    }
    for (size_t tick = 0; tick < import->ticks; tick++) {
        int64_t from_ns = (int64_t)tick * import->tick_ns;
        int64_t to_ns = MIN(from_ns + import->tick_ns, import->last_ns - import->first_ns);

        for (size_t i = 0; i < count; i++)
            samples[i] = sample_integer(import->counts[tick * import->event_count + timed[i]]);
        if (capture_writer_append(import->writer, to_ns, to_ns - from_ns, samples, count, err) < 0)
            return -1;
    }
    return 0;
}

static int store(struct hit_import *import, hit_reader_fn *read, struct error *err)
{
    if (read(import, err) < 0)
        return -1;
    if (import->first_ns > import->last_ns)
        return job_error(import->job, 0, err, "it holds no hits");
    text_input_rewind(import->input);
    if (open_writer(import, err) < 0 || read(import, err) < 0 || write_ticks(import, err) < 0 ||
        capture_writer_finish(import->writer, CAPTURE_COMPLETE, NULL, err) < 0)
        return -1;
    return job_report(import->job, capture_writer_id(import->writer), "imported", err);
}

int hit_import_run(struct import_job *job, struct text_input *input, const char *source,
                   hit_reader_fn *read, struct error *err)
{
    struct hit_import import = {
        .job = job,
        .input = input,
        .info = {.name = job->name, .source = source, .labels = job->labels},
        .first_ns = INT64_MAX};
    int rc = store(&import, read, err);

    capture_writer_close(import.writer);
    free(import.counts);
    map_free(&import.tasks);
    map_free(&import.leaders);
    map_free(&import.programs);
    arena_free(&import.arena);
    return rc;
}
