/* Walks a capture tick by tick, holding no snapshot between calls. */
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/schema.h"

struct cursor *cursor_new(struct store *store, const struct capture *capture,
                          const struct series *series, size_t count, int64_t after_ns,
                          int64_t until_ns)
{
    struct cursor *cursor = xcalloc(1, sizeof(*cursor));

    cursor->store = store;
    cursor->capture = capture;
    cursor->series = series;
    cursor->count = count;
    cursor->t_ns = after_ns;
    cursor->until_ns = until_ns;
    cursor->samples = xcalloc(count, sizeof(*cursor->samples));
    cursor->columns = xcalloc(count, sizeof(*cursor->columns));
    return cursor;
}

struct cursor *cursor_over(struct store *store, const struct capture *capture, int64_t after_ns)
{
    return cursor_new(store, capture, capture->series, capture->series_count, after_ns,
                      capture->duration_ns);
}

void cursor_free(struct cursor *cursor)
{
    if (!cursor)
        return;
    free(cursor->samples);
    free(cursor->columns);
    free(cursor);
}

static int check_still_there(const struct cursor *cursor, struct error *err)
{
    struct capture *now = capture_load_header(cursor->store, cursor->capture->id, err);
    if (!now)
        return -1;
    bool overtaken = now->info.kept_from_ns > cursor->t_ns &&
                     now->info.kept_from_ns > cursor->capture->info.kept_from_ns;
    bool replaced = !text_equal(now->info.uid, cursor->capture->info.uid) ||
                    now->duration_ns < cursor->capture->duration_ns;
    capture_free(now);
    if (replaced)
        return error_set(err, ERROR_BUSY, "a restore replaced '%s' while it was being read",
                         cursor->capture->info.name);
    if (overtaken)
        return error_set(
            err, ERROR_BUSY,
            "the recorder dropped old samples of '%s' before they were read; try again",
            cursor->capture->info.name);
    return 0;
}

static int read_span(struct cursor *cursor, struct error *err)
{
    int rc = cursor->reserve ? reserve_read_span(cursor->reserve, cursor, err) : 0;

    if (rc != 0)
        return rc;
    if (check_still_there(cursor, err) < 0)
        return -1;
    rc = capture_next_span(cursor->store, cursor->capture->id, cursor->t_ns, &cursor->span, err);
    for (size_t i = 0; rc > 0 && i < cursor->count; i++)
        if (capture_read_column(cursor->store, &cursor->span, cursor->series[i].slot,
                                &cursor->columns[i], err) < 0)
            return -1;
    return rc;
}

int cursor_next(struct cursor *cursor, struct error *err)
{
    if (cursor->t_ns >= cursor->until_ns)
        return 0;
    cursor->at = span_first_after(&cursor->span, cursor->at, cursor->t_ns);
    if (cursor->at == cursor->span.count) {
        if (store_begin_read(cursor->store, err) < 0)
            return -1;
        int rc = read_span(cursor, err);
        store_end_read(cursor->store);
        if (rc <= 0) {
            cursor->at = cursor->span.count = 0;
            return rc;
        }
        cursor->at = span_first_after(&cursor->span, 0, cursor->t_ns);
    }
    int64_t t_ns = cursor->span.t_ns[cursor->at];
    if (t_ns > cursor->until_ns)
        return 0;
    cursor->t_ns = t_ns;
    cursor->dt_ns = cursor->span.dt_ns[cursor->at];
    for (size_t i = 0; i < cursor->count; i++)
        cursor->samples[i] = column_sample(&cursor->columns[i], cursor->at);
    return 1;
}
