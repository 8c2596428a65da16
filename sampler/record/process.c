/* A process whose end also ends a recording: the recorded command, or one that already ran. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "sampler/record/internal.h"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STOP_POLL_MS = 10,
    EXEC_BYTES = 1 << 20,
};
#define STOP_GRACE_NS (5 * NS_PER_S)
#define SETTLE_NS (2 * NS_PER_S)
#define SETTLE_POLL_NS (NS_PER_MS / 10)

void process_watch(struct process *process, pid_t pid)
{
    *process = PROCESS_NONE;
    process->pid = pid;
    process->fd = (int)syscall(SYS_pidfd_open, pid, 0);
}

/* Ours, with the variables in place of any of their names. The caller frees the list alone. */
static char **environment_with(char *const *variables)
{
    char **all = NULL;
    size_t count = 0;

    for (char **old = environ; *old; old++) {
        char *const *same = variables;

        while (*same && strncmp(*same, *old, strcspn(*same, "=") + 1) != 0)
            same++;
        if (!*same)
            *ARRAY_PUSH(all, count) = *old;
    }
    do
        *ARRAY_PUSH(all, count) = *variables;
    while (*variables++);
    return all;
}

/* Other threads may hold locks, so only async-signal-safe calls are allowed here. */
static _Noreturn void run_child(char *const *argv, char **environment, const struct rlimit *files,
                                int socket)
{
    sigset_t none;
    char go;
    int cause;

    setrlimit(RLIMIT_NOFILE, files);
    if (UNINTERRUPTED(read(socket, &go, 1)) != 1)
        _exit(STATUS_CANNOT_RUN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    environ = environment;
    execvp(argv[0], argv);
    cause = errno;
    send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int process_spawn(struct process *process, char *const *argv, char *const *variables,
                  const struct rlimit *files, const int *streams, struct error *err)
{
    int sockets[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return error_errno(err, "cannot start %s", argv[0]);
    /* If our parent left it ignored, the kernel would throw the exit status away. */
    signal(SIGCHLD, SIG_DFL);
    char **environment = environment_with(variables);

    pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        for (int fd = STDIN_FILENO; streams && fd <= STDERR_FILENO; fd++)
            dup2(streams[fd], fd);
        run_child(argv, environment, files, sockets[1]);
    }
    free(environment);
    if (pid < 0) {
        error_errno(err, "cannot start %s", argv[0]);
        close(sockets[0]);
        close(sockets[1]);
        return -1;
    }
    close(sockets[1]);
    process_watch(process, pid);
    process->socket = sockets[0];
    process->is_child = true;
    process->program = argv[0];
    return 0;
}

/* The child stays a zombie until process_close, so that its totals can still be read in /proc. */
static void look_for_end(struct process *process, int options)
{
    siginfo_t info = {0};

    /* Only the system call gives the usage. */
    if (UNINTERRUPTED(syscall(SYS_waitid, P_PID, process->pid, &info, WEXITED | WNOWAIT | options,
                              &process->usage)) < 0 ||
        info.si_pid != process->pid)
        return;
    process->ended = true;
    process->ended_ns = clock_monotonic_ns();
    process->status = info.si_status + (info.si_code == CLD_EXITED ? 0 : STATUS_SIGNALLED);
}

/* The peak is kept through an exec, and ours grows a little on the way there. */
struct command_usage process_usage(const struct process *process)
{
    int64_t peak_bytes = (int64_t)process->usage.ru_maxrss * 1024;

    return (struct command_usage){.elapsed_ns = process->ended_ns - process->released_ns,
                                  .user_ns = timeval_ns(process->usage.ru_utime),
                                  .system_ns = timeval_ns(process->usage.ru_stime),
                                  .peak_bytes = peak_bytes,
                                  .peak_is_bound = peak_bytes <= process->own_bytes + EXEC_BYTES};
}

void process_settle(const struct process *process)
{
    int64_t deadline = clock_monotonic_ns() + SETTLE_NS;
    struct buffer scratch = {0};
    struct task_stat stat;

    while (process->socket >= 0 && usage_read_stat(&scratch, process->pid, process->pid, &stat) &&
           stat.is_busy && clock_monotonic_ns() < deadline)
        clock_sleep_ns(SETTLE_POLL_NS);
    buffer_free(&scratch);
}

int process_release(struct process *process, struct error *err)
{
    struct buffer scratch = {0};
    ssize_t got;
    int cause;

    if (process->socket < 0)
        return 0;
    process->own_bytes = usage_read_rss(&scratch, process->pid, 0);
    buffer_free(&scratch);
    process->released_ns = clock_monotonic_ns();
    send(process->socket, "", 1, MSG_NOSIGNAL);
    got = UNINTERRUPTED(read(process->socket, &cause, sizeof(cause)));
    close(process->socket);
    process->socket = -1;
    if (got != sizeof(cause))
        return 0;
    look_for_end(process, 0);
    errno = cause;
    return error_errno(err, "cannot run %s", process->program);
}

bool process_has_ended(struct process *process)
{
    struct pollfd watch = {.fd = process->fd, .events = POLLIN};

    if (!process->pid || process->ended)
        return process->ended;
    if (process->is_child)
        look_for_end(process, WNOHANG);
    else if (process->fd >= 0)
        process->ended = poll(&watch, 1, 0) > 0;
    else
        process->ended = kill(process->pid, 0) < 0 && errno == ESRCH;
    return process->ended;
}

bool process_stop(struct process *process, int signal_number)
{
    int64_t deadline = clock_monotonic_ns() + STOP_GRACE_NS;
    struct pollfd watch = {.fd = process->fd, .events = POLLIN};

    if (!process->is_child || process_has_ended(process))
        return true;
    if (signal_number)
        kill(process->pid, signal_number);
    kill(process->pid, SIGCONT); /* a stopped process would leave the signal pending */
    while (!process_has_ended(process) && clock_monotonic_ns() < deadline)
        poll(&watch, 1, STOP_POLL_MS);
    return process->ended;
}

void process_close(struct process *process)
{
    if (process->socket >= 0) {
        close(process->socket);
        process->ended = true;
    }
    if (process->is_child && process->ended)
        UNINTERRUPTED(waitpid(process->pid, NULL, 0));
    if (process->fd >= 0)
        close(process->fd);
    *process = PROCESS_NONE;
}
