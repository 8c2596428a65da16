/* Ctrl-C, SIGTERM and SIGHUP, as a descriptor that a loop can wait on. */
#include <signal.h>
#include <sys/signalfd.h>

#include "cli/invocation/invocation.h"

int stop_signals_open(struct error *err)
{
    struct sigaction hangup;
    sigset_t signals;
    int fd;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Under nohup it is ignored, but blocking it would deliver it all the same. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return error_errno(err, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return fd;
}
