/* A file's rows on their way to a capture. */
#include <inttypes.h>
#include <string.h>

#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "importer/staging/internal.h"
#include "schema/schema.h"

enum {
    RUN_ROWS = 64 * 1024,     /* two buffers of 3.5 MB; larger ones sort more slowly */
    ODD_FIRST_INTERVAL = 100, /* times the second one */
};

#define NO_TIME INT64_MAX

#define OWN_CAPTURE "import it as a capture of its own, or round the times to one interval"

/* Where a slot's sample of the tick comes from. */
struct slot_origin {
    int64_t line; /* 0 if it has no row */
    bool has_dt;
};

/* The tick being gathered from the sorted rows. */
struct tick {
    int64_t t_ns, dt_ns;
    size_t dt_slot; /* of a row that gave dt_ns */
    struct sample *samples;
    struct slot_origin *sources;
    size_t rows;
};

struct filling {
    struct staging *staging;
    struct capture_writer *writer;
    struct staged_row next; /* the first row that is in no tick yet, if `more` */
    bool more;
    struct tick tick;
    struct cadence *cadences;       /* by slot */
    int64_t origin_ns, previous_ns; /* in the rows' own times */
    int64_t rows, absent;
    int64_t absent_line; /* of the first tick that lacks a series, and which one it lacks */
    size_t absent_slot;
};

void staging_init(struct staging *staging, struct import_job *job)
{
    *staging = (struct staging){.job = job,
                                .sorter = sorter_new(store_path(job->store), RUN_ROWS),
                                .first_ns = NO_TIME,
                                .second_ns = NO_TIME};
}

void staging_free(struct staging *staging)
{
    series_table_free(&staging->series);
    sorter_free(staging->sorter);
}

int staging_add(struct staging *staging, const struct staged_row *row, struct error *err)
{
    if (row->t_ns < staging->first_ns) {
        staging->second_ns = staging->first_ns;
        staging->first_ns = row->t_ns;
    } else if (row->t_ns > staging->first_ns && row->t_ns < staging->second_ns) {
        staging->second_ns = row->t_ns;
    }
    if (row->t_ns > staging->last_ns)
        staging->last_ns = row->t_ns;
    staging->rows++;
    return sorter_add(staging->sorter, row, err);
}

static int place_row(struct filling *filling, const struct staged_row *row, struct error *err)
{
    struct staging *staging = filling->staging;
    struct tick *tick = &filling->tick;

    if (tick->sources[row->slot].line)
        return job_error(staging->job, row->line, err,
                         "%s already has a sample at this time, on line %" PRId64
                         "; remove one, or tell them apart by cpu, device or a finer time",
                         series_table_describe(&staging->series, row->slot),
                         tick->sources[row->slot].line);
    if (row->dt_ns != ROW_NO_DT) {
        if (tick->dt_ns != ROW_NO_DT && tick->dt_ns != row->dt_ns)
            return job_error(staging->job, row->line, err,
                             "the dt of %s differs from that of %s at the same time, on line "
                             "%" PRId64 "; import series with different intervals as separate "
                             "captures",
                             series_table_describe(&staging->series, row->slot),
                             series_table_describe(&staging->series, tick->dt_slot),
                             tick->sources[tick->dt_slot].line);
        tick->dt_ns = row->dt_ns;
        tick->dt_slot = row->slot;
    }
    tick->samples[row->slot] = row->sample;
    tick->sources[row->slot] = (struct slot_origin){row->line, row->dt_ns != ROW_NO_DT};
    tick->rows++;
    return 0;
}

static int count_absent(struct filling *filling, int64_t line, struct error *err)
{
    const struct staging *staging = filling->staging;

    filling->absent += (int64_t)(staging->series.count - filling->tick.rows);
    if (filling->absent > 0 && !filling->absent_line) {
        filling->absent_line = line;
        while (filling->tick.sources[filling->absent_slot].line)
            filling->absent_slot++;
    }
    if (filling->absent <= STAGING_MAX_ABSENT + STAGING_MAX_ABSENT_PER_ROW * staging->rows)
        return 0;
    error_format(err, ERROR_LIMIT,
                 "its %zu series share almost no times; round the times to one interval",
                 staging->series.count);
    return job_locate(staging->job, 0, err);
}

static int gather_tick(struct filling *filling, struct error *err)
{
    struct tick *tick = &filling->tick;
    size_t count = filling->staging->series.count;
    int64_t line = filling->next.line;

    memset(tick->samples, 0, count * sizeof(*tick->samples));
    memset(tick->sources, 0, count * sizeof(*tick->sources));
    tick->t_ns = filling->next.t_ns;
    tick->dt_ns = ROW_NO_DT;
    tick->rows = 0;
    while (filling->more && filling->next.t_ns == tick->t_ns) {
        if (place_row(filling, &filling->next, err) < 0)
            return -1;
        int rc = sorter_next(filling->staging->sorter, &filling->next, err);
        if (rc < 0)
            return -1;
        filling->more = rc > 0;
    }
    filling->rows += (int64_t)tick->rows;
    return count_absent(filling, line, err);
}

static bool has_count(const struct filling *filling)
{
    const struct series_table *series = &filling->staging->series;

    for (size_t slot = 0; slot < series->count; slot++)
        if (series->items[slot].kind == SERIES_DELTA &&
            value_as_double(filling->tick.samples[slot].value) != 0)
            return true;
    return false;
}

/* Settles where the first tick's interval begins, which no earlier tick tells. */
static int find_origin(struct filling *filling, struct error *err)
{
    struct staging *staging = filling->staging;
    struct tick *tick = &filling->tick;
    int64_t second = staging->second_ns == NO_TIME ? 0 : staging->second_ns - staging->first_ns;
    bool told = tick->dt_ns != ROW_NO_DT;

    if (staging->unix_times) {
        int64_t length = told ? tick->dt_ns : second;
        filling->origin_ns = filling->previous_ns = tick->t_ns > length ? tick->t_ns - length : 0;
        staging->started_ns = filling->origin_ns;
    } else if (!told && tick->t_ns == 0 && has_count(filling)) {
        /* Counting took some time; to allow it none would raise every rate. */
        tick->dt_ns = second;
    } else if (!told && second > 0 && tick->t_ns / ODD_FIRST_INTERVAL > second) {
        tick->dt_ns = second;
        return job_warn(staging->job, 0, err,
                        "the first time is long after 0, so the first interval is taken to be "
                        "as long as the second; a dt column can say otherwise");
    }
    return 0;
}

static int open_writer(struct filling *filling, const char *source, int64_t ended_ns,
                       struct error *err)
{
    const struct staging *staging = filling->staging;
    struct capture_info info = {.name = staging->job->name,
                                .source = source,
                                .labels = staging->job->labels,
                                .command = staging->command,
                                .scope = staging->scope,
                                .started_ns = staging->started_ns};

    if (staging->last_ns - filling->origin_ns > CAPTURE_MAX_TIME_NS)
        return job_error(staging->job, 0, err, "its times span more than 73 years");
    if (!staging->unix_times && !info.started_ns && ended_ns > staging->last_ns)
        info.started_ns = (ended_ns - staging->last_ns) / NS_PER_MS * NS_PER_MS;
    filling->writer = capture_writer_open(staging->job->store, &info, WRITER_BULK, err);
    if (!filling->writer)
        return -1;
    for (size_t i = 0; i < staging->series.count; i++)
        if (capture_writer_add_series(filling->writer, &staging->series.items[i], err) < 0)
            return job_locate(staging->job, 0, err);
    return 0;
}

/* Overlapping ticks would count time twice. A row that follows its series' last is taken at its
 * word. */
static int check_overlap(struct filling *filling, size_t slot, struct error *err)
{
    const struct tick *tick = &filling->tick;
    int64_t room_ns = tick->t_ns - filling->previous_ns;

    if (tick->dt_ns - room_ns <= room_ns / 2 ||
        filling->cadences[slot].last_ns == filling->previous_ns - filling->origin_ns)
        return 0;
    return job_error(filling->staging->job, tick->sources[slot].line, err,
                     "the dt of %s reaches back past a time at which only other series have "
                     "rows; " OWN_CAPTURE,
                     series_table_describe(&filling->staging->series, slot));
}

static int follow_cadences(struct filling *filling, struct error *err)
{
    const struct tick *tick = &filling->tick;
    int64_t t_ns = tick->t_ns - filling->origin_ns;

    for (size_t slot = 0; slot < filling->staging->series.count; slot++) {
        const struct slot_origin *source = &tick->sources[slot];
        struct cadence *cadence = &filling->cadences[slot];

        if (source->has_dt && check_overlap(filling, slot, err) < 0)
            return -1;
        /* A row with a dt says itself what it covers, so its step passes over nothing. */
        if (source->line)
            cadence_add(cadence, t_ns,
                        source->has_dt ? t_ns - cadence->last_ns
                                       : tick->t_ns - filling->previous_ns,
                        source->line);
    }
    return 0;
}

/* A reading is true whenever it was taken, so only counts must keep to the ticks. */
static int check_cadences(struct filling *filling, struct error *err)
{
    struct staging *staging = filling->staging;
    char step[TIMESTAMP_TEXT_MAX], tick[TIMESTAMP_TEXT_MAX];

    for (size_t slot = 0; !staging->one_clock && slot < staging->series.count; slot++) {
        const struct cut_step *cut =
            cadence_verdict(&filling->cadences[slot], staging->last_ns - filling->origin_ns);

        if (!cut || staging->series.items[slot].kind == SERIES_GAUGE)
            continue;
        duration_format(step, cut->step_ns);
        duration_format(tick, cut->tick_ns);
        return job_error(staging->job, cut->line, err,
                         "%s has a row every %s, but other series have times in between, so this "
                         "count would be taken for that of %s; " OWN_CAPTURE ". If rows are only "
                         "missing, add a dt column; if it is a reading, give it the kind gauge",
                         series_table_describe(&staging->series, slot), step, tick);
    }
    return 0;
}

/* Writes the tick that is gathered, and all the rest. */
static int write_ticks(struct filling *filling, struct error *err)
{
    struct staging *staging = filling->staging;
    const struct tick *tick = &filling->tick;

    for (int64_t count = 0;; count++) {
        int64_t dt_ns = tick->dt_ns != ROW_NO_DT ? tick->dt_ns : tick->t_ns - filling->previous_ns;
        if (follow_cadences(filling, err) < 0 ||
            capture_writer_append(filling->writer, tick->t_ns - filling->origin_ns, dt_ns,
                                  tick->samples, staging->series.count, err) < 0)
            return -1;
        filling->previous_ns = tick->t_ns;
        if (count % 64 == 0)
            reporter_progress(staging->job->reporter, "storing", filling->rows, staging->rows);
        if (!filling->more)
            return 0;
        if (gather_tick(filling, err) < 0)
            return -1;
    }
}

static int fill(struct filling *filling, const char *source, int64_t ended_ns, struct error *err)
{
    struct staging *staging = filling->staging;

    if (known_counters_apply(staging->job, &staging->series, err) < 0 ||
        sorter_finish(staging->sorter, err) < 0 ||
        sorter_next(staging->sorter, &filling->next, err) < 0 || gather_tick(filling, err) < 0 ||
        find_origin(filling, err) < 0 || open_writer(filling, source, ended_ns, err) < 0 ||
        write_ticks(filling, err) < 0 || check_cadences(filling, err) < 0)
        return -1;
    if (filling->absent > 0 &&
        job_warn(staging->job, filling->absent_line, err,
                 "%s has no row at this time; such samples (%" PRId64 " in all) are stored as "
                 "not measured, and a series' next value covers only its own tick",
                 series_table_describe(&staging->series, filling->absent_slot),
                 filling->absent) < 0)
        return -1;
    staging->id = capture_writer_id(filling->writer);
    if (staging->copier)
        return copier_adopt(staging->copier, filling->writer, err);
    if (capture_writer_finish(filling->writer, CAPTURE_COMPLETE, NULL, err) < 0)
        return -1;
    return job_report(staging->job, staging->id, "imported", err);
}

int staging_store(struct staging *staging, const char *source, int64_t ended_ns, struct error *err)
{
    if (staging->rows == 0)
        return job_error(staging->job, 0, err, "it holds no samples");

    struct filling filling = {
        .staging = staging,
        .more = true,
        .tick = {.samples = xcalloc(staging->series.count, sizeof(struct sample)),
                 .sources = xcalloc(staging->series.count, sizeof(struct slot_origin))},
        .cadences = xcalloc(staging->series.count, sizeof(struct cadence))};
    int rc = fill(&filling, source, ended_ns, err);
    capture_writer_close(filling.writer);
    free(filling.tick.samples);
    free(filling.tick.sources);
    free(filling.cadences);
    return rc;
}
