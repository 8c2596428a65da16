/*
 * How far a recorder has fallen behind, as any reader of its capture can tell.
 *
 * The wall clock gives the last tick's age, but not between a step or a suspend and the commit of
 * its anchor. To notice that, the meter also places each capture's start on the monotonic clock,
 * from the freshest tick it has seen.
 */
#include <pthread.h>
#include <string.h>

#include "capture/export/internal.h"

enum {
    SLOTS = 64 /* captures that collide only forget each other */
};

struct sighting {
    uint64_t capture;    /* a hash of its uid */
    int64_t duration_ns; /* when it was first seen */
    int64_t start_ns;    /* monotonic; never before the true one */
};

struct lag_meter {
    pthread_mutex_t mutex;
    struct sighting slots[SLOTS];
};

struct lag_meter *lag_meter_new(void)
{
    struct lag_meter *meter = xcalloc(1, sizeof *meter);

    pthread_mutex_init(&meter->mutex, NULL);
    return meter;
}

void lag_meter_free(struct lag_meter *meter)
{
    free(meter);
}

static struct sighting note(struct lag_meter *meter, const struct capture *capture, int64_t now_ns)
{
    const char *uid = capture->info.uid ? capture->info.uid : "";
    struct sighting seen = {.capture = hash_bytes(0, uid, strlen(uid)),
                            .duration_ns = capture->duration_ns,
                            .start_ns = now_ns - capture->duration_ns};
    struct sighting *slot = &meter->slots[(uint64_t)capture->id % SLOTS];

    pthread_mutex_lock(&meter->mutex);
    if (slot->capture != seen.capture)
        *slot = seen;
    else if (seen.start_ns < slot->start_ns)
        slot->start_ns = seen.start_ns;
    seen = *slot;
    pthread_mutex_unlock(&meter->mutex);
    return seen;
}

struct lag lag_measure(struct lag_meter *meter, const struct capture *capture)
{
    int64_t now_ns = clock_monotonic_ns(), interval_ns = capture->info.interval_ns;
    struct sighting seen = note(meter, capture, now_ns);
    int64_t least_age = now_ns - seen.start_ns - capture->duration_ns;
    int64_t age = clock_unix_ns() - capture_unix_ns(&capture->info, capture->duration_ns);
    bool has_grown = capture->duration_ns > seen.duration_ns;

    if (age < least_age || (has_grown && age > least_age + interval_ns + LAG_ALLOWED_NS))
        age = least_age;

    int64_t lag_ns = age > interval_ns ? (age - interval_ns) / NS_PER_MS * NS_PER_MS : 0;
    return (struct lag){.ns = lag_ns, .is_behind = lag_ns > LAG_ALLOWED_NS};
}
