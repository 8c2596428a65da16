/* The signals that must not end a command on the spot. */
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* Caught and not ignored, since a recorded command would inherit that. */
void signal_survive(int signal_number)
{
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};

    sigaction(signal_number, &action, NULL);
}

int stop_signals_open(struct error *err)
{
    struct sigaction hangup;
    sigset_t signals;
    int fd;

    signal_survive(SIGPIPE);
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

/* The terminal sends Ctrl-C to the command too. Any other signal is ours to pass on. */
int stop_signal_for_command(void *context)
{
    struct signalfd_siginfo info;

    store_note_stop();
    if (read(*(const int *)context, &info, sizeof(info)) != sizeof(info))
        return SIGTERM;
    return info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL ? 0 : (int)info.ssi_signo;
}
