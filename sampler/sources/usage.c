/* /proc/PID: what a thread or a process has used. */
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "sampler/sources/internal.h"

#define FIGURE(its_event, its_name, ...)                                              \
    {                                                                                 \
        .counter = its_event, .event = its_event, .title = "Tasks", .name = its_name, \
        .cpu = SERIES_NO_CPU, __VA_ARGS__                                             \
    }

const struct series figure_series[FIGURE_COUNT] = {
    [FIGURE_CPU_TIME] = FIGURE("cpu_time", "On a CPU", .unit = "ns"),
    [FIGURE_USER_TIME] = FIGURE("user_time", "In user space", .unit = "ns"),
    [FIGURE_SYSTEM_TIME] = FIGURE("system_time", "In the kernel", .unit = "ns"),
    [FIGURE_RUN_DELAY] = FIGURE("run_delay", "Waiting for a CPU", .unit = "ns"),
    [FIGURE_RSS] = FIGURE("rss", "Resident memory", .unit = "B", .kind = SERIES_GAUGE),
    [FIGURE_READ_BYTES] = FIGURE("read_bytes", "Read from storage", .unit = "B"),
    [FIGURE_WRITE_BYTES] = FIGURE("write_bytes", "Written to storage", .unit = "B"),
    [FIGURE_VOLUNTARY] = FIGURE("voluntary_switches", "Gave up the CPU", .unit = NULL),
    [FIGURE_INVOLUNTARY] = FIGURE("involuntary_switches", "Was preempted", .unit = NULL),
};

/* Fields of `stat`, counted from the one after the name. */
enum {
    STAT_PPID = 1,
    STAT_FLAGS = 6,
    STAT_USER = 11,
    STAT_SYSTEM,
    STAT_CHILD_USER,
    STAT_CHILD_SYSTEM,
    STAT_THREADS = 17,
    STAT_STARTED = 19,
    STAT_FIELDS,
};

#define KERNEL_THREAD_FLAG 0x200000 /* PF_KTHREAD */

enum figure figure_find(const char *name)
{
    int index = series_index(figure_series, FIGURE_COUNT, name);

    return index < 0 ? FIGURE_COUNT : (enum figure)index;
}

struct usage usage_unknown(void)
{
    struct usage usage;

    for (int i = 0; i < FIGURE_COUNT; i++)
        usage.of[i] = USAGE_UNKNOWN;
    return usage;
}

/* tid is 0 for the whole process. */
static const char *read_file(struct buffer *text, pid_t pid, pid_t tid, const char *name)
{
    char path[64];
    struct error ignored;

    if (tid)
        snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", (int)pid, (int)tid, name);
    else
        snprintf(path, sizeof(path), "/proc/%d/%s", (int)pid, name);
    return file_read(path, SYSROOT_FILE_LIMIT, text, &ignored) == 0 ? buffer_text(text) : NULL;
}

static int64_t number_in(const char *text)
{
    uint64_t value;

    return text && scan_number(&text, &value) && value <= INT64_MAX ? (int64_t)value
                                                                    : USAGE_UNKNOWN;
}

/* The name is the task's own text, and may hold spaces, brackets and newlines. */
bool usage_read_stat(struct buffer *scratch, pid_t pid, pid_t tid, struct task_stat *stat)
{
    const char *text = read_file(scratch, pid, tid, "stat");
    const char *name = text ? strchr(text, '(') : NULL, *at = name ? strrchr(name, ')') : NULL;
    int64_t fields[STAT_FIELDS], tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);

    if (!at || !at[1])
        return false;
    snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(at - name - 1), name + 1);
    stat->has_ended = at[2] == 'Z' || at[2] == 'X';
    stat->is_busy = at[2] == 'R' || at[2] == 'D';
    for (int i = 0; i < STAT_FIELDS; i++) {
        if (!(at = strchr(at + 1, ' ')))
            return false;
        fields[i] = number_in(at);
    }
    stat->ppid = (pid_t)fields[STAT_PPID];
    stat->is_kernels = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
    stat->threads = fields[STAT_THREADS];
    stat->user_ns = fields[STAT_USER] * tick_ns;
    stat->system_ns = fields[STAT_SYSTEM] * tick_ns;
    stat->child_user_ns = fields[STAT_CHILD_USER] * tick_ns;
    stat->child_system_ns = fields[STAT_CHILD_SYSTEM] * tick_ns;
    stat->started_ns = fields[STAT_STARTED] * tick_ns;
    return true;
}

void usage_read_schedule(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage)
{
    const char *text = read_file(scratch, pid, tid, "schedstat");

    usage->of[FIGURE_CPU_TIME] = number_in(text);
    usage->of[FIGURE_RUN_DELAY] = number_in(text ? strchr(text, ' ') : NULL);
}

void usage_read_io(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage)
{
    const char *text = read_file(scratch, pid, tid, "io");

    usage->of[FIGURE_READ_BYTES] = number_in(scan_key(text, "read_bytes:"));
    usage->of[FIGURE_WRITE_BYTES] = number_in(scan_key(text, "write_bytes:"));
}

void usage_read_switches(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage)
{
    const char *text = read_file(scratch, pid, tid, "status");

    usage->of[FIGURE_VOLUNTARY] = number_in(scan_key(text, "voluntary_ctxt_switches:"));
    usage->of[FIGURE_INVOLUNTARY] = number_in(scan_key(text, "nonvoluntary_ctxt_switches:"));
}

int64_t usage_read_rss(struct buffer *scratch, pid_t pid, pid_t tid)
{
    const char *text = read_file(scratch, pid, tid, "statm");
    int64_t pages = number_in(text ? strchr(text, ' ') : NULL);

    return pages < 0 ? USAGE_UNKNOWN : pages * sysconf(_SC_PAGESIZE);
}

char *usage_read_command(struct buffer *scratch, pid_t pid, pid_t tid)
{
    if (!read_file(scratch, pid, tid, "cmdline") || scratch->length == 0)
        return NULL;

    size_t length = scratch->length - 1 < CAPTURE_MAX_TEXT ? scratch->length - 1 : CAPTURE_MAX_TEXT;

    for (size_t i = 0; i < length; i++)
        if (!scratch->data[i])
            scratch->data[i] = ' ';
    return xstrndup(scratch->data, length);
}
