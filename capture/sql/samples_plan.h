/* Planning a scan of the `samples` virtual table. */
#ifndef PMUDB_CAPTURE_SQL_SAMPLES_PLAN_H
#define PMUDB_CAPTURE_SQL_SAMPLES_PLAN_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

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

#endif
