/* Whose work is counted. */
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"

void scope_init(struct scope *scope, const struct host *host)
{
    *scope = (struct scope){.kind = CAPTURE_SCOPE_MACHINE, .cpus = host->present, .cgroup_fd = -1};
}

static int refuse_cpus(const struct host *host, const char *problem, const char *list,
                       struct error *err)
{
    char *online = cpu_list_format(&host->online);

    error_set(err, ERROR_INPUT, "the CPU list '%s' %s; online here: %s", list, problem, online);
    free(online);
    return -1;
}

int scope_set_cpus(struct scope *scope, const struct host *host, const char *list,
                   struct error *err)
{
    struct cpu_list usable;

    if (!cpu_list_parse(&scope->cpus, list) || cpu_list_count(&scope->cpus) == 0)
        return error_set(err, ERROR_USAGE, "'%s' is not a list of CPUs, such as 0-3,8, up to %d",
                         list, CPU_LIST_LIMIT - 1);
    usable = scope->cpus;
    cpu_list_intersect(&usable, &host->present);
    if (cpu_list_count(&usable) < cpu_list_count(&scope->cpus))
        return refuse_cpus(host, "names a CPU that does not exist", list, err);
    cpu_list_intersect(&usable, &host->online);
    if (cpu_list_count(&usable) == 0)
        return refuse_cpus(host, "names only offline CPUs", list, err);
    if (scope->kind == CAPTURE_SCOPE_MACHINE)
        scope->kind = CAPTURE_SCOPE_CPUS;
    return 0;
}

static int open_cgroup_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs info;

    if (fd < 0)
        return -1;
    if (fstatfs(fd, &info) == 0 &&
        (info.f_type == CGROUP2_SUPER_MAGIC || info.f_type == CGROUP_SUPER_MAGIC))
        return fd;
    close(fd);
    return -1;
}

/* The perf_event controller is in the unified hierarchy unless an older one has taken it. */
static char *find_cgroup_mount(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char strings[4096];
    char *found = NULL;

    if (!mounts)
        return NULL;
    while (getmntent_r(mounts, &entry, strings, sizeof(strings))) {
        bool has_controller =
            text_equal(entry.mnt_type, "cgroup") && hasmntopt(&entry, "perf_event");

        if (has_controller || (!found && text_equal(entry.mnt_type, "cgroup2"))) {
            free(found);
            found = xstrdup(entry.mnt_dir);
        }
    }
    endmntent(mounts);
    return found;
}

int scope_set_cgroup(struct scope *scope, const char *name, struct error *err)
{
    char *mount;

    scope->kind = CAPTURE_SCOPE_CGROUP;
    if (name[0] == '/' && (scope->cgroup_fd = open_cgroup_folder(name)) >= 0) {
        scope->cgroup = xstrdup(name);
        return 0;
    }
    mount = find_cgroup_mount();
    if (!mount)
        return error_set(err, ERROR_NOT_FOUND, "no cgroup file system is mounted");
    scope->cgroup = xasprintf("%s/%s", mount, name + strspn(name, "/"));
    free(mount);
    scope->cgroup_fd = open_cgroup_folder(scope->cgroup);
    if (scope->cgroup_fd < 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no cgroup '%s': cannot open %s", name,
                         scope->cgroup);
    return 0;
}

int scope_set_process(struct scope *scope, pid_t pid, struct error *err)
{
    size_t count;

    scope->kind = CAPTURE_SCOPE_PROCESS;
    scope->pid = pid;
    free(scope_threads(scope, &count));
    if (count == 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no process %d", (int)pid);
    return 0;
}

void scope_free(struct scope *scope)
{
    if (scope->cgroup && scope->cgroup_fd >= 0)
        close(scope->cgroup_fd);
    free(scope->cgroup);
    scope->cgroup = NULL;
}

bool scope_is_task(const struct scope *scope)
{
    return scope->kind == CAPTURE_SCOPE_COMMAND || scope->kind == CAPTURE_SCOPE_PROCESS;
}

bool scope_is_whole_cpus(const struct scope *scope)
{
    return scope->kind == CAPTURE_SCOPE_MACHINE || scope->kind == CAPTURE_SCOPE_CPUS;
}

char *scope_describe(const struct scope *scope)
{
    char *subject = scope->kind == CAPTURE_SCOPE_PROCESS ? xasprintf("%d", (int)scope->pid)
                    : scope->kind == CAPTURE_SCOPE_CPUS  ? cpu_list_format(&scope->cpus)
                                                         : xstrdup(scope->cgroup);
    char *text = capture_scope_format(scope->kind, subject);

    free(subject);
    return text;
}

pid_t *scope_threads(const struct scope *scope, size_t *count)
{
    pid_t *threads = NULL;
    int64_t id;

    *count = 0;
    if (scope->kind == CAPTURE_SCOPE_COMMAND) {
        *ARRAY_PUSH(threads, *count) = scope->pid;
        return threads;
    }
    char **names = sysroot_list("/proc/%d/task", (int)scope->pid);
    for (char **name = names; *name; name++)
        if (number_parse_int(*name, &id))
            *ARRAY_PUSH(threads, *count) = (pid_t)id;
    sysroot_list_free(names);
    return threads;
}
