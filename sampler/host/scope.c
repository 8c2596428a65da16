/* Whose work is counted. */
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"

void scope_init(struct scope *scope, const struct host *host)
{
    *scope = (struct scope){.kind = CAPTURE_SCOPE_MACHINE, .cpus = host->present};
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

static int open_cgroup(const char *name, struct cgroup *cgroup, struct error *err)
{
    char *mount = NULL, *path;

    cgroup->fd = name[0] == '/' ? open_cgroup_folder(name) : -1;
    if (cgroup->fd < 0 && !(mount = find_cgroup_mount()))
        return error_set(err, ERROR_NOT_FOUND, "no cgroup file system is mounted");
    path = mount ? xasprintf("%s/%s", mount, name + strspn(name, "/")) : xstrdup(name);
    free(mount);
    if (cgroup->fd < 0)
        cgroup->fd = open_cgroup_folder(path);
    cgroup->folder = cgroup->fd >= 0 ? realpath(path, NULL) : NULL;
    if (!cgroup->folder) {
        error_set(err, ERROR_NOT_FOUND, "there is no cgroup '%s': cannot open %s", name, path);
        descriptor_close(&cgroup->fd);
    }
    free(path);
    return cgroup->folder ? 0 : -1;
}

static bool is_within(const struct cgroup *inner, const struct cgroup *outer)
{
    size_t length = strlen(outer->folder);

    return strncmp(inner->folder, outer->folder, length) == 0 &&
           (!inner->folder[length] || inner->folder[length] == '/');
}

static void cgroup_close(struct cgroup *cgroup)
{
    close(cgroup->fd);
    free(cgroup->folder);
}

/* A cgroup counts those inside it too, so naming both would count them twice. */
static int add_cgroup(struct scope *scope, const char *name, struct error *err)
{
    struct cgroup added;
    size_t kept = 0;

    if (scope->cgroup_count == SCOPE_MAX_LIST)
        return error_set(err, ERROR_LIMIT, "-G takes at most %d cgroups", SCOPE_MAX_LIST);
    if (open_cgroup(name, &added, err) < 0)
        return -1;
    for (size_t i = 0; i < scope->cgroup_count; i++) {
        if (is_within(&added, &scope->cgroups[i])) {
            cgroup_close(&added);
            return 0;
        }
    }
    for (size_t i = 0; i < scope->cgroup_count; i++) {
        if (is_within(&scope->cgroups[i], &added))
            cgroup_close(&scope->cgroups[i]);
        else
            scope->cgroups[kept++] = scope->cgroups[i];
    }
    scope->cgroup_count = kept;
    *ARRAY_PUSH(scope->cgroups, scope->cgroup_count) = added;
    return 0;
}

int scope_add_cgroups(struct scope *scope, const char *list, struct error *err)
{
    scope->kind = CAPTURE_SCOPE_CGROUP;
    /* A comma may be part of a name. */
    int rc = add_cgroup(scope, list, err);

    if (rc == 0 || !strchr(list, ','))
        return rc;

    char *copy = xstrdup(list), *rest = copy;

    for (rc = 0; rc == 0 && rest;) {
        const char *name = strsep(&rest, ",");

        rc = *name ? add_cgroup(scope, name, err)
                   : error_set(err, ERROR_USAGE, "a name is missing in the list '%s'", list);
    }
    free(copy);
    return rc;
}

static int add_id(struct scope *scope, const char *text, const struct reporter *reporter,
                  struct error *err)
{
    const char *noun = scope->kind == CAPTURE_SCOPE_THREAD ? "thread" : "process";
    int64_t id;

    if (!number_parse_int(text, &id) || id < 1 || id > INT_MAX)
        return error_set(err, ERROR_USAGE, "a %s must be a whole number from 1 to %d, not '%s'",
                         scope->kind == CAPTURE_SCOPE_THREAD ? "tid" : "pid", INT_MAX, text);

    pid_t process = proc_process_of((pid_t)id);

    if (!process)
        return error_set(err, ERROR_NOT_FOUND, "there is no %s %d", noun, (int)id);
    if (scope->kind == CAPTURE_SCOPE_PROCESS && process != id) {
        reporter_warn(reporter,
                      "%d is a thread of process %d, and -p counts all of that; -t counts one",
                      (int)id, (int)process);
        id = process;
    }
    for (size_t i = 0; i < scope->id_count; i++)
        if (scope->ids[i] == id)
            return 0;
    if (scope->id_count == SCOPE_MAX_LIST)
        return error_set(err, ERROR_LIMIT, "a list has at most %d ids", SCOPE_MAX_LIST);
    *ARRAY_PUSH(scope->ids, scope->id_count) = (pid_t)id;
    scope->pid = scope->ids[0];
    return 0;
}

int scope_add_ids(struct scope *scope, enum capture_scope kind, const char *list,
                  const struct reporter *reporter, struct error *err)
{
    char *copy = xstrdup(list), *rest = text_trim(copy);
    int rc = 0;

    scope->kind = kind;
    /* As pgrep and pidof give them, too. */
    while (rc == 0 && rest) {
        rc = add_id(scope, strsep(&rest, ", \n"), reporter, err);
        rest = rest ? rest + strspn(rest, " ") : NULL;
    }
    free(copy);
    return rc;
}

void scope_free(struct scope *scope)
{
    for (size_t i = 0; i < scope->cgroup_count; i++)
        cgroup_close(&scope->cgroups[i]);
    free(scope->cgroups);
    free(scope->ids);
    *scope = (struct scope){0};
}

bool scope_is_task(const struct scope *scope)
{
    return scope->kind == CAPTURE_SCOPE_COMMAND || scope->id_count > 0;
}

bool scope_is_whole_cpus(const struct scope *scope)
{
    return scope->kind == CAPTURE_SCOPE_MACHINE || scope->kind == CAPTURE_SCOPE_CPUS;
}

char *scope_describe(const struct scope *scope)
{
    struct buffer list = {0};

    for (size_t i = 0; i < scope->id_count; i++)
        buffer_printf(&list, "%s%d", i ? "," : "", (int)scope->ids[i]);
    for (size_t i = 0; i < scope->cgroup_count; i++)
        buffer_printf(&list, "%s%s", i ? "," : "", scope->cgroups[i].folder);

    char *subject = scope->kind == CAPTURE_SCOPE_CPUS ? cpu_list_format(&scope->cpus) : list.data;
    char *text = capture_scope_format(scope->kind, subject);

    free(subject);
    return text;
}

pid_t *scope_threads(const struct scope *scope, size_t *count)
{
    pid_t *threads = NULL;

    *count = 0;
    if (scope->kind == CAPTURE_SCOPE_COMMAND)
        *ARRAY_PUSH(threads, *count) = scope->pid;
    for (size_t i = 0; i < scope->id_count; i++) {
        size_t own_count = 1;
        pid_t *own =
            scope->kind == CAPTURE_SCOPE_PROCESS ? proc_list_ids(scope->ids[i], &own_count) : NULL;

        for (size_t k = 0; k < own_count; k++)
            *ARRAY_PUSH(threads, *count) = own ? own[k] : scope->ids[i];
        free(own);
    }
    return threads;
}

pid_t *proc_list_ids(pid_t pid, size_t *count)
{
    char **names = pid ? sysroot_list("/proc/%d/task", (int)pid) : sysroot_list("/proc");
    pid_t *ids = NULL;
    int64_t id;

    *count = 0;
    for (char **name = names; *name; name++)
        if (number_parse_int(*name, &id))
            *ARRAY_PUSH(ids, *count) = (pid_t)id;
    sysroot_list_free(names);
    return ids;
}

/* /proc shows a thread under its own id too, with all the threads of its process. */
pid_t proc_process_of(pid_t tid)
{
    static const char key[] = "\nTgid:";
    char *status = sysroot_read("/proc/%d/status", (int)tid);
    const char *line = status ? strstr(status, key) : NULL;
    long process = line ? strtol(line + strlen(key), NULL, 10) : 0;

    free(status);
    return (pid_t)process;
}
