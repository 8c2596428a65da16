/*
 * Preloaded into pmudb, this stops it at an exact moment, so that a test can kill it there however
 * busy the machine is.
 *
 * STOP_PHASE is a glob. A phase begins at a statement that matches it, with its values filled in,
 * and lasts to the next transaction; `checkpoint` is every write to the main file. Its moments are
 * the matching statements, the middle of each file write, and its end. The process stops at moment
 * STOP_MOMENT, by SIGSTOP or the number in STOP_SIGNAL. If it ends first, it says how many there
 * were.
 */
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *phase;
static long last_moment;
static int stop_signal = SIGSTOP;
static atomic_long moments;
static atomic_bool in_phase;

static bool is_last_moment(void)
{
    return ++moments == last_moment;
}

static void stop(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    fprintf(stderr, "stopped at %lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    kill(getpid(), stop_signal);
}

static int watch_statement(unsigned event, void *context, void *statement, void *text)
{
    char *sql = sqlite3_expanded_sql(statement);
    bool begins = sql && sqlite3_strglob(phase, sql) == 0;
    bool ends = in_phase && sqlite3_strglob("BEGIN*", text) == 0;

    (void)event;
    (void)context;
    sqlite3_free(sql);
    if (begins || ends) {
        in_phase = begins;
        if (is_last_moment())
            stop();
    }
    return 0;
}

static bool is_main_file(int fd)
{
    char link[32], path[4096] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && sqlite3_strglob("*.db", path) == 0;
}

static ssize_t watch_write(int fd, const void *bytes, size_t size, off64_t offset)
{
    bool counts = is_main_file(fd) ? sqlite3_strglob(phase, "checkpoint") == 0 : in_phase;

    if (counts && is_last_moment() && pwrite64(fd, bytes, size / 2, offset) >= 0)
        stop();
    return pwrite64(fd, bytes, size, offset);
}

static int watch_connection(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message;
    (void)api;
    return sqlite3_trace_v2(db, SQLITE_TRACE_STMT, watch_statement, NULL);
}

__attribute__((constructor)) static void start(void)
{
    const char *moment = getenv("STOP_MOMENT");
    const char *signal_number = getenv("STOP_SIGNAL");
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);

    phase = getenv("STOP_PHASE");
    if (!phase || !moment || files->xSetSystemCall(files, "pwrite64", (void (*)(void))watch_write))
        abort();
    last_moment = strtol(moment, NULL, 10);
    if (signal_number)
        stop_signal = (int)strtol(signal_number, NULL, 10);
    sqlite3_auto_extension((void (*)(void))watch_connection);
}

__attribute__((destructor)) static void finish(void)
{
    fprintf(stderr, "%ld moments\n", (long)moments);
}
