/* Read-only connections to the database, each lent to one request at a time. */
#ifndef PMUDB_SERVICE_STORE_POOL_H
#define PMUDB_SERVICE_STORE_POOL_H

#include "schema/store.h"

struct store_pool;

struct loan {
    struct store *store;
    uint64_t epoch; /* changes when another file takes the database's name */
};

struct store_pool *store_pool_new(const char *path);
/* Every loan must have been returned. Accepts NULL. */
void store_pool_free(struct store_pool *pool);

/* Waits if too many are lent. */
int store_pool_borrow(struct store_pool *pool, struct loan *loan, struct error *err);
void store_pool_return(struct store_pool *pool, struct loan *loan);
/* Ends the loan but leaves the store to the caller, who closes it: for a long stream. */
struct store *store_pool_keep(struct store_pool *pool, struct loan *loan);

#endif
