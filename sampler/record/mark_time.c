/* Which moment of a capture a new mark is for. */
#include "capture/select/select.h"
#include "common/number/number.h"
#include "sampler/record/record.h"

#define TICK_COMMIT_WAIT_NS (2 * NS_PER_S)

/* So that a report up to the mark has its tick. A recorder that is held up is not waited for. */
static void await_tick(struct store *store, int64_t capture, int64_t t_ns)
{
    int64_t deadline_ns = clock_monotonic_ns() + TICK_COMMIT_WAIT_NS;
    struct error ignored;

    for (bool waits = true; waits && clock_monotonic_ns() < deadline_ns;) {
        clock_sleep_ns(NS_PER_MS);
        struct capture *now = capture_load_header(store, capture, &ignored);

        waits = now && now->state == CAPTURE_RECORDING && now->duration_ns < t_ns;
        capture_free(now);
    }
}

/* The present moment of a capture that is recording, else its end. */
static int64_t latest_time(const struct capture *capture)
{
    int64_t elapsed_ns = clock_unix_ns() - capture_unix_ns(&capture->info, capture->duration_ns) +
                         capture->duration_ns;

    /* The wall clock may have been set back since the last commit. */
    if (capture->state == CAPTURE_RECORDING && elapsed_ns > capture->duration_ns)
        return elapsed_ns;
    return capture->duration_ns;
}

int recording_time_mark(struct store *store, const struct capture *capture, const char *at,
                        const struct reporter *reporter, int64_t *t_ns, struct error *err)
{
    int64_t latest_ns = latest_time(capture);
    char end[TIMESTAMP_TEXT_MAX];

    if (!at && capture->state == CAPTURE_RECORDING) {
        if (recording_end_tick(capture->info.uid, t_ns)) {
            await_tick(store, capture->id, *t_ns);
            return 0;
        }
        reporter_warn(reporter,
                      "the recorder does not answer, so the mark lies inside one of its ticks");
    }
    *t_ns = latest_ns;
    if (at && range_parse_time(capture, "--at", at, t_ns, err) < 0)
        return -1;
    if (*t_ns >= 0 && *t_ns <= latest_ns)
        return 0;
    seconds_format(end, latest_ns);
    return error_set(err, ERROR_INPUT, "%s is outside the capture, which runs from 0 to %s s", at,
                     end);
}
