/*
 * Writes one capture, tick by tick. The writer cuts ticks into spans, seals them and keeps
 * the summaries; its memory depends on the number of series, not on the number of ticks.
 *
 * Functions return -1 or NULL on failure. None may be called inside a transaction. Text is copied.
 */
#ifndef PMUDB_CAPTURE_WRITER_H
#define PMUDB_CAPTURE_WRITER_H

#include "capture/capture.h"

struct store;
struct capture_writer;

enum writer_mode {
    /*
     * Visible at once, as `recording`. add_series, append and mark only queue in memory, so they
     * never wait for the database, and one thread may call them while another is in commit.
     */
    WRITER_LIVE,
    /* Hidden until finish. append commits by itself, in short steps. One thread only. */
    WRITER_BULK,
};

/* Bytes of ticks that a live writer queues before append fails with ERROR_LIMIT. */
#define WRITER_MAX_QUEUE (256 << 20)

/* Creates the capture and takes its lock, after clearing up behind writers that died. */
struct capture_writer *capture_writer_open(struct store *store, const struct capture_info *info,
                                           enum writer_mode mode, struct error *err);

int64_t capture_writer_id(const struct capture_writer *writer);

/* Corrects info.started_ns, from the next commit on. */
void capture_writer_set_start(struct capture_writer *writer, int64_t started_ns);

/* Returns the series' slot: 0, 1, 2 and so on. It is NULL at the ticks already appended. */
int capture_writer_add_series(struct capture_writer *writer, const struct series *series,
                              struct error *err);

/*
 * Adds the interval of length dt_ns (>= 0) that ends at t_ns (>= 0, and after the last tick).
 * samples[slot] is each series' sample; series from `count` on are NULL. Coverage is stored as
 * given, so round it to the digits that mean something: each takes a byte.
 */
int capture_writer_append(struct capture_writer *writer, int64_t t_ns, int64_t dt_ns,
                          const struct sample *samples, size_t count, struct error *err);

/* Adds a mark with the next commit. */
int capture_writer_mark(struct capture_writer *writer, int64_t t_ns, const char *text,
                        struct error *err);

/*
 * Stores all that is queued, in one transaction, and applies keep_ns. It waits for the writers'
 * lock. A failure to get the lock loses nothing; after any other, only close is of use.
 */
int capture_writer_commit(struct capture_writer *writer, struct error *err);

/*
 * Commits and ends the capture in `state` (complete or interrupted). exit_status, if not NULL,
 * replaces the one in info.
 */
int capture_writer_finish(struct capture_writer *writer, enum capture_state state,
                          const int *exit_status, struct error *err);

/* Ends a bulk capture, but leaves it hidden and locked, for the caller to give it a state. */
int capture_writer_finish_hidden(struct capture_writer *writer, struct error *err);

/*
 * Frees the writer (NULL is fine) and releases the lock. Without a finish, a live capture is left
 * `interrupted` at its last commit and a bulk one is deleted.
 */
void capture_writer_close(struct capture_writer *writer);

#endif
