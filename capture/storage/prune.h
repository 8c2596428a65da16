/* Deleting samples. Functions return -1 on failure. */
#ifndef PMUDB_CAPTURE_STORAGE_PRUNE_H
#define PMUDB_CAPTURE_STORAGE_PRUNE_H

#include <stdint.h>

#include "common/error.h"

struct store;

/* Drops the sealed spans that end by until_ns, in the caller's transaction. */
int prune_until(struct store *store, int64_t capture, int64_t until_ns, struct error *err);

/* Deletes a capture if it is hidden, in short transactions, and gives the space back. */
int prune_hidden(struct store *store, int64_t capture, struct error *err);

/* Settles a capture whose writer is gone: a recording becomes interrupted, a hidden one goes. */
int prune_abandoned(struct store *store, int64_t capture, struct error *err);

#endif
