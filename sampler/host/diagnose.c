/* Turns a failed perf_event_open into its true cause and a remedy. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/text/text.h"
#include "sampler/host/internal.h"

#define TRACEFS "/sys/kernel/tracing"

PRINTF_LIKE(3, 4)
static void conclude(struct diagnosis *diagnosis, const char *remedy, const char *cause, ...)
{
    va_list args;

    snprintf(diagnosis->remedy, sizeof(diagnosis->remedy), "%s", remedy);
    va_start(args, cause);
    vsnprintf(diagnosis->cause, sizeof(diagnosis->cause), cause, args);
    va_end(args);
}

static bool is_virtual(const struct host *host)
{
    static const char *const boards[] = {"*-virt", "*Virtual*", "*QEMU*", NULL};
    char *cpuinfo = sysroot_read("%s/proc/cpuinfo", host->root);
    bool flagged = cpuinfo && strstr(cpuinfo, " hypervisor");

    free(cpuinfo);
    return flagged || (host->board && text_matches_any(host->board, boards));
}

void diagnose_no_pmu(const struct host *host, struct diagnosis *diagnosis)
{
    const char *remedy = "use a kernel with this CPU's PMU driver, or count software events";

    if (host->device_count == 0) {
        conclude(diagnosis, host_is_live(host) ? "mount sysfs on /sys" : "",
                 "/sys/bus/event_source/devices lists nothing, so no PMU can be found");
        return;
    }
    if (is_virtual(host)) {
        conclude(diagnosis,
                 "have the hypervisor expose its PMU (QEMU: -cpu host,pmu=on), or count software "
                 "events",
                 "this virtual machine has no hardware PMU");
        return;
    }
    if (host->arch == HOST_ARCH_ARM)
        remedy = "use a kernel with CONFIG_HW_PERF_EVENTS and a device tree with a pmu node, or "
                 "count software events";
    conclude(diagnosis, remedy, "the kernel has no hardware PMU for this CPU");
}

bool diagnose_gate(const struct privileges *privileges, struct diagnosis *diagnosis)
{
    if (privileges->gate == PERF_GATE_OPEN)
        return false;
    if (privileges->gate == PERF_GATE_ABSENT)
        conclude(diagnosis, "use a kernel built with CONFIG_PERF_EVENTS",
                 "this kernel has no perf_event_open");
    else
        conclude(diagnosis,
                 "allow the call in the container's or service's filter (Docker: --cap-add "
                 "PERFMON; systemd: SystemCallFilter=perf_event_open)",
                 privileges->gate == PERF_GATE_FATAL
                     ? "a seccomp filter kills any process that calls perf_event_open"
                     : "a seccomp filter blocks perf_event_open");
    return true;
}

static bool lacks_pmu(const struct host *host, const struct perf_event_attr *attr)
{
    return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
            attr->type == PERF_TYPE_RAW) &&
           host_lacks_core_pmu(host);
}

/* The highest perf_event_paranoid that allows an attempt, and what the next level forbids. */
static int level_needed(const struct perf_attempt *attempt, const char **forbidden)
{
    const struct perf_event_attr *attr = attempt->attr;

    if (attr->type == PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW)) {
        *forbidden = "reading tracepoints' fields";
        return -1;
    }
    if (attempt->pid == -1 || attempt->cgroup) {
        *forbidden = attempt->cgroup ? "counting a cgroup" : "counting whole CPUs";
        return 0;
    }
    *forbidden = "counting in the kernel";
    return attr->exclude_kernel ? 2 : 1;
}

static bool blame_paranoid(const struct privileges *privileges, const struct perf_attempt *attempt,
                           struct diagnosis *diagnosis)
{
    const char *forbidden;
    int needed = level_needed(attempt, &forbidden);
    bool total = privileges_forbid_everything(privileges);
    char other_way[96];
    char remedy[DIAGNOSIS_TEXT_SIZE];

    if (!total && (privileges->paranoid <= needed || needed == 2 || privileges_exempt(privileges)))
        return false;
    if (privileges->user_namespace)
        snprintf(other_way, sizeof(other_way),
                 "leave this user namespace, whose root is not exempt");
    else
        snprintf(other_way, sizeof(other_way), "run pmudb as root or with %s",
                 total ? "CAP_SYS_ADMIN (CAP_PERFMON is not enough at this level)" : "CAP_PERFMON");
    snprintf(remedy, sizeof(remedy), "run \"sudo sysctl kernel.perf_event_paranoid=%d\", or %s",
             needed, other_way);
    conclude(diagnosis, remedy, "perf_event_paranoid is %d, which forbids %s without privileges",
             privileges->paranoid, total ? "all counting" : forbidden);
    return true;
}

static int retry(const struct perf_attempt *attempt, const struct perf_event_attr *attr)
{
    return perf_try(attr, attempt->pid, attempt->cpu, attempt->cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

static bool is_foreign_process(const struct perf_attempt *attempt)
{
    return attempt->pid > 0 && !attempt->cgroup && perf_try(&perf_least_event, 0, -1, 0) == 0 &&
           retry(attempt, &perf_least_event) != 0;
}

static void explain_refusal(const struct privileges *privileges, const struct perf_attempt *attempt,
                            struct diagnosis *diagnosis)
{
    /* First, because no perf_event_paranoid level would help. */
    if (is_foreign_process(attempt))
        conclude(diagnosis, "run pmudb as that user, as root or with CAP_PERFMON",
                 "process %d belongs to another user, or may not be traced", (int)attempt->pid);
    else if (!blame_paranoid(privileges, attempt, diagnosis))
        conclude(diagnosis,
                 "look for a denial by SELinux, AppArmor or lockdown in the kernel's log",
                 "the kernel refuses it for a reason other than perf_event_paranoid");
}

static void explain_descriptors(struct diagnosis *diagnosis)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    conclude(diagnosis,
             "raise it (ulimit -n, or LimitNOFILE in a unit), or count fewer events or CPUs",
             "each event needs a file descriptor on each CPU, and the limit is %ju",
             (uintmax_t)limit.rlim_cur);
}

static const struct pmu_device *device_of_type(const struct host *host, uint32_t type)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].type == type)
            return &host->devices[i];
    return NULL;
}

/* Whether the PMU objects only to being asked to leave out a privilege level. */
static bool cannot_exclude(const struct perf_attempt *attempt)
{
    struct perf_event_attr whole = *attempt->attr;

    if (!whole.exclude_kernel && !whole.exclude_user)
        return false;
    whole.exclude_kernel = whole.exclude_user = whole.exclude_hv = whole.exclude_guest = 0;
    int failure = retry(attempt, &whole);
    return failure == 0 || failure == EACCES;
}

static void explain_rejection(const struct host *host, const struct perf_attempt *attempt,
                              int error_number, struct diagnosis *diagnosis)
{
    const struct pmu_device *device = device_of_type(host, attempt->attr->type);
    const char *pmu = device ? device->name : "the PMU";

    if (attempt->in_group && retry(attempt, attempt->attr) == 0)
        conclude(diagnosis, "split the group",
                 "its group needs more counters than the PMU has, or spans two PMUs");
    else if (device && device->kind == PMU_DEVICE_UNCORE && attempt->pid != -1)
        conclude(diagnosis, "record the whole machine, with -a",
                 "%s is shared by several CPUs, and cannot count one process or cgroup", pmu);
    else if (device && device->kind == PMU_DEVICE_CORE && attempt->cpu >= 0 &&
             !cpu_list_has(&device->cpus, attempt->cpu))
        conclude(diagnosis, "see \"pmudb host\" for each PMU's CPUs", "%s does not cover CPU %d",
                 pmu, attempt->cpu);
    else if (error_number != ENOENT && cannot_exclude(attempt))
        conclude(diagnosis,
                 "count both, which needs root, CAP_PERFMON or a perf_event_paranoid of 1 or less",
                 "%s cannot count user space and the kernel apart", pmu);
    else
        conclude(diagnosis, "see \"pmudb host\" and \"pmudb events host\" for what it has",
                 "%s does not support this event", pmu);
}

static bool is_offline(const struct host *host, int cpu)
{
    struct cpu_list online;

    host_read_online(host, &online);
    return cpu >= 0 && !cpu_list_has(&online, cpu);
}

/* The folder of another controller gives ENOENT, as an unknown event does. */
static bool is_bad_cgroup(const struct perf_attempt *attempt, int error_number)
{
    return attempt->cgroup && (error_number == EBADF || error_number == ENOENT) &&
           perf_try(attempt->attr, -1, attempt->cpu, 0) == 0;
}

static void explain_errno(const struct host *host, const struct perf_attempt *attempt,
                          int error_number, struct diagnosis *diagnosis)
{
    switch (error_number) {
    case EMFILE:
        explain_descriptors(diagnosis);
        break;
    case ENFILE:
        conclude(diagnosis, "raise the sysctl fs.file-max",
                 "the whole system is out of file descriptors");
        break;
    case ESRCH:
        conclude(diagnosis, "", "there is no process %d", (int)attempt->pid);
        break;
    case EBUSY:
        conclude(diagnosis, "stop the other profiler", "another program has the PMU to itself");
        break;
    case ENOENT:
    case ENODEV:
    case EINVAL:
    case ENOSPC:
    case EOPNOTSUPP:
        explain_rejection(host, attempt, error_number, diagnosis);
        break;
    default:
        conclude(diagnosis, "", "perf_event_open failed: %s", strerror(error_number));
    }
}

void diagnose_open(const struct host *host, const struct perf_attempt *attempt, int error_number,
                   struct diagnosis *diagnosis)
{
    struct privileges privileges;

    /* The kernel checks permission first, but no privilege would bring a missing PMU. */
    if (lacks_pmu(host, attempt->attr)) {
        diagnose_no_pmu(host, diagnosis);
        return;
    }
    privileges_read(&privileges);
    if (diagnose_gate(&privileges, diagnosis))
        return;
    if (error_number == EACCES || error_number == EPERM)
        explain_refusal(&privileges, attempt, diagnosis);
    else if (is_offline(host, attempt->cpu))
        conclude(diagnosis, "see \"pmudb host\" for the CPUs that are online", "CPU %d is %s",
                 attempt->cpu, host_cpu(host, attempt->cpu) ? "offline" : "absent");
    else if (is_bad_cgroup(attempt, error_number))
        conclude(diagnosis, "name a folder of the cgroup v2 tree, or of the v1 perf_event one",
                 "the folder is not a cgroup that perf can count");
    else
        explain_errno(host, attempt, error_number, diagnosis);
}

char *host_tracefs(const struct host *host, struct diagnosis *diagnosis)
{
    static const char *const places[] = {TRACEFS, "/sys/kernel/debug/tracing"};
    bool forbidden = false;

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *events = xasprintf("%s%s/events", host->root, places[i]);
        int failure = eaccess(events, X_OK) == 0 ? 0 : errno;

        free(events);
        if (!failure)
            return xasprintf("%s%s", host->root, places[i]);
        /* A closed debugfs hides whether tracefs is inside it, so only the first place tells. */
        forbidden |= failure == EACCES && i == 0;
    }
    if (forbidden)
        conclude(diagnosis,
                 "run as root, or open it to your group with: sudo mount -o "
                 "remount,mode=750,gid=$(id -g) " TRACEFS,
                 "tracefs at " TRACEFS " is closed to this user");
    else if (sysroot_exists("%s" TRACEFS, host->root))
        conclude(diagnosis, "run: sudo mount -t tracefs nodev " TRACEFS, "tracefs is not mounted");
    else
        conclude(diagnosis, "use one built with CONFIG_EVENT_TRACING",
                 "this kernel has no tracefs");
    return NULL;
}

int diagnosis_error(const struct diagnosis *diagnosis, struct error *err)
{
    return error_set(err, ERROR_FAILED, "%s%s%s", diagnosis->cause, *diagnosis->remedy ? "; " : "",
                     diagnosis->remedy);
}
