/* What the files of capture/sql share. */
#ifndef PMUDB_CAPTURE_SQL_INTERNAL_H
#define PMUDB_CAPTURE_SQL_INTERNAL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "capture/sql/sql.h"
#include "capture/storage/storage.h"

/* Why the authorizer said no, which SQLite's own message does not tell. */
struct refusal {
    bool refused;
    struct error why;
};

struct sql_query {
    struct store *store;
    struct sql_limits limits;
    struct refusal refusal;
    sqlite3_stmt *statement;
    int64_t deadline_ns;
    int64_t rows;
    bool truncated;
};

/* From now on the connection can only read this database. `refusal` must outlive that. */
void guard_install(sqlite3 *db, struct refusal *refusal);
int refuse_change(struct error *err);

/* Puts a faster table in the place of the `samples` view. Use it inside one snapshot only. */
int samples_table_install(struct store *store, struct error *err);

/* Planning a scan of the `samples` virtual table. */

/* In the order of the view. Those before SAMPLES_T_NS describe the series. */
enum samples_column {
    SAMPLES_CAPTURE,
    SAMPLES_SERIES,
    SAMPLES_COUNTER,
    SAMPLES_CPU,
    SAMPLES_DEVICE,
    SAMPLES_T_NS,
    SAMPLES_DT_NS,
    SAMPLES_VALUE,
    SAMPLES_COVERAGE,
};

enum samples_order {
    SAMPLES_BY_SERIES,
    SAMPLES_BY_TIME, /* only ever of one capture */
    SAMPLES_BY_TIME_DESCENDING,
};

struct samples_plan {
    enum samples_order order;
    /* Selects the series' columns of the table, then the slot. Its parameters are the scan's first
     * arguments. */
    const char *series_sql;
    int series_arguments;
    int64_t after_ns, until_ns; /* no tick outside (after, until] can match */
};

/* SQLite's xBestIndex. */
int samples_plan_choose(sqlite3_vtab *table, sqlite3_index_info *info);

/* The plan that xFilter's arguments stand for. */
struct samples_plan samples_plan_read(int number, const char *text, int argc, sqlite3_value **argv);

/* Random access to decoded samples within one snapshot, for joins that ask for one at a time. */

struct span_key {
    int64_t id, to_ns;
    size_t count;
};

/* A capture's spans in time order. */
struct span_list {
    int64_t capture;
    struct span_key *items;
    size_t count;
};

/* A tick, by its span's index in the list and its position there. */
struct tick_place {
    size_t span, position;
};

struct span_cache;
struct span_cache *span_cache_new(struct store *store);
void span_cache_free(struct span_cache *cache);

/* All give NULL on failure. A list lasts as long as the cache, the others until the next call. */
const struct span_list *span_cache_list(struct span_cache *cache, int64_t capture,
                                        struct error *err);
const struct span *span_cache_times(struct span_cache *cache, const struct span_list *list,
                                    size_t index, struct error *err);
const struct column *span_cache_column(struct span_cache *cache, const struct span_list *list,
                                       size_t index, size_t slot, struct error *err);

/* The first tick later than t_ns; {list->count, 0} if there is none. Gives -1 on failure. */
int span_cache_find(struct span_cache *cache, const struct span_list *list, int64_t t_ns,
                    struct tick_place *place, struct error *err);

#endif
