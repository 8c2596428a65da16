/* The perf_event_open system call, and what stands between this process and it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/host/internal.h"

/* Older headers lack CAP_PERFMON. */
#define CAPABILITY_SYS_ADMIN 21
#define CAPABILITY_PERFMON 38

/* The kernel gives the first user namespace this fixed inode number. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

#define KNOCK_KILLED (-1)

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

static unsigned long long status_field(const char *status, const char *key)
{
    const char *line = status ? strstr(status, key) : NULL;

    return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

/* The kernel rejects unknown flags before it checks anything else, so only a filter can change
 * the answer from EINVAL. */
static int knock(void)
{
    return perf_try(NULL, 0, -1, ~0UL);
}

static int knock_in_child(void)
{
    int status = 0;
    pid_t child = fork();

    if (child < 0)
        return knock();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(knock());
    }
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return knock();
    return WIFEXITED(status) ? WEXITSTATUS(status) : KNOCK_KILLED;
}

static enum perf_gate find_gate(const struct privileges *privileges)
{
    int answer = privileges->seccomp ? knock_in_child() : knock();

    if (answer == KNOCK_KILLED)
        return PERF_GATE_FATAL;
    if (answer == ENOSYS && !(privileges->seccomp && privileges->has_paranoid))
        return PERF_GATE_ABSENT;
    return answer != EINVAL && privileges->seccomp ? PERF_GATE_FILTERED : PERF_GATE_OPEN;
}

void privileges_read(struct privileges *privileges)
{
    char *status = sysroot_read("/proc/self/status");
    unsigned long long capabilities = status_field(status, "\nCapEff:");
    int64_t paranoid = 0;
    struct stat namespace;

    *privileges = (struct privileges){
        .seccomp = status_field(status, "\nSeccomp:") != 0,
        .has_paranoid = sysroot_read_int(&paranoid, "/proc/sys/kernel/perf_event_paranoid"),
        .cap_perfmon = capabilities >> CAPABILITY_PERFMON & 1,
        .cap_sys_admin = capabilities >> CAPABILITY_SYS_ADMIN & 1,
        .user_namespace = stat("/proc/self/ns/user", &namespace) == 0 &&
                          namespace.st_ino != INITIAL_USER_NAMESPACE,
    };
    privileges->paranoid = (int)paranoid;
    privileges->gate = find_gate(privileges);
    free(status);
}

bool privileges_exempt(const struct privileges *privileges)
{
    return (privileges->cap_perfmon || privileges->cap_sys_admin) && !privileges->user_namespace;
}

/* Other kernels treat those levels as 2, so the number alone does not tell. */
bool privileges_forbid_everything(const struct privileges *privileges)
{
    return privileges->gate == PERF_GATE_OPEN && privileges->paranoid > 2 &&
           perf_try(&perf_least_event, 0, -1, 0) == EACCES;
}
