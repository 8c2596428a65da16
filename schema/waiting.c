/* A writer's turn: waiting for it, and not being stopped during it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "schema/internal.h"

enum {
    QUIET_WAIT_MS = 1000,
    SLOW_POLL_MS = 10, /* after the quiet wait */
    /* A lock that stays free for this long is not going to be taken by the next in line. */
    TURNSTILE_MS = 50,
    /* After a signal to stop: time to save what is in hand, if the holder is at work or not. */
    BUSY_GRACE_MS = 5000,
    STUCK_GRACE_MS = 1000,
};

static const int job_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
static struct sigaction job_actions[COUNT_OF(job_signals)];
static pthread_mutex_t job_mutex = PTHREAD_MUTEX_INITIALIZER;
static int turns_held;
static atomic_int deferred_signal;
static atomic_bool stop_noted;

static void defer_signal(int signal_number)
{
    deferred_signal = signal_number == SIGCONT ? 0 : signal_number;
}

/* A stopped holder would freeze every writer. Blocking would not do: any thread takes a signal. */
static void defer_stops(void)
{
    pthread_mutex_lock(&job_mutex);
    for (size_t i = 0; turns_held == 0 && i < COUNT_OF(job_signals); i++) {
        /* A restarted read or write of the terminal would raise its signal again, for ever. */
        bool restarts = job_signals[i] == SIGTSTP || job_signals[i] == SIGCONT;
        struct sigaction action = {.sa_handler = defer_signal,
                                   .sa_flags = restarts ? SA_RESTART : 0};

        sigaction(job_signals[i], &action, &job_actions[i]);
    }
    turns_held++;
    pthread_mutex_unlock(&job_mutex);
}

static void allow_stops(void)
{
    pthread_mutex_lock(&job_mutex);
    if (--turns_held == 0) {
        for (size_t i = 0; i < COUNT_OF(job_signals); i++)
            sigaction(job_signals[i], &job_actions[i], NULL);
        int signal_number = atomic_exchange(&deferred_signal, 0);
        if (signal_number)
            raise(signal_number);
    }
    pthread_mutex_unlock(&job_mutex);
}

void store_note_stop(void)
{
    stop_noted = true;
}

/* Only a program that blocks these signals lives to see them. */
static bool is_asked_to_stop(void)
{
    sigset_t pending;

    return stop_noted || (sigpending(&pending) == 0 &&
                          (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
                           sigismember(&pending, SIGHUP)));
}

/* Gives how long that holder is worth waiting for after a signal to stop. */
static int64_t name_holder(struct store *store, struct buffer *name)
{
    struct lock_holder holder;

    if (store->has_turn || store->lock_fd < 0) {
        buffer_add_text(name, "another program that has it open");
        return STUCK_GRACE_MS * NS_PER_MS;
    }
    bool is_held = store_lock_holder(store, &holder);
    if (holder.pid)
        buffer_printf(name, "process %d (%s)", holder.pid, holder.command);
    else
        buffer_add_text(name, is_held ? "another pmudb, in a container or of an earlier release"
                                      : "other writers");
    if (holder.is_stopped)
        buffer_printf(name, ", which is stopped; `kill -CONT %d` lets it go on", holder.pid);
    return (!is_held || (holder.pid && !holder.is_stopped) ? BUSY_GRACE_MS : STUCK_GRACE_MS) *
           NS_PER_MS;
}

static int wait_a_moment(struct store *store, struct wait *wait, struct error *err)
{
    int64_t now_ns = clock_monotonic_ns();
    bool is_long = now_ns - wait->began_ns >= QUIET_WAIT_MS * NS_PER_MS;
    struct buffer holder = {0};
    int rc = store_check_files(store, err);

    if (!wait->stop_ns && is_asked_to_stop())
        wait->stop_ns = now_ns;
    if (rc == 0 && is_long && (!wait->has_warned || wait->stop_ns)) {
        int64_t grace_ns = name_holder(store, &holder);

        if (wait->stop_ns && now_ns - wait->stop_ns >= grace_ns) {
            error_format(err, ERROR_FAILED,
                         "%s: the newest data is not saved: gave up waiting for %s", store->path,
                         holder.data);
            rc = store_halt(store, HALT_STOPPED, err);
        } else if (!wait->has_warned) {
            reporter_warn(store_reporter, "%s: waiting for %s", store->path, holder.data);
        }
        wait->has_warned = true;
        buffer_free(&holder);
    }
    if (rc == 0)
        clock_sleep_ns((is_long ? SLOW_POLL_MS : 1) * NS_PER_MS);
    return rc;
}

/* Gives 1, 0 if it is another's turn, or -1. */
static int try_turn(struct store *store, struct wait *wait, struct error *err)
{
    /* The next writer waits holding the turnstile, so a busy one cannot take the lock back. */
    bool is_next = bytes_lock(store->lock_fd, F_WRLCK, TURNSTILE_BYTE, 1);

    if (!is_next && errno != EAGAIN && errno != EACCES)
        return error_errno(err, "cannot lock %s-lock", store->path);
    if (bytes_find_lock(store->lock_fd, WRITER_BYTE, 1) >= 0) {
        /* The ids that this writer has looked up may be others' afterwards. */
        if (bytes_find_lock(store->lock_fd, RESTORE_BYTE, 1) >= 0)
            return error_set(err, ERROR_BUSY, "%s is being restored; try again when that is done",
                             store->path);
        wait->busy_ns = clock_monotonic_ns();
        return 0;
    }
    if (!is_next && clock_monotonic_ns() - wait->busy_ns < TURNSTILE_MS * NS_PER_MS)
        return 0;
    defer_stops();
    store->has_turn = lock_writer_byte(store);
    if (!store->has_turn)
        allow_stops();
    return store->has_turn;
}

/* It polls, since a blocked fcntl can neither speak nor notice anything. */
static int wait_for_turn(struct store *store, bool is_brief, struct error *err)
{
    int64_t now_ns = clock_monotonic_ns();
    struct wait wait = {.began_ns = now_ns, .busy_ns = now_ns};
    int rc = locks_open(store, err);

    while (rc == 0 && (rc = try_turn(store, &wait, err)) == 0) {
        if (!is_brief)
            rc = wait_a_moment(store, &wait, err);
        else if (clock_monotonic_ns() - wait.began_ns < QUIET_WAIT_MS * NS_PER_MS)
            clock_sleep_ns(NS_PER_MS);
        else
            rc = -1;
    }
    bytes_lock(store->lock_fd, F_UNLCK, TURNSTILE_BYTE, 1);
    return rc;
}

int lock_writers(struct store *store, struct error *err)
{
    if (!store->path)
        return 0;
    if (wait_for_turn(store, false, err) > 0 && store_check_files(store, err) == 0)
        return 0;
    unlock_writers(store);
    return -1;
}

bool lock_writers_if_soon(struct store *store)
{
    struct error ignored;

    return wait_for_turn(store, true, &ignored) > 0;
}

void unlock_writers(struct store *store)
{
    if (!store->has_turn)
        return;
    unlock_writer_byte(store);
    store->has_turn = false;
    allow_stops();
}

static int wait_for_sqlite(void *context, int tries)
{
    struct store *store = context;
    struct error kept_by_halt;

    if (tries == 0)
        store->busy = (struct wait){.began_ns = clock_monotonic_ns()};
    return clock_monotonic_ns() - store->busy.began_ns < BUSY_TIMEOUT_MS * NS_PER_MS &&
           wait_a_moment(store, &store->busy, &kept_by_halt) == 0;
}

void waiting_cover_sqlite(struct store *store)
{
    sqlite3_busy_handler(store->db, wait_for_sqlite, store);
}
