/* Commits a live capture from a thread of its own, so that no tick waits for the database. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/base.h"
#include "sampler/record/internal.h"

/* The pause between commits. With their own time, a kill then loses well under a second. */
enum {
    COMMIT_PAUSE_MS = 400
};

struct committer {
    struct capture_writer *writer;
    void (*committed)(void *context);
    void *context;
    pthread_t thread;
    int stop_fd; /* either side writes it to end the other */
    bool failed;
    struct error error;
};

static void *commit_until_stopped(void *argument)
{
    struct committer *committer = argument;
    struct pollfd stop = {.fd = committer->stop_fd, .events = POLLIN};

    while (poll(&stop, 1, COMMIT_PAUSE_MS) <= 0) {
        if (capture_writer_commit(committer->writer, &committer->error) < 0) {
            if (committer->error.kind == ERROR_BUSY)
                continue;
            committer->failed = true;
            eventfd_write(committer->stop_fd, 1);
        } else if (committer->committed) {
            committer->committed(committer->context);
        }
    }
    return NULL;
}

struct committer *committer_start(struct capture_writer *writer, void (*committed)(void *context),
                                  void *context, struct error *err)
{
    struct committer *committer = xmalloc(sizeof(*committer));

    *committer = (struct committer){.writer = writer, .committed = committed, .context = context};
    committer->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (committer->stop_fd >= 0) {
        errno = pthread_create(&committer->thread, NULL, commit_until_stopped, committer);
        if (errno == 0)
            return committer;
    }
    error_errno(err, "cannot start the thread that writes the capture");
    if (committer->stop_fd >= 0)
        close(committer->stop_fd);
    free(committer);
    return NULL;
}

int committer_failure_fd(const struct committer *committer)
{
    return committer->stop_fd;
}

int committer_stop(struct committer *committer, struct error *err)
{
    bool failed;

    if (!committer)
        return 0;
    eventfd_write(committer->stop_fd, 1);
    pthread_join(committer->thread, NULL);
    failed = committer->failed;
    if (failed)
        *err = committer->error;
    close(committer->stop_fd);
    free(committer);
    return failed ? -1 : 0;
}
