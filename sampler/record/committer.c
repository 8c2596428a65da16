/* Commits a live capture from a thread of its own, so that no tick waits for the database. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/base.h"
#include "sampler/record/internal.h"

/* The pause between commits. With their own time, a kill then loses well under a second. */
enum {
    COMMIT_PAUSE_MS = 500
};

struct committer {
    struct capture_writer *writer;
    void (*committed)(void *context);
    void *context;
    pthread_t thread;
    int wake_fd;    /* cuts the pause short */
    int failure_fd; /* written once failed is set */
    atomic_bool stopping;
    bool failed;
    struct error error;
};

static void *commit_until_stopped(void *argument)
{
    struct committer *committer = argument;
    struct pollfd wake = {.fd = committer->wake_fd, .events = POLLIN};
    eventfd_t wakes;

    for (;;) {
        if (poll(&wake, 1, COMMIT_PAUSE_MS) > 0)
            eventfd_read(wake.fd, &wakes);
        if (committer->stopping)
            return NULL;
        if (capture_writer_commit(committer->writer, &committer->error) == 0) {
            if (committer->committed)
                committer->committed(committer->context);
        } else if (committer->error.kind != ERROR_BUSY) {
            committer->failed = true;
            eventfd_write(committer->failure_fd, 1);
            return NULL;
        }
    }
}

static void committer_free(struct committer *committer)
{
    if (committer->wake_fd >= 0)
        close(committer->wake_fd);
    if (committer->failure_fd >= 0)
        close(committer->failure_fd);
    free(committer);
}

struct committer *committer_start(struct capture_writer *writer, void (*committed)(void *context),
                                  void *context, struct error *err)
{
    struct committer *committer = xmalloc(sizeof(*committer));

    *committer = (struct committer){.writer = writer,
                                    .committed = committed,
                                    .context = context,
                                    .wake_fd = eventfd(0, EFD_CLOEXEC),
                                    .failure_fd = eventfd(0, EFD_CLOEXEC)};
    if (committer->wake_fd >= 0 && committer->failure_fd >= 0) {
        errno = pthread_create(&committer->thread, NULL, commit_until_stopped, committer);
        if (errno == 0)
            return committer;
    }
    error_errno(err, "cannot start the thread that writes the capture");
    committer_free(committer);
    return NULL;
}

void committer_hurry(struct committer *committer)
{
    eventfd_write(committer->wake_fd, 1);
}

int committer_failure_fd(const struct committer *committer)
{
    return committer->failure_fd;
}

int committer_stop(struct committer *committer, struct error *err)
{
    bool failed;

    if (!committer)
        return 0;
    committer->stopping = true;
    committer_hurry(committer);
    pthread_join(committer->thread, NULL);
    failed = committer->failed;
    if (failed)
        *err = committer->error;
    committer_free(committer);
    return failed ? -1 : 0;
}
