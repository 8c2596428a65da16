/*
 * Packs times, chapters and digests into bytes.
 *
 * An integer is a zigzag LEB128 varint, and a real is its eight bytes, least significant first.
 * These forms are part of the database format, so changing one takes a migration.
 *
 * span.times        for each tick, the change in dt_ns and the gap before its interval
 * chapter.spans     for each span: id, ticks, first time, last time, summed intervals
 * digest.summaries  for each span: flags, the fields that they call for, then sum, minimum,
 *                   maximum and last value
 */
#include <endian.h>
#include <math.h>
#include <string.h>

#include "capture/block/block.h"
#include "common/base/base.h"
#include "common/number/number.h"

/* Which fields a digest entry has. A fully measured run of integers needs the fewest. */
enum {
    DIGEST_WHOLE = 1 << 0,
    DIGEST_GAPS = 1 << 1,
    DIGEST_MISSED = 1 << 2,
    DIGEST_WEIGHTED = 1 << 3,
    DIGEST_REALS = 1 << 4,
    DIGEST_WIDE = 1 << 5,
    DIGEST_HEAD = 1 << 6,
    DIGEST_HEAD_PARTIAL = 1 << 7,
    DIGEST_ABSENT = 1 << 8,
};

static void put_integer(struct buffer *out, int64_t integer)
{
    uint8_t bytes[VARINT_MAX_BYTES];

    buffer_add(out, bytes, (size_t)(varint_put(bytes, integer) - bytes));
}

static inline int64_t get_integer(struct unpacker *in)
{
    int64_t integer;

    if (varint_get(&in->at, in->end, &integer))
        return integer;
    in->overrun = true;
    return 0;
}

static void put_real(struct buffer *out, double real)
{
    uint64_t bits;

    memcpy(&bits, &real, sizeof bits);
    bits = htole64(bits);
    buffer_add(out, &bits, sizeof bits);
}

static double get_real(struct unpacker *in)
{
    uint64_t bits;
    double real = NAN;

    if ((size_t)(in->end - in->at) >= sizeof bits) {
        memcpy(&bits, in->at, sizeof bits);
        in->at += sizeof bits;
        bits = le64toh(bits);
        memcpy(&real, &bits, sizeof real);
    }
    if (isfinite(real))
        return real;
    in->overrun = true;
    return 0;
}

struct unpacker unpacker_over(const void *bytes, size_t size)
{
    const uint8_t *start = bytes ? bytes : (const uint8_t *)"";

    return (struct unpacker){.at = start, .end = start + (bytes ? size : 0)};
}

static bool is_time(int64_t ns)
{
    return ns >= 0 && ns <= CAPTURE_MAX_TIME_NS;
}

/* Each tick is how its dt differs from the last, then its gap. A steady ending is left off. */
void pack_times(struct buffer *out, const struct span *span, size_t begin, size_t end)
{
    int64_t t_ns = 0, dt_ns = 0;
    size_t needed = out->length;

    for (size_t i = begin; i < end; i++) {
        int64_t change = span->dt_ns[i] - dt_ns, gap = span->t_ns[i] - span->dt_ns[i] - t_ns;

        put_integer(out, change);
        put_integer(out, gap);
        if (change != 0 || gap != 0)
            needed = out->length;
        t_ns = span->t_ns[i];
        dt_ns = span->dt_ns[i];
    }
    buffer_truncate(out, needed);
}

/* Repeats the interval of tick `begin` - 1 to the span's end; total_ns is the sum so far. */
static bool fill_steady_ticks(struct span *span, size_t begin, int64_t total_ns)
{
    int64_t t_ns = span->t_ns[begin - 1], dt_ns = span->dt_ns[begin - 1];
    int64_t room_ns = CAPTURE_MAX_TIME_NS - (t_ns > total_ns ? t_ns : total_ns);
    size_t count = span->count;

    if (dt_ns == 0 || dt_ns > room_ns / (int64_t)(count - begin))
        return false;
#pragma GCC unroll 4
    for (size_t i = begin; i < count; i++) {
        span->t_ns[i] = t_ns += dt_ns;
        span->dt_ns[i] = dt_ns;
    }
    return true;
}

bool unpack_times(struct unpacker *in, int64_t count, struct span *span)
{
    /* Unsigned, so that damaged bytes wrap around and fail a check. */
    uint64_t t_ns = 0, dt_ns = 0, total_ns = 0;

    if (count < 1 || count > SPAN_MAX_TICKS)
        return false;
    span->count = (size_t)count;
    for (size_t i = 0; i < span->count; i++) {
        uint64_t previous_ns = t_ns;

        if (in->at < in->end) {
            dt_ns += (uint64_t)get_integer(in);
            t_ns += (uint64_t)get_integer(in);
        } else if (i > 0) {
            return !in->overrun && fill_steady_ticks(span, i, (int64_t)total_ns);
        }
        t_ns += dt_ns;
        total_ns += dt_ns;
        if ((t_ns | dt_ns | total_ns) > CAPTURE_MAX_TIME_NS || (i > 0 && t_ns <= previous_ns))
            return false;
        span->t_ns[i] = (int64_t)t_ns;
        span->dt_ns[i] = (int64_t)dt_ns;
    }
    return !in->overrun;
}

struct span_entry span_entry_of(const struct span *span)
{
    struct span_entry entry = {
        .id = span->id,
        .ticks = (int64_t)span->count,
        .first_ns = span->t_ns[0],
        .last_ns = span->t_ns[span->count - 1],
    };

    for (size_t i = 0; i < span->count; i++)
        entry.duration_ns += span->dt_ns[i];
    return entry;
}

void pack_span_entry(struct buffer *out, const struct span_entry *entry)
{
    put_integer(out, entry->id);
    put_integer(out, entry->ticks);
    put_integer(out, entry->first_ns);
    put_integer(out, entry->last_ns);
    put_integer(out, entry->duration_ns);
}

bool unpack_span_entry(struct unpacker *in, struct span_entry *entry)
{
    entry->id = get_integer(in);
    entry->ticks = get_integer(in);
    entry->first_ns = get_integer(in);
    entry->last_ns = get_integer(in);
    entry->duration_ns = get_integer(in);
    return !in->overrun && entry->ticks >= 1 && entry->ticks <= SPAN_MAX_TICKS &&
           is_time(entry->first_ns) && is_time(entry->last_ns) && is_time(entry->duration_ns) &&
           entry->first_ns <= entry->last_ns;
}

static void put_value(struct buffer *out, struct value value, int64_t flags)
{
    if (flags & DIGEST_REALS)
        put_integer(out, value.type == VALUE_REAL);
    if (value.type == VALUE_REAL)
        put_real(out, value.real);
    else
        put_integer(out, value.integer);
}

static inline struct value get_value(struct unpacker *in, int64_t flags)
{
    if (flags & DIGEST_REALS && get_integer(in))
        return value_real(get_real(in));
    return value_integer(get_integer(in));
}

static int64_t digest_flags(const struct digest_entry *entry)
{
    const struct summary *summary = &entry->summary;
    bool reals = summary->sum.real != 0 || summary->min.type == VALUE_REAL ||
                 summary->max.type == VALUE_REAL || summary->last.type == VALUE_REAL ||
                 entry->head.value.type == VALUE_REAL;

    return (entry->whole ? DIGEST_WHOLE : 0) | (summary->n < summary->ticks ? DIGEST_GAPS : 0) |
           (summary->missed_ns != 0 ? DIGEST_MISSED : 0) |
           (summary->weighted != 0 ? DIGEST_WEIGHTED : 0) | (reals ? DIGEST_REALS : 0) |
           (summary->sum.high != 0 ? DIGEST_WIDE : 0) | (entry->has_head ? DIGEST_HEAD : 0) |
           (entry->has_head && entry->head.coverage < 1 ? DIGEST_HEAD_PARTIAL : 0) |
           (entry->absent > 0 ? DIGEST_ABSENT : 0);
}

/* Its interval is given as a difference from the mean. A coverage of -1 stands for no value. */
static void put_head(struct buffer *out, const struct digest_entry *entry, int64_t flags)
{
    bool measured = entry->head.value.type != VALUE_NULL;

    put_integer(out, entry->head_dt_ns - entry->summary.duration_ns / entry->summary.ticks);
    if (flags & DIGEST_HEAD_PARTIAL)
        put_real(out, measured ? entry->head.coverage : -1);
    if (measured)
        put_value(out, entry->head.value, flags);
}

static bool get_head(struct unpacker *in, const struct span_entry *span, int64_t flags,
                     struct digest_entry *entry)
{
    uint64_t dt_ns = (uint64_t)get_integer(in) + (uint64_t)(span->duration_ns / span->ticks);
    double coverage = flags & DIGEST_HEAD_PARTIAL ? get_real(in) : 1;

    entry->head_dt_ns = (int64_t)dt_ns;
    entry->head = coverage < 0 ? sample_null() : (struct sample){get_value(in, flags), coverage};
    return dt_ns <= (uint64_t)span->duration_ns && coverage <= 1;
}

void pack_digest_entry(struct buffer *out, const struct digest_entry *entry)
{
    const struct summary *summary = &entry->summary;
    int64_t flags = digest_flags(entry);

    put_integer(out, flags);
    if (flags & DIGEST_HEAD)
        put_head(out, entry, flags);
    if (flags & DIGEST_ABSENT)
        put_integer(out, entry->absent);
    if (flags & DIGEST_GAPS) {
        put_integer(out, summary->n);
        put_integer(out, summary->measured_ns);
    }
    if (summary->n == 0)
        return;
    if (flags & DIGEST_MISSED)
        put_real(out, summary->missed_ns);
    if (flags & DIGEST_WEIGHTED)
        put_real(out, summary->weighted);
    if (flags & DIGEST_REALS)
        put_real(out, summary->sum.real);
    if (flags & DIGEST_WIDE)
        put_integer(out, summary->sum.high);
    put_integer(out, (int64_t)summary->sum.low);
    put_value(out, summary->min, flags);
    put_value(out, summary->max, flags);
    put_value(out, summary->last, flags);
}

bool unpack_digest_entry(struct unpacker *in, const struct span_entry *span,
                         struct digest_entry *entry)
{
    struct summary *summary = &entry->summary;
    int64_t flags = get_integer(in);

    entry->whole = flags & DIGEST_WHOLE;
    entry->has_head = flags & DIGEST_HEAD;
    if (entry->has_head && !get_head(in, span, flags, entry))
        return false;
    entry->absent = flags & DIGEST_ABSENT ? (int32_t)get_integer(in) : 0;
    *summary = (struct summary){.ticks = span->ticks, .duration_ns = span->duration_ns};
    summary->n = flags & DIGEST_GAPS ? get_integer(in) : span->ticks;
    summary->measured_ns = flags & DIGEST_GAPS ? get_integer(in) : span->duration_ns;
    if (summary->n != 0) {
        summary->missed_ns = flags & DIGEST_MISSED ? get_real(in) : 0;
        summary->weighted = flags & DIGEST_WEIGHTED ? get_real(in) : 0;
        summary->sum.real = flags & DIGEST_REALS ? get_real(in) : 0;
        summary->sum.high = flags & DIGEST_WIDE ? (int32_t)get_integer(in) : 0;
        summary->sum.low = (uint64_t)get_integer(in);
        summary->min = get_value(in, flags);
        summary->max = get_value(in, flags);
        summary->last = get_value(in, flags);
    }
    return !in->overrun && summary->n >= 0 && summary->n <= span->ticks &&
           summary->measured_ns >= 0 && summary->measured_ns <= span->duration_ns;
}
