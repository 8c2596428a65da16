/*
 * A private copy of the ticks that retention is about to drop. Holding a snapshot for a slow reader
 * would grow the log without bound, and holding retention back would grow the file; this costs the
 * recorder nothing, and no more for a month's capture than for an hour's.
 */
#include <string.h>
#include <unistd.h>

#include "capture/storage/internal.h"
#include "common/io/io.h"
#include "common/number/number.h"

#define HEAD_START_NS (3600 * NS_PER_S)

enum {
    MOST_BYTES = 128 << 20,
    MEMORY_BYTES = 1 << 20, /* more go to a scratch file */
};

/* Its ticks' times and lengths, then a column for each series, are at offsets[0], [1] and so on. */
struct reserved_span {
    int64_t to_ns;
    size_t count;
    size_t *offsets; /* one more than the parts, to give the last one's size */
};

struct reserve {
    const struct capture *capture;
    struct reserved_span *spans;
    size_t count;
    int fd;               /* or -1 */
    size_t written;       /* bytes in the file */
    struct buffer recent; /* those that follow */
};

static void add_column(struct buffer *out, const struct column *column)
{
    buffer_add(out, column->integer, column->count * sizeof *column->integer);
    if (column->plain)
        return;
    buffer_add(out, column->coverage, column->count * sizeof *column->coverage);
    buffer_add(out, column->type, column->count * sizeof *column->type);
}

static int add_span(struct reserve *reserve, struct store *store, const struct span *span,
                    struct error *err)
{
    const struct capture *capture = reserve->capture;
    size_t *offsets = xcalloc(capture->series_count + 2, sizeof *offsets);
    struct buffer *out = &reserve->recent;
    struct column column;

    *ARRAY_PUSH(reserve->spans, reserve->count) = (struct reserved_span){
        .to_ns = span->t_ns[span->count - 1], .count = span->count, .offsets = offsets};
    *offsets++ = reserve->written + out->length;
    buffer_add(out, span->t_ns, span->count * sizeof *span->t_ns);
    buffer_add(out, span->dt_ns, span->count * sizeof *span->dt_ns);
    *offsets++ = reserve->written + out->length;
    for (size_t i = 0; i < capture->series_count; i++) {
        if (capture_read_column(store, span, capture->series[i].slot, &column, err) < 0)
            return -1;
        add_column(out, &column);
        *offsets++ = reserve->written + out->length;
    }
    return 0;
}

/* Without scratch space the reserve is only shorter, which may well be enough. */
static bool make_room(struct reserve *reserve)
{
    struct buffer *recent = &reserve->recent;
    struct error ignored;

    if (recent->length < MEMORY_BYTES)
        return true;
    if (scratch_append(&reserve->fd, recent, &ignored) < 0)
        return false;
    reserve->written += recent->length;
    buffer_truncate(recent, 0);
    return reserve->written < MOST_BYTES;
}

struct reserve *reserve_take(struct store *store, const struct capture *capture, struct error *err)
{
    struct reserve *reserve = xmalloc(sizeof *reserve);
    bool at_risk = capture->state == CAPTURE_RECORDING && capture->info.keep_ns > 0;
    int64_t until_ns = capture->duration_ns + HEAD_START_NS - capture->info.keep_ns;
    int64_t after_ns = -1;
    struct span span;
    int rc = 0;

    *reserve = (struct reserve){.capture = capture, .fd = -1};
    while (at_risk && after_ns < until_ns && make_room(reserve) &&
           (rc = capture_next_span(store, capture->id, after_ns, &span, err)) > 0 &&
           (rc = add_span(reserve, store, &span, err)) == 0)
        after_ns = span.t_ns[span.count - 1];
    if (rc >= 0)
        return reserve;
    reserve_free(reserve);
    return NULL;
}

void reserve_free(struct reserve *reserve)
{
    if (!reserve)
        return;
    for (size_t i = 0; i < reserve->count; i++)
        free(reserve->spans[i].offsets);
    if (reserve->fd >= 0)
        close(reserve->fd);
    buffer_free(&reserve->recent);
    free(reserve->spans);
    free(reserve);
}

/* Reads size bytes, and moves *offset past them. */
static bool take(const struct reserve *reserve, size_t *offset, void *into, size_t size)
{
    size_t at = *offset;

    *offset += size;
    if (at < reserve->written)
        return pread(reserve->fd, into, size, (off_t)at) == (ssize_t)size;
    memcpy(into, reserve->recent.data + (at - reserve->written), size);
    return true;
}

static bool take_column(const struct reserve *reserve, const struct reserved_span *span,
                        size_t index, struct column *column)
{
    size_t at = span->offsets[index + 1], count = span->count;

    column->count = count;
    if (!take(reserve, &at, column->integer, count * sizeof *column->integer))
        return false;
    column->plain = at == span->offsets[index + 2];
    return column->plain ||
           (take(reserve, &at, column->coverage, count * sizeof *column->coverage) &&
            take(reserve, &at, column->type, count * sizeof *column->type));
}

int reserve_read_span(const struct reserve *reserve, struct cursor *cursor, struct error *err)
{
    if (reserve->count == 0 || reserve->spans[reserve->count - 1].to_ns <= cursor->t_ns)
        return 0;
    const struct reserved_span *span = reserve->spans;

    while (span->to_ns <= cursor->t_ns)
        span++;
    size_t at = span->offsets[0], first = (size_t)(cursor->series - reserve->capture->series);
    bool is_read = take(reserve, &at, cursor->span.t_ns, span->count * sizeof(int64_t)) &&
                   take(reserve, &at, cursor->span.dt_ns, span->count * sizeof(int64_t));

    cursor->span.count = span->count;
    for (size_t i = 0; is_read && i < cursor->count; i++)
        is_read = take_column(reserve, span, first + i, &cursor->columns[i]);
    return is_read ? 1 : error_errno(err, "cannot read a temporary file in %s", scratch_folder());
}
