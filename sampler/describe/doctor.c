/* Each thing that can stand in the way of counting, examined on its own. */
#include <sys/resource.h>

#include "common/json/json.h"
#include "sampler/describe/internal.h"
#include "sampler/host/host.h"

/* A limit is worth a remark if it holds fewer events than this on every CPU. */
#define COMFORTABLE_EVENTS 32
/* For the database, the sources' files and the standard streams. */
#define OTHER_DESCRIPTORS 32

struct exam {
    const struct host *host;
    struct privileges privileges;
    json_t *checks;
};

PRINTF_LIKE(5, 6)
static void report(struct exam *exam, const char *name, const char *status, const char *remedy,
                   const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *finding = xvasprintf(format, args);
    va_end(args);
    json_array_append_new(exam->checks, json_pack("{ss ss so so}", "name", name, "status", status,
                                                  "finding", json_text(finding), "remedy",
                                                  json_text(remedy && *remedy ? remedy : NULL)));
    free(finding);
}

static void check_gate(struct exam *exam)
{
    struct diagnosis why;
    bool shut = diagnose_gate(&exam->privileges, &why);

    if (shut && exam->privileges.gate == PERF_GATE_ABSENT)
        report(exam, "perf", "blocked", why.remedy, "%s", why.cause);
    else
        report(exam, "perf", "ok", NULL, "the kernel has perf events");

    if (shut && exam->privileges.gate != PERF_GATE_ABSENT)
        report(exam, "seccomp", "blocked", why.remedy, "%s", why.cause);
    else
        report(exam, "seccomp", "ok", NULL,
               exam->privileges.seccomp ? "a filter is installed, and lets perf_event_open through"
                                        : "no filter");
}

static void check_pmu(struct exam *exam)
{
    const struct host *host = exam->host;
    struct buffer names = {0};
    struct diagnosis why;

    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].kind == PMU_DEVICE_CORE)
            buffer_printf(&names, "%s%s", names.length ? ", " : "", host->devices[i].name);
    if (names.length) {
        report(exam, "pmu", "ok", NULL, "hardware counters through %s", names.data);
    } else {
        diagnose_no_pmu(host, &why);
        report(exam, "pmu", host->device_count ? "blocked" : "limited", why.remedy, "%s",
               why.cause);
    }
    buffer_free(&names);
}

static void check_paranoid(struct exam *exam)
{
    static const char *const allowed[] = {
        "everything",
        "whole CPUs, but not tracepoints' fields",
        "their own processes with kernel time, but not whole CPUs",
        "only their own processes, in user space",
    };
    const struct privileges *privileges = &exam->privileges;
    int level = privileges->paranoid;
    const char *rights = allowed[level < -1 ? 0 : level > 2 ? 3 : level + 1];
    const char *remedy = "run \"sudo sysctl kernel.perf_event_paranoid=0\", and put that setting "
                         "in /etc/sysctl.d to keep it";

    if (!privileges->has_paranoid)
        report(exam, "paranoid", "limited", NULL, "perf_event_paranoid cannot be read");
    else if (privileges_forbid_everything(privileges))
        report(exam, "paranoid", "blocked", remedy,
               "perf_event_paranoid is %d: ordinary users may count nothing", level);
    else if (privileges_exempt(privileges))
        report(exam, "paranoid", "ok", NULL,
               "perf_event_paranoid is %d, which does not bind this privileged process", level);
    else
        report(exam, "paranoid", level > 0 ? "limited" : "ok", level > 0 ? remedy : NULL,
               "perf_event_paranoid is %d: ordinary users may count %s", level, rights);
}

static void check_capabilities(struct exam *exam)
{
    const struct privileges *privileges = &exam->privileges;
    const char *name = "capabilities";
    const char *held = !privileges->cap_sys_admin ? "CAP_PERFMON"
                       : privileges->cap_perfmon  ? "CAP_PERFMON and CAP_SYS_ADMIN"
                                                  : "CAP_SYS_ADMIN";
    bool any = privileges->cap_perfmon || privileges->cap_sys_admin;
    bool needed = privileges->paranoid > 0;
    bool total = privileges_forbid_everything(privileges);
    const char *remedy =
        total ? "run as root, or with CAP_SYS_ADMIN"
              : "run as root, or grant it with: sudo setcap cap_perfmon+ep PATH/pmudb";

    if (any && privileges->user_namespace)
        report(exam, name, needed ? "limited" : "ok",
               needed ? "run outside the user namespace (rootless container)" : NULL,
               "has %s only inside a user namespace, which perf does not honour", held);
    else if (any && total)
        report(exam, name, "limited", remedy, "has %s, which is not enough at level %d", held,
               privileges->paranoid);
    else if (any)
        report(exam, name, "ok", NULL, "has %s", held);
    else
        report(exam, name, needed ? "limited" : "ok", needed ? remedy : NULL,
               "has neither CAP_PERFMON nor CAP_SYS_ADMIN");
}

/* The recorder raises its soft limit, so only the hard one matters. */
static void check_descriptors(struct exam *exam, rlim_t limit)
{
    uintmax_t spare = limit > OTHER_DESCRIPTORS ? limit - OTHER_DESCRIPTORS : 0;
    uintmax_t events = spare / exam->host->cpu_count;
    bool ample = events >= COMFORTABLE_EVENTS;

    report(exam, "descriptors", ample ? "ok" : "limited",
           ample ? NULL : "raise the hard limit (ulimit -Hn, or LimitNOFILE in a unit)",
           "the limit of %ju open files holds about %ju events on every CPU", (uintmax_t)limit,
           events);
}

static void check_tracefs(struct exam *exam)
{
    struct diagnosis why;
    char *tracefs = host_tracefs(exam->host, &why);

    if (tracefs)
        report(exam, "tracefs", "ok", NULL, "mounted at %s", tracefs);
    else
        report(exam, "tracefs", "blocked", why.remedy, "%s", why.cause);
    free(tracefs);
}

json_t *doctor_answer(struct error *err)
{
    struct host *host = host_discover(NULL, err);
    struct rlimit files = {0};

    if (!host)
        return NULL;
    struct exam exam = {.host = host, .checks = json_array()};
    const struct privileges *privileges = &exam.privileges;
    privileges_read(&exam.privileges);
    getrlimit(RLIMIT_NOFILE, &files);

    check_gate(&exam);
    check_pmu(&exam);
    check_paranoid(&exam);
    check_capabilities(&exam);
    check_descriptors(&exam, files.rlim_max);
    check_tracefs(&exam);

    json_t *body = json_pack(
        "{so so so sb sb sI}", "checks", exam.checks, "abilities", abilities_json(host, privileges),
        "paranoid", privileges->has_paranoid ? json_integer(privileges->paranoid) : json_null(),
        "cap_perfmon", privileges->cap_perfmon, "cap_sys_admin", privileges->cap_sys_admin,
        "descriptor_limit", (json_int_t)files.rlim_max);
    host_free(host);
    return body;
}
