/* The perf_event_open system call, for which libc has no wrapper. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/host/internal.h"

const struct perf_event_attr perf_least_event = {
    .size = sizeof(perf_least_event),
    .type = PERF_TYPE_SOFTWARE,
    .exclude_kernel = 1,
    .exclude_hv = 1,
};

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
              unsigned long flags)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
    int fd = perf_open(attr, pid, cpu, -1, flags);

    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}
