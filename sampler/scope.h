/* Whose work is counted. */
#ifndef PMUDB_SAMPLER_SCOPE_H
#define PMUDB_SAMPLER_SCOPE_H

#include <sys/types.h>

#include "sampler/host.h"

enum scope_kind {
    SCOPE_MACHINE,
    SCOPE_CPUS,
    SCOPE_CGROUP,
    SCOPE_COMMAND,
    SCOPE_PROCESS,
};

struct scope {
    enum scope_kind kind;
    struct cpu_list cpus; /* offline ones included */
    pid_t pid;            /* of the process or the waiting command; 0 before that is started */
    char *cgroup;         /* the folder, or NULL */
    int cgroup_fd;
};

/* The whole machine. The other calls narrow it. */
void scope_init(struct scope *scope, const struct host *host);
int scope_set_cpus(struct scope *scope, const struct host *host, const char *list,
                   struct error *err);
/* name is a folder, or a path within the cgroup hierarchy as in /proc/PID/cgroup. */
int scope_set_cgroup(struct scope *scope, const char *name, struct error *err);
int scope_set_process(struct scope *scope, pid_t pid, struct error *err);
void scope_free(struct scope *scope);

/* Whether counts follow tasks from CPU to CPU. */
bool scope_is_task(const struct scope *scope);
/* For people: "machine", "cpus 0-3", "pid 7". The caller frees it. */
char *scope_describe(const struct scope *scope);

/* The threads that a task scope has now, for the caller to free. None once the process is gone. */
pid_t *scope_threads(const struct scope *scope, size_t *count);

#endif
