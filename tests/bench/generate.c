/* Writes the benchmarks' capture, with the same values in the form that each engine takes. */
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "capture/storage/storage.h"
#include "common/number/number.h"
#include "schema/schema.h"

enum {
    CPUS = 64,
    SERIES = 4 * CPUS,
    TICK_MS = 100,
    TICKS_A_MINUTE = 60000 / TICK_MS,
    TICKS_A_COMMIT = 5, /* as a recorder's */
    TICKS_A_FAST_COMMIT = 250,
};

#define START_MS INT64_C(1700000000000)

static const char *const counters[] = {"cycles", "misses", "faults", "switches"};
static const uint64_t bases[] = {200000000, 2000000, 20000, 50};

/* Uniform in [b/2, 3b/2), by SplitMix64, so that it can be asked for in any order. */
static int64_t value_at(int series, int64_t tick)
{
    uint64_t base = bases[series / CPUS];
    uint64_t x = (uint64_t)(tick * SERIES + series) * UINT64_C(0x9e3779b97f4a7c15);

    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int64_t)(base / 2 + (x ^ x >> 31) % base);
}

static void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "generate: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static FILE *create(const char *path)
{
    FILE *out = fopen(path, "w");

    require(out != NULL, "cannot create the file");
    return out;
}

static void write_csv(const char *path, int64_t ticks)
{
    FILE *out = create(path);

    fputs("time,counter,cpu,value\n", out);
    for (int64_t tick = 1; tick <= ticks; tick++)
        for (int i = 0; i < SERIES; i++)
            fprintf(out, "%" PRId64 ".%d,%s,%d,%" PRId64 "\n", tick / 10, (int)(tick % 10),
                    counters[i / CPUS], i % CPUS, value_at(i, tick));
    require(fclose(out) == 0, "cannot write the file");
}

static void write_json_lines(const char *path, int64_t ticks)
{
    FILE *out = create(path);

    for (int i = 0; i < SERIES; i++) {
        fprintf(out,
                "{\"metric\":{\"__name__\":\"%s\",\"cpu\":\"%d\"},\"values\":", counters[i / CPUS],
                i % CPUS);
        for (int64_t tick = 1; tick <= ticks; tick++)
            fprintf(out, "%c%" PRId64, tick == 1 ? '[' : ',', value_at(i, tick));
        fputs("],\"timestamps\":", out);
        for (int64_t tick = 1; tick <= ticks; tick++)
            fprintf(out, "%c%" PRId64, tick == 1 ? '[' : ',', START_MS + tick * TICK_MS);
        fputs("]}\n", out);
    }
    require(fclose(out) == 0, "cannot write the file");
}

/* Clustered by counter, which is the best case for a sum over one of them. */
static void write_plain_table(const char *path, int64_t ticks)
{
    static const char schema[] =
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN;"
        "CREATE TABLE samples(counter INTEGER, cpu INTEGER, t_ns INTEGER, value INTEGER,"
        " PRIMARY KEY (counter, cpu, t_ns)) WITHOUT ROWID";
    sqlite3 *db = NULL;
    sqlite3_stmt *insert = NULL;

    require(!sqlite3_open(path, &db) && !sqlite3_exec(db, schema, NULL, NULL, NULL) &&
                !sqlite3_prepare_v2(db, "INSERT INTO samples VALUES (?,?,?,?)", -1, &insert, NULL),
            "cannot create the table");
    for (int i = 0; i < SERIES; i++) {
        sqlite3_bind_int(insert, 1, i / CPUS);
        sqlite3_bind_int(insert, 2, i % CPUS);
        for (int64_t tick = 1; tick <= ticks; tick++) {
            sqlite3_bind_int64(insert, 3, tick * TICK_MS * NS_PER_MS);
            sqlite3_bind_int64(insert, 4, value_at(i, tick));
            require(sqlite3_step(insert) == SQLITE_DONE, "cannot insert a row");
            sqlite3_reset(insert);
        }
    }
    sqlite3_finalize(insert);
    require(!sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), "cannot commit");
    sqlite3_close(db);
}

/*
 * Appends the ticks in (from, to], and gives the CPU seconds that it took. The last CPU has no
 * values of the first `lacking` counters.
 */
static double replay(struct capture_writer *writer, int64_t from, int64_t to, int ticks_a_commit,
                     int lacking)
{
    const int64_t dt_ns = TICK_MS * NS_PER_MS;
    clock_t started = clock();
    struct sample samples[SERIES];
    struct error err;

    for (int64_t tick = from + 1; tick <= to; tick++) {
        for (int i = 0; i < SERIES; i++)
            samples[i] = sample_integer(value_at(i, tick));
        for (int i = 0; i < lacking; i++)
            samples[(i + 1) * CPUS - 1] = (struct sample){.value = value_null()};
        require(capture_writer_append(writer, tick * dt_ns, dt_ns, samples, SERIES, &err) == 0,
                err.message);
        if (tick % ticks_a_commit == 0 || tick == to)
            require(capture_writer_commit(writer, &err) == 0, err.message);
    }
    return (double)(clock() - started) / CLOCKS_PER_SEC;
}

struct recording {
    struct store *store;
    struct capture_writer *writer;
};

static struct recording recording_start(const char *path)
{
    struct capture_info info = {
        .name = "large", .started_ns = START_MS * NS_PER_MS, .interval_ns = TICK_MS * NS_PER_MS};
    struct error err;
    struct store *store = store_open(path, STORE_CREATE, &err);
    struct capture_writer *writer =
        store ? capture_writer_open(store, &info, WRITER_LIVE, &err) : NULL;

    require(writer != NULL, err.message);
    for (int i = 0; i < SERIES; i++) {
        struct series series = {.counter = counters[i / CPUS], .cpu = i % CPUS};

        require(capture_writer_add_series(writer, &series, &err) >= 0, err.message);
    }
    return (struct recording){store, writer};
}

static void recording_finish(struct recording recording)
{
    struct error err;

    require(capture_writer_finish(recording.writer, CAPTURE_COMPLETE, NULL, &err) == 0,
            err.message);
    capture_writer_close(recording.writer);
    store_close(recording.store);
}

static void record(const char *path, int64_t ticks, int lacking)
{
    struct recording recording = recording_start(path);

    replay(recording.writer, 0, ticks, TICKS_A_FAST_COMMIT, lacking);
    recording_finish(recording);
}

/*
 * Prints the cost of a first and a last minute, which commit as often as a recorder does. The first
 * is another database's, and they take turns, so that a change in the machine's speed falls on
 * both.
 */
static void write_growth(const char *path, int64_t ticks)
{
    const int64_t before = ticks - TICKS_A_MINUTE;
    struct buffer other = {0};
    struct recording old = recording_start(path);
    double first = 0, last = 0;

    replay(old.writer, 0, before, TICKS_A_FAST_COMMIT, 0);
    buffer_printf(&other, "%s.young", path);

    struct recording young = recording_start(other.data);

    for (int64_t at = 0; at < TICKS_A_MINUTE; at += TICKS_A_COMMIT) {
        first += replay(young.writer, at, at + TICKS_A_COMMIT, TICKS_A_COMMIT, 0);
        last += replay(old.writer, before + at, before + at + TICKS_A_COMMIT, TICKS_A_COMMIT, 0);
    }
    printf("%f %f\n", first, last);
    recording_finish(young);
    recording_finish(old);
    buffer_free(&other);
}

static void write_recording(const char *path, int64_t ticks)
{
    record(path, ticks, 0);
}

/* One CPU has no cycles and no misses. */
static void write_lacking(const char *path, int64_t ticks)
{
    record(path, ticks, 2);
}

/* As many short captures, like the runs of a benchmark that is repeated. */
static void write_captures(const char *path, int64_t count)
{
    struct capture_info info = {.name = "run", .started_ns = START_MS * NS_PER_MS};
    const int64_t dt_ns = TICK_MS * NS_PER_MS;
    struct error err;
    struct store *store = store_open(path, STORE_CREATE, &err);

    require(store != NULL, err.message);
    for (int64_t run = 0; run < count; run++) {
        struct capture_writer *writer = capture_writer_open(store, &info, WRITER_BULK, &err);
        struct sample samples[SERIES / CPUS];

        require(writer != NULL, err.message);
        for (int i = 0; i < SERIES / CPUS; i++) {
            struct series series = {.counter = counters[i], .cpu = SERIES_NO_CPU};

            samples[i] = sample_integer(value_at(i * CPUS, run));
            require(capture_writer_add_series(writer, &series, &err) >= 0, err.message);
        }
        require(capture_writer_append(writer, dt_ns, dt_ns, samples, SERIES / CPUS, &err) == 0 &&
                    capture_writer_finish(writer, CAPTURE_COMPLETE, NULL, &err) == 0,
                err.message);
        capture_writer_close(writer);
    }
    store_close(store);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(const char *path, int64_t ticks);
    } forms[] = {{"csv", write_csv},           {"jsonl", write_json_lines},
                 {"table", write_plain_table}, {"recording", write_recording},
                 {"lacking", write_lacking},   {"captures", write_captures},
                 {"growth", write_growth}};

    for (size_t i = 0; argc == 4 && i < sizeof forms / sizeof *forms; i++) {
        if (strcmp(argv[1], forms[i].name) == 0) {
            forms[i].write(argv[3], strtoll(argv[2], NULL, 10));
            return 0;
        }
    }
    fputs("usage: generate csv|jsonl|table|recording|lacking|growth TICKS FILE\n"
          "       generate captures COUNT FILE\n",
          stderr);
    return 2;
}
