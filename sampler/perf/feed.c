/* The records of a ring on each CPU, as one stream in the order of time. */
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sampler/perf/internal.h"

/* Every record has these, in the order of a sample; others end with them, and put the id last. */
struct record_stamp {
    uint64_t id;
    uint32_t pid, tid;
    uint64_t time;
};

struct feed_lane {
    struct ring ring; /* not mapped for a CPU that has none */
    int fd, cpu;
    size_t number;
    uint64_t tail, head;
    bool was_full;
    int64_t next_ns; /* of the record at tail */
};

struct feed {
    int poll_fd;
    size_t margin;
    struct feed_lane *lanes; /* by CPU */
    size_t lane_count, cpu_limit;
    struct feed_lane **heap;
    uint64_t scratch[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct feed *feed_new(const struct host *host, size_t margin)
{
    return feed_new_deep(host, 1, margin);
}

struct feed *feed_new_deep(const struct host *host, size_t depth, size_t margin)
{
    struct feed *feed = xcalloc(1, sizeof(*feed));

    feed->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    feed->margin = margin;
    feed->cpu_limit = host_cpu_limit(host);
    feed->lane_count = depth * feed->cpu_limit;
    feed->lanes = xcalloc(feed->lane_count, sizeof(*feed->lanes));
    feed->heap = xcalloc(feed->lane_count, sizeof(struct feed_lane *));
    return feed;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    for (size_t cpu = 0; cpu < feed->lane_count; cpu++)
        ring_unmap(&feed->lanes[cpu].ring);
    if (feed->poll_fd >= 0)
        close(feed->poll_fd);
    free(feed->lanes);
    free(feed->heap);
    free(feed);
}

int feed_fd(const struct feed *feed)
{
    return feed->poll_fd;
}

int feed_map(struct feed *feed, int cpu, int fd, size_t size)
{
    struct feed_lane *lane = &feed->lanes[cpu];

    *lane = (struct feed_lane){.fd = fd, .cpu = cpu % (int)feed->cpu_limit, .number = (size_t)cpu};
    if (ring_map(&lane->ring, fd, size) < 0)
        return -1;
    errno = EPERM;
    if (lane->ring.size >= size &&
        epoll_ctl(feed->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0)
        return 0;
    ring_unmap(&lane->ring);
    return -1;
}

void feed_unmap(struct feed *feed, int cpu)
{
    if (feed->lanes[cpu].ring.control)
        epoll_ctl(feed->poll_fd, EPOLL_CTL_DEL, feed->lanes[cpu].fd, NULL);
    ring_unmap(&feed->lanes[cpu].ring);
}

int feed_join(struct feed *feed, int cpu, int fd, uint64_t *id)
{
    errno = ENODEV;
    if (!feed->lanes[cpu].ring.control || ioctl(fd, PERF_EVENT_IOC_ID, id) < 0)
        return -1;
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, feed->lanes[cpu].fd);
}

/* Whether the lane has a record that is due. */
static bool peek(struct feed_lane *lane, int64_t until_ns)
{
    struct perf_event_header header;

    if (lane->tail >= lane->head)
        return false;
    ring_copy(&lane->ring, lane->tail, &header, sizeof(header));
    if (header.size < sizeof(header) + sizeof(struct record_stamp)) {
        lane->tail = lane->head; /* nothing after it can be found */
        lane->was_full = true;
        return false;
    }
    ring_copy(&lane->ring,
              header.type == PERF_RECORD_SAMPLE
                  ? lane->tail + sizeof(header) + offsetof(struct record_stamp, time)
                  : lane->tail + header.size - 2 * sizeof(uint64_t),
              &lane->next_ns, sizeof(lane->next_ns));
    return lane->next_ns <= until_ns;
}

static void take_record(struct feed *feed, struct feed_lane *lane, feed_fn *take, void *context)
{
    size_t start = (size_t)(lane->tail & (lane->ring.size - 1));
    const struct perf_event_header *header = (const void *)(lane->ring.data + start);
    uint32_t ids[2];

    if (start + header->size > lane->ring.size) {
        ring_copy(&lane->ring, lane->tail, feed->scratch, header->size);
        header = (const void *)feed->scratch;
    }
    const uint64_t *words = (const void *)(header + 1);
    struct feed_record record = {.type = header->type,
                                 .misc = header->misc,
                                 .cpu = lane->cpu,
                                 .lane = lane->number,
                                 .time_ns = lane->next_ns,
                                 .size =
                                     header->size - sizeof(*header) - sizeof(struct record_stamp)};
    bool is_sample = record.type == PERF_RECORD_SAMPLE;
    const uint64_t *stamp = is_sample ? words : words + record.size / sizeof(*words);

    record.body = is_sample ? words + sizeof(struct record_stamp) / sizeof(*words) : words;
    record.id = stamp[is_sample ? 0 : 2];
    memcpy(ids, &stamp[is_sample ? 1 : 0], sizeof(ids));
    record.pid = (pid_t)ids[0];
    record.tid = (pid_t)ids[1];
    take(context, &record);
    lane->tail += header->size;
    __atomic_store_n(&lane->ring.control->data_tail, lane->tail, __ATOMIC_RELEASE);
}

/* The kernel tells of a loss only with its next record, which may be long in coming. */
static void tell_if_full(struct feed_lane *lane, feed_fn *take, void *context)
{
    if (!lane->was_full || lane->tail < lane->head)
        return;
    lane->was_full = false;
    take(context, &(struct feed_record){.type = FEED_WAS_FULL,
                                        .cpu = lane->cpu,
                                        .lane = lane->number,
                                        .time_ns = lane->next_ns});
}

static void sift_down(struct feed_lane **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        struct feed_lane *lane = heap[at];

        child += child + 1 < count && heap[child + 1]->next_ns < heap[child]->next_ns;
        if (lane->next_ns <= heap[child]->next_ns)
            return;
        heap[at] = heap[child];
        heap[child] = lane;
    }
}

/*
 * What a record depends on was written before it was stamped. So, with the time taken before the
 * heads are, no record is given ahead of its cause.
 */
int64_t feed_drain(struct feed *feed, feed_fn *take, void *context)
{
    int64_t until_ns = clock_monotonic_ns();
    size_t count = 0;

    for (struct feed_lane *lane = feed->lanes; lane < feed->lanes + feed->lane_count; lane++) {
        if (!lane->ring.control)
            continue;
        lane->head = __atomic_load_n(&lane->ring.control->data_head, __ATOMIC_ACQUIRE);
        lane->was_full |= lane->head - lane->tail + feed->margin > lane->ring.size;
        if (peek(lane, until_ns))
            feed->heap[count++] = lane;
    }
    for (size_t at = count / 2; at-- > 0;)
        sift_down(feed->heap, count, at);
    while (count > 0) {
        struct feed_lane *lane = feed->heap[0];

        take_record(feed, lane, take, context);
        if (!peek(lane, until_ns)) {
            tell_if_full(lane, take, context);
            feed->heap[0] = feed->heap[--count];
        }
        sift_down(feed->heap, count, 0);
    }
    return until_ns;
}
