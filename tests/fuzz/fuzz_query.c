/* The input is a query's parameters, a `name=value` on each line. */
#include <string.h>

#include "capture/query/query.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "schema/schema.h"

#define TICKS 600
#define CPUS 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void fill(struct capture_writer *writer, struct error *err)
{
    const struct series heat = {.counter = "heat", .device = "zone\"0", .kind = SERIES_GAUGE};
    struct sample samples[2 * CPUS + 1];

    for (int i = 0; i < 2 * CPUS; i++) {
        struct series series = {.counter = i < CPUS ? "cycles" : "instructions", .cpu = i % CPUS};

        require(capture_writer_add_series(writer, &series, err) >= 0);
    }
    require(capture_writer_add_series(writer, &heat, err) >= 0);
    for (int64_t tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < 2 * CPUS; i++)
            samples[i] = tick == 300 + i ? sample_null() : sample_integer(INT64_MAX >> tick % 64);
        samples[2 * CPUS] = sample_real((double)tick / 7);
        require(capture_writer_append(writer, tick * 100000000 + tick % 3, 100000000, samples,
                                      COUNT_OF(samples), err) == 0);
    }
}

static struct store *make_store(void)
{
    const struct capture_info info = {.name = "run", .started_ns = INT64_C(1735732800000000000)};
    struct error err;
    struct store *store = store_open_memory(&err);
    struct capture_writer *writer =
        store ? capture_writer_open(store, &info, WRITER_BULK, &err) : NULL;

    require(writer);
    fill(writer, &err);
    require(capture_writer_finish(writer, CAPTURE_COMPLETE, NULL, &err) == 0);
    capture_writer_close(writer);
    return store;
}

/* An answer that fits in one piece must be valid JSON; longer ones only slow the search. */
static void check_answer(struct stream *stream)
{
    struct buffer text = {0};
    struct error err;
    int more = stream->next(stream, &text, &err);

    require(more >= 0);
    if (!more && strcmp(stream->content_type, "application/json") == 0) {
        json_t *body = json_loadb(text.data, text.length, 0, NULL);

        require(body);
        json_decref(body);
    }
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct store *store;
    char *text = xstrndup((const char *)data, size);
    struct params params = {0};
    struct error err;

    if (!store)
        store = make_store();
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "=");

        params_add(&params, name, line ? line : "");
    }

    struct stream *stream = query_open(store, &params, &err);

    if (stream)
        check_answer(stream);
    else
        require(err.kind != ERROR_FAILED); /* no request may be a server's error */
    stream_close(stream);
    params_free(&params);
    free(text);
    return 0;
}
