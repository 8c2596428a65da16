/* What the fuzz targets of capture files share. */
#ifndef PMUDB_TESTS_FUZZ_CAPTURE_INPUT_H
#define PMUDB_TESTS_FUZZ_CAPTURE_INPUT_H

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/export/export.h"
#include "capture/storage/storage.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "importer/csv/csv.h"
#include "importer/import/internal.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

/* Imports the bytes and exports them in the format `as`. False if they are refused. */
static inline bool fuzz_import(struct store *store, const struct capture_format *format,
                               const void *data, size_t size, const char *as, struct buffer *text)
{
    struct import_job job = {
        .store = store, .path = "fuzz", .name = "fuzz", .captures = json_array()};
    struct params params = {0};
    struct text_input input;
    struct error err;
    int fd = memfd_create("fuzz", 0);

    if (file_write_all(fd, data, size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        abort();
    capture_sniff(fd);
    bool stored =
        text_input_open(&input, &job, fd, NULL, &err) == 0 && format->read(&job, &input, &err) == 0;
    text_input_close(&input);
    if (stored) {
        params_set(&params, "format", as);
        struct stream *stream = capture_export_open(store, &params, &err);
        int rc = stream ? 1 : err.kind == ERROR_LIMIT ? 0 : -1;
        params_free(&params);
        while (rc > 0)
            rc = stream->next(stream, text, &err);
        stream_close(stream);
        if (rc < 0)
            abort();
    }
    for (size_t i = 0; i < json_array_size(job.captures); i++)
        if (capture_remove(store, json_get_integer(json_array_get(job.captures, i), "id"), &err) <
            0)
            abort();
    json_decref(job.captures);
    return stored;
}

/* Whatever is read must export as CSV that reads back as the same. */
static inline void fuzz_capture(const struct capture_format *format, const uint8_t *data,
                                size_t size)
{
    static struct store *store;
    struct buffer first = {0};
    struct buffer second = {0};
    struct error err;

    if (!store && !(store = store_open_memory(&err)))
        abort();
    if (fuzz_import(store, format, data, size, "csv", &first) &&
        (!fuzz_import(store, &csv_format, first.data, first.length, "csv", &second) ||
         strcmp(buffer_text(&first), buffer_text(&second)) != 0))
        abort();
    buffer_free(&first);
    buffer_free(&second);
}

/* Whatever is read must export, as JSON that parses and as a profile. */
static inline void fuzz_profile(const struct capture_format *format, const uint8_t *data,
                                size_t size)
{
    static struct store *store;
    struct buffer text = {0};
    struct error err;

    if (!store && !(store = store_open_memory(&err)))
        abort();
    if (fuzz_import(store, format, data, size, "json", &text)) {
        json_t *export = json_loads(text.data, 0, NULL);

        if (json_array_size(json_object_get(export, "hits")) == 0 ||
            !fuzz_import(store, format, data, size, "pprof", &text))
            abort();
        json_decref(export);
    }
    buffer_free(&text);
}

#endif
