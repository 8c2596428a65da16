/* Changes to stored captures. Each runs its own transactions, and returns -1 on failure. */
#ifndef PMUDB_CAPTURE_MAINTAIN_H
#define PMUDB_CAPTURE_MAINTAIN_H

#include "capture/capture.h"

struct store;

/*
 * Clears up behind writers that died: stores `interrupted` for recorders, and deletes what is left
 * of imports and removals. For every command that writes; it writes nothing if all is well.
 */
int capture_recover(struct store *store, struct error *err);

/*
 * Hides the capture at once, deletes it in short steps and gives the space back. Refuses one that
 * is being recorded.
 */
int capture_remove(struct store *store, int64_t id, struct error *err);

int capture_add_mark(struct store *store, int64_t id, int64_t t_ns, const char *text,
                     struct error *err);

#endif
