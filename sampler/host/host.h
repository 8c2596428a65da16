/* The machine: its CPUs and PMUs, what it allows, and whose work is counted. */
#ifndef PMUDB_SAMPLER_HOST_HOST_H
#define PMUDB_SAMPLER_HOST_HOST_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "capture/model/model.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"

/*
 * Reading procfs and sysfs once. Every function takes a printf format for the path, which by
 * convention begins with the host's root: sysroot_read("%s/proc/version", host->root).
 */

/* The cpuinfo of 8,192 x86 CPUs is about half of this. */
#define SYSROOT_FILE_LIMIT ((size_t)32 * 1024 * 1024)

/*
 * The file's text without trailing white space, for the caller to free. NULL if it cannot be read,
 * is past the limit or holds a NUL byte.
 */
char *sysroot_read(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns false, and changes nothing, unless the file is one number. */
bool sysroot_read_int(int64_t *value, const char *format, ...) PRINTF_LIKE(2, 3);

bool sysroot_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* A folder's entries in natural order (cpu2 before cpu10), ended by NULL; none if unreadable. */
char **sysroot_list(const char *format, ...) PRINTF_LIKE(1, 2);
void sysroot_list_free(char **names);

/* A PMU as the kernel describes it under /sys/bus/event_source/devices. */

enum pmu_device_kind {
    PMU_DEVICE_CORE,   /* a CPU's own counters; open on any of cpus, or on a task */
    PMU_DEVICE_UNCORE, /* shared by several CPUs; open with pid -1 on each of cpus, and no others */
    PMU_DEVICE_OTHER,  /* tied to no CPUs, so cpus is empty: software, tracepoint, msr */
    PMU_DEVICE_TRACE,  /* yields a trace or needs a target, never a plain count: SPE, kprobe */
};

/* The values of perf_event_attr's config, config1, config2 and config3. */
#define PMU_CONFIG_WORDS 4
struct pmu_config {
    uint64_t word[PMU_CONFIG_WORDS];
};

/* A file of format/. A value fills the mask's bits from the lowest up, so it may be split. */
struct pmu_field {
    char *name;
    int word;
    uint64_t mask;
};

/* A file of events/. */
struct pmu_event {
    char *name;
    char *terms;   /* as in "event=0x11,umask=1" */
    double scale;  /* 1 when there is no .scale */
    char *unit;    /* NULL when there is no .unit */
    bool snapshot; /* a level, not a running count */
};

/* A file of caps/. */
struct pmu_cap {
    char *name;
    char *value;
};

struct pmu_device {
    char *name;
    uint32_t type; /* for perf_event_attr.type */
    enum pmu_device_kind kind;
    struct cpu_list cpus;
    char *identifier; /* the model, which system PMUs give; else NULL */
    struct pmu_field *fields;
    size_t field_count;
    struct pmu_event *events;
    size_t event_count;
    struct pmu_cap *caps;
    size_t cap_count;
};

/* Look-ups ignore letter case, and return NULL when there is no such name. */
const struct pmu_event *pmu_device_event(const struct pmu_device *device, const char *name);
const char *pmu_device_cap(const struct pmu_device *device, const char *name);

/*
 * Applies what perf takes between slashes, on top of config: "event=0x11,long", "cpu_cycles" or
 * "cycles,source=3". A bare word is a named event, else a field set to 1. A field that a named
 * event leaves open ("source=?") must be given. If event is not NULL, it receives the named event
 * used, for its scale and unit, or NULL.
 */
int pmu_device_encode(const struct pmu_device *device, const char *terms, struct pmu_config *config,
                      const struct pmu_event **event, struct error *err);

/* What a machine is: its CPUs, their clusters and its PMU devices, read from procfs and sysfs. */

enum host_arch {
    HOST_ARCH_OTHER,
    HOST_ARCH_ARM,
    HOST_ARCH_X86,
    HOST_ARCH_RISCV,
    HOST_ARCH_POWER,
    HOST_ARCH_LOONGARCH,
};

struct host_cpu {
    int number;
    bool online;
    /*
     * "0x41d03" on Arm. Elsewhere it is what Linux's map files match: "GenuineIntel-6-5E-3"
     * (vendor, family, model, stepping), "0x489-0x8000000000000007-0x4210427" or POWER's
     * "0x004e0203". Empty if the CPU could not be identified, which is usual for an offline one.
     */
    const char *cpuid;
    uint32_t midr;      /* with variant and revision; 0 unless it is an identified Arm CPU */
    const char *model;  /* the kernel's name for a CPU that is not Arm, or NULL */
    const char *origin; /* of the identity: "midr_el1", "cpuinfo", "cluster", or NULL */
    size_t cluster;     /* an index into the host's clusters */
};

/*
 * The CPUs that share a cpuid and a core PMU. Each CPU is in exactly one. Two clusters can have
 * the same device, when a device tree gives big and little cores a single PMU node.
 */
struct host_cluster {
    const char *cpuid;
    uint32_t midr;                /* of its first CPU */
    struct cpu_list cpus;         /* offline ones included */
    const struct pmu_device *pmu; /* NULL when no core PMU covers these CPUs */
};

/* A kind of core. */
struct host_kind {
    const char *cpuid;
    uint32_t midr;
};

struct host {
    struct arena arena; /* of the ids, models and notes */
    char *root;         /* put before every path; "" for this machine */
    enum host_arch arch;
    char *name;            /* the host name, or NULL */
    char *kernel;          /* its release, or NULL */
    char *board;           /* the board's model, or NULL */
    struct host_cpu *cpus; /* every present CPU, in order; the numbers may have holes */
    size_t cpu_count;
    struct cpu_list present;
    struct cpu_list online;        /* at the time of discovery */
    struct host_cluster *clusters; /* in order of first CPU */
    size_t cluster_count;
    struct host_kind *kinds; /* the biggest first; some may be on CPUs that cannot be told apart */
    size_t kind_count;
    struct pmu_device *devices;
    size_t device_count;
    int threads_per_core;         /* 0 if unknown */
    int packages;                 /* 0 if unknown */
    ARENA_LIST(const char) notes; /* doubts about the identification, as sentences */
};

/* sysroot is a folder that stands in for /, or NULL. It needs only proc/cpuinfo. */
struct host *host_discover(const char *sysroot, struct error *err);
void host_free(struct host *host); /* accepts NULL */

/* Whether host is the running machine, so that perf_event_open says something about it. */
bool host_is_live(const struct host *host);

/* NULL when there is none. Device names ignore letter case. */
const struct host_cpu *host_cpu(const struct host *host, int number);
const struct pmu_device *host_device(const struct host *host, const char *name);

/* One more than its highest CPU number, to size an array by. */
size_t host_cpu_limit(const struct host *host);

/* Reads afresh which CPUs are online. Without a sysfs to ask, they are the ones discovered. */
void host_read_online(const struct host *host, struct cpu_list *online);

/*
 * The id that the CPUID "host" stands for: the biggest core's, and on Arm its whole MIDR, since
 * metrics depend on the revision. NULL if no CPU was identified.
 */
const char *host_id(struct host *host);

/* Adds what makes runs comparable, as far as it is known: kernel, cpu, governor and version. */
void host_add_facts(const struct host *host, struct arena *arena, struct labels *facts);

/* False also without sysfs, as in some containers, where nothing is known. */
bool host_lacks_core_pmu(const struct host *host);

/* Whether the cluster counts by Arm's common event numbers. Apple's cores have their own. */
bool host_has_arm_events(const struct host *host, const struct host_cluster *cluster);

/* Whether device is Linux's ARMv7 driver, whose cycle counter is 0xff whatever the core. */
bool host_is_armv7_driver(const struct pmu_device *device);

/*
 * How many programmable counters a cluster has for one group, found by running ever larger ones;
 * a fixed cycle counter is extra. 0 if that cannot be tried: no PMU, no permission, or a sysroot.
 */
int host_probe_counters(const struct host *host, const struct host_cluster *cluster);

/* The CPUID "host", which the catalogue cannot resolve, since it knows nothing of this machine. */

/*
 * Replaces each value of the named parameter that is "host", in any letter case, by host_id() of
 * this machine, or of the parameter `sysroot`. Fails only if there is such a value and no id.
 */
int host_alias_expand(struct params *params, const char *name, struct error *err);

/* A thread's own events are put on a PMU only while it runs there, so a trial must move to it. */

struct affinity {
    cpu_set_t cpus[CPU_LIST_LIMIT / CPU_SETSIZE];
    bool moved;
};

/* Moves the calling thread to cpu, if it may run there, and notes in before where it could run. */
void affinity_move(int cpu, struct affinity *before);
void affinity_restore(const struct affinity *before);

/* Gets the sampling thread its CPU on time, even on a busy machine. */

/*
 * Does what it is allowed to for the calling thread, unless the user has chosen a priority.
 * Gives whether there is anything to restore, which must be done before starting a command.
 */
bool priority_raise(void);
void priority_restore(void);

/* The perf_event_open system call, for which libc has no wrapper. */

/* Adds PERF_FLAG_FD_CLOEXEC to flags. Returns a descriptor, or -1 and errno. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
              unsigned long flags);

/* Opens an event on its own and closes it again. Returns the errno, or 0 if it opened. */
int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

/* What stands between this process and perf_event_open. */

enum perf_gate {
    PERF_GATE_OPEN,     /* the call reaches the kernel's perf code */
    PERF_GATE_ABSENT,   /* the kernel has none */
    PERF_GATE_FILTERED, /* seccomp answers in its place */
    PERF_GATE_FATAL,    /* seccomp kills a process that makes the call */
};

struct privileges {
    enum perf_gate gate;
    bool seccomp; /* some filter is installed, whether or not it touches perf */
    bool has_paranoid;
    int paranoid; /* kernel.perf_event_paranoid */
    bool cap_perfmon;
    bool cap_sys_admin;
    bool user_namespace; /* whose capabilities perf does not honour */
};

/* Under a seccomp filter this tries the call in a child process, so it is safe where fatal. */
void privileges_read(struct privileges *privileges);

/* Whether a capability exempts the process from perf_event_paranoid's levels up to 2. */
bool privileges_exempt(const struct privileges *privileges);

/* Whether one of the levels above 2, which Debian, Ubuntu and Android patch in, is in force. */
bool privileges_forbid_everything(const struct privileges *privileges);

/* Whose work is counted. */

enum {
    SCOPE_MAX_LIST = 256 /* processes, threads or cgroups */
};

struct cgroup {
    char *folder;
    int fd;
};

struct scope {
    enum capture_scope kind;
    struct cpu_list cpus; /* offline ones included */
    pid_t pid;            /* the waiting command, or the first of ids; 0 before a command starts */
    pid_t *ids;           /* of the processes or threads */
    size_t id_count;
    struct cgroup *cgroups; /* of which none is inside another */
    size_t cgroup_count;
};

/* The whole machine. The other calls narrow it. */
void scope_init(struct scope *scope, const struct host *host);
int scope_set_cpus(struct scope *scope, const struct host *host, const char *list,
                   struct error *err);
/*
 * Each takes a list with commas, and may be called again. A cgroup is a folder, or a path within
 * the cgroup hierarchy as in /proc/PID/cgroup. kind says whether ids are processes or threads.
 */
int scope_add_cgroups(struct scope *scope, const char *list, struct error *err);
int scope_add_ids(struct scope *scope, enum capture_scope kind, const char *list,
                  const struct reporter *reporter, struct error *err);
void scope_free(struct scope *scope);

/* Whether counts follow tasks from CPU to CPU. */
bool scope_is_task(const struct scope *scope);
/* Whether it counts all that runs on its CPUs. */
bool scope_is_whole_cpus(const struct scope *scope);
/* For people: "machine", "cpus 0-3", "pid 7". The caller frees it. */
char *scope_describe(const struct scope *scope);

/* The threads that a task scope has now, for the caller to free. None once they are gone. */
pid_t *scope_threads(const struct scope *scope, size_t *count);

/* The threads of a process, or for 0 all processes; in order, for the caller to free. */
pid_t *proc_list_ids(pid_t pid, size_t *count);
/* The process that a thread is part of, or 0 if it is gone. */
pid_t proc_process_of(pid_t tid);

/* Turns a failed perf_event_open into its true cause and a remedy. */

/* The arguments of the call that failed. */
struct perf_attempt {
    const struct perf_event_attr *attr;
    pid_t pid; /* -1 for a whole CPU; for a cgroup, its descriptor */
    int cpu;
    bool cgroup;
    bool in_group; /* it was to join a leader */
};

#define DIAGNOSIS_TEXT_SIZE 256

/* Both texts are clauses, with no capital and no full stop. The remedy may be empty. */
struct diagnosis {
    char cause[DIAGNOSIS_TEXT_SIZE];
    char remedy[DIAGNOSIS_TEXT_SIZE];
};

/*
 * One errno has many causes, so this reads the process's privileges and may open and close a few
 * trial events. error_number is the errno of the failed call.
 */
void diagnose_open(const struct host *host, const struct perf_attempt *attempt, int error_number,
                   struct diagnosis *diagnosis);

/* The diagnosis of a hardware event on a machine whose kernel lists no core PMU. */
void diagnose_no_pmu(const struct host *host, struct diagnosis *diagnosis);

/* Returns true, with a diagnosis, if the system call itself is absent or filtered. */
bool diagnose_gate(const struct privileges *privileges, struct diagnosis *diagnosis);

/* Where tracefs is mounted and readable, for the caller to free; else NULL, with a diagnosis. */
char *host_tracefs(const struct host *host, struct diagnosis *diagnosis);

/* Fills err with "cause; remedy", and returns -1. */
int diagnosis_error(const struct diagnosis *diagnosis, struct error *err);

#endif
