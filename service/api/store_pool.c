/* Read-only connections to the database, each lent to one request at a time. */
#include <pthread.h>

#include "common/base/base.h"
#include "schema/schema.h"
#include "service/api/internal.h"

struct store_pool {
    const char *path;
    struct gate gate;
    pthread_mutex_t mutex;
    struct store *idle[LIMIT_READERS];
    size_t n_idle;
    uint64_t epoch;
    uint64_t files;
};

struct store_pool *store_pool_new(const char *path, int size, const char *work)
{
    struct store_pool *pool = xcalloc(1, sizeof *pool);

    pool->path = path;
    gate_init(&pool->gate, size, work);
    pthread_mutex_init(&pool->mutex, NULL);
    return pool;
}

static void close_idle(struct store_pool *pool)
{
    while (pool->n_idle)
        store_close(pool->idle[--pool->n_idle]);
}

void store_pool_free(struct store_pool *pool)
{
    if (pool)
        close_idle(pool);
    free(pool);
}

static struct store *open_reader(const char *path, struct error *err)
{
    struct store *store = store_open(path, STORE_READ, err);

    /* The default of 2 MB is just too small for one series of a 10-million-sample capture. */
    if (store && store_exec(store, "PRAGMA cache_size = -4000", err) < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

int store_pool_borrow(struct store_pool *pool, struct request *request, struct loan *loan,
                      struct error *err)
{
    if (gate_enter(&pool->gate, request, LIMIT_WAIT_SECONDS, err) < 0)
        return -1;
    /* Someone may replace the database or its log; open connections would not notice. */
    uint64_t files = store_files_signature(pool->path);
    pthread_mutex_lock(&pool->mutex);
    if (files != pool->files) {
        close_idle(pool);
        pool->epoch++;
        pool->files = files;
    }
    loan->epoch = pool->epoch;
    loan->store = pool->n_idle ? pool->idle[--pool->n_idle] : NULL;
    pthread_mutex_unlock(&pool->mutex);

    if (!loan->store)
        loan->store = open_reader(pool->path, err);
    if (loan->store)
        return 0;
    gate_leave(&pool->gate);
    if (err->kind == ERROR_NOT_FOUND)
        err->kind = ERROR_BUSY; /* a 404 would speak of what was asked for */
    return -1;
}

void store_pool_return(struct store_pool *pool, struct loan *loan)
{
    pthread_mutex_lock(&pool->mutex);
    /* A frozen connection would miss what a user with more rights writes later. */
    bool reusable = loan->epoch == pool->epoch && !store_is_frozen(loan->store);
    if (reusable)
        pool->idle[pool->n_idle++] = loan->store;
    pthread_mutex_unlock(&pool->mutex);

    struct store *store = store_pool_keep(pool, loan);
    if (!reusable)
        store_close(store);
}

struct store *store_pool_keep(struct store_pool *pool, struct loan *loan)
{
    struct store *store = loan->store;

    loan->store = NULL;
    gate_leave(&pool->gate);
    return store;
}
