/* The limit on open files, which one descriptor for each event and CPU soon reaches. */
#include <stdint.h>
#include <sys/resource.h>

#include "sampler/perf/perf.h"

/* For the database's side files and the like, which are opened after the counters. */
enum {
    SPARE_DESCRIPTORS = 6
};

static size_t count_open(void)
{
    char **names = sysroot_list("/proc/self/fd");
    size_t count = 0;

    while (names[count])
        count++;
    sysroot_list_free(names);
    return count;
}

int descriptors_reserve(size_t count, struct error *err)
{
    struct rlimit limit;
    uintmax_t allowed;
    rlim_t needed;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(err, "cannot read the limit on open files");
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    allowed = limit.rlim_max;
    needed = count_open() + count + SPARE_DESCRIPTORS;
    if (needed <= allowed)
        return 0;
    limit.rlim_cur = limit.rlim_max = needed;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return 0;
    return error_set(err, ERROR_LIMIT,
                     "the counters need %ju file descriptors, but the hard limit on open files is "
                     "%ju; raise it (ulimit -Hn, or LimitNOFILE= in a systemd unit), or count "
                     "fewer events or CPUs",
                     (uintmax_t)needed, allowed);
}

size_t descriptors_spare(void)
{
    struct rlimit limit;
    struct error ignored;
    size_t used = count_open() + SPARE_DESCRIPTORS;

    if (descriptors_reserve(0, &ignored) < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 0;
    return limit.rlim_cur > used ? (size_t)(limit.rlim_cur - used) : 0;
}
