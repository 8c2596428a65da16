/* Starting one of pmudb's hidden commands. The service is threaded, so it cannot simply fork. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "service/api/internal.h"

pid_t worker_spawn(const char *command, const char *database, int input, int output)
{
    const char *argv[] = {"pmudb", command, "--db", database, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t pid;

    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawn(&pid, "/proc/self/exe", &files, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? -1 : pid;
}
