/* The ring buffer of an event whose value lies in its records. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sampler/perf/internal.h"

/* A PERF_RECORD_SAMPLE with TIME, PERIOD and RAW: offsets from the start of its header. */
enum {
    SAMPLE_TIME = 8,
    SAMPLE_PERIOD = 16,
    SAMPLE_RAW_SIZE = 24,
    SAMPLE_RAW = 28,
};

/* With less room than this, the kernel may have had to drop a switch record. */
enum {
    FULL_MARGIN = 64
};

int ring_map(struct ring *ring, int fd, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);

    for (size = size < page ? page : size; size >= page; size /= 2) {
        unsigned char *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

        if (base != MAP_FAILED) {
            *ring = (struct ring){(struct perf_event_mmap_page *)(void *)base, base + page, size};
            return 0;
        }
        if (errno != EPERM && errno != ENOMEM)
            break;
    }
    return -1;
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)sysconf(_SC_PAGESIZE) + ring->size);
    *ring = (struct ring){0};
}

void ring_copy(const struct ring *ring, uint64_t position, void *out, size_t size)
{
    size_t start = (size_t)(position & (ring->size - 1));
    size_t first = size < ring->size - start ? size : ring->size - start;

    memcpy(out, ring->data + start, first);
    memcpy((unsigned char *)out + first, ring->data, size - first);
}

static uint64_t unsigned_at(const struct ring *ring, uint64_t position, size_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } value = {0};

    ring_copy(ring, position, &value, size);
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static bool field_at(const struct ring *ring, uint64_t record, const struct tracepoint_field *field,
                     int64_t *value)
{
    uint64_t bits, sign = UINT64_C(1) << (field->size * 8 - 1);

    if (field->offset + field->size > unsigned_at(ring, record + SAMPLE_RAW_SIZE, 4))
        return false;
    bits = unsigned_at(ring, record + SAMPLE_RAW + field->offset, field->size);
    *value = (int64_t)(field->is_signed ? (bits ^ sign) - sign : bits);
    return field->is_signed || *value >= 0;
}

static void add_sample(const struct ring *ring, uint64_t record, const struct planned_event *event,
                       struct tally *tally)
{
    uint64_t time = unsigned_at(ring, record + SAMPLE_TIME, 8);
    int64_t value;

    tally->running += unsigned_at(ring, record + SAMPLE_PERIOD, 8);
    if (!field_at(ring, record, &event->field, &value)) {
        tally->failed = true;
    } else if (event->method == METHOD_FIELD_SUM) {
        tally->failed |= __builtin_add_overflow(tally->value, value, &tally->value);
    } else if (time >= tally->held_time) {
        tally->held_time = time;
        tally->value = value;
    }
}

void ring_drain(struct ring *ring, const struct planned_event *event, struct tally *tally)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    struct perf_event_header header;

    /* Lost samples show against the count of hits; lost switches have nothing to show against. */
    if (event->method == METHOD_SWITCHES && head - tail + FULL_MARGIN > ring->size)
        tally->failed = true;
    for (; tail < head; tail += header.size) {
        ring_copy(ring, tail, &header, sizeof(header));
        if (header.size < sizeof(header)) {
            tally->failed = true;
            break;
        }
        if (header.type == PERF_RECORD_SAMPLE)
            add_sample(ring, tail, event, tally);
        else if (header.type == PERF_RECORD_SWITCH && (header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            tally->value++;
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}
