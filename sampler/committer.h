/* Commits a live capture from a thread of its own, so that no tick waits for the database. */
#ifndef PMUDB_SAMPLER_COMMITTER_H
#define PMUDB_SAMPLER_COMMITTER_H

#include "capture/writer.h"

struct committer;

/* committed, which may be NULL, is called on that thread after each commit. */
struct committer *committer_start(struct capture_writer *writer, void (*committed)(void *context),
                                  void *context, struct error *err);
/* A descriptor that becomes readable when a commit has failed. */
int committer_failure_fd(const struct committer *committer);
/* Ends the thread and frees it. Gives -1 if a commit failed. Accepts NULL. */
int committer_stop(struct committer *committer, struct error *err);

#endif
