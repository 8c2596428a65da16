/* The binary forms that only pmudb reads: a span's times, a chapter's list of spans, digests. */
#ifndef PMUDB_CAPTURE_STORAGE_PACK_H
#define PMUDB_CAPTURE_STORAGE_PACK_H

#include "capture/summary.h"
#include "common/buffer.h"

/* A span without its ticks. */
struct span_entry {
    int64_t id;
    int64_t ticks;
    int64_t first_ns, last_ns; /* the times of its first and last tick */
    int64_t duration_ns;
};

/* One slot in one span. */
struct digest_entry {
    struct summary summary;
    bool whole; /* every part has a value at every tick */
};

/* Bytes still to be read. Reading past the end gives zeros and sets `overrun`. */
struct unpacker {
    const uint8_t *at, *end;
    bool overrun;
};

/* `bytes` may be NULL if there are none. */
struct unpacker unpacker_over(const void *bytes, size_t size);

struct span_entry span_entry_of(const struct span *span);

/* The pack functions append; the unpack ones return false for bytes that cannot be right. */
void pack_times(struct buffer *out, const struct span *span, size_t begin, size_t end);
bool unpack_times(struct unpacker *in, int64_t count, struct span *span);

void pack_span_entry(struct buffer *out, const struct span_entry *entry);
bool unpack_span_entry(struct unpacker *in, struct span_entry *entry);

void pack_digest_entry(struct buffer *out, const struct digest_entry *entry);
bool unpack_digest_entry(struct unpacker *in, const struct span_entry *span,
                         struct digest_entry *entry);

#endif
