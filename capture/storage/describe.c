/* Inserts the rows that describe a capture, in the caller's transaction. -1 is failure. */
#include <math.h>
#include <string.h>

#include "capture/storage/internal.h"
#include "catalog/model/model.h"
#include "common/text/text.h"

/* SQL clients fail on text that is not UTF-8, and a command line can hold any bytes. */
static void bind_repaired(sqlite3_stmt *statement, int index, const char *text)
{
    if (text && *text)
        sqlite3_bind_text(statement, index, text_repair(text, strlen(text)), -1, free);
}

static int insert_constants(struct store *store, int64_t id, const struct capture_info *info,
                            struct error *err)
{
    for (size_t i = 0; i < info->constant_count; i++) {
        const struct capture_constant *constant = &info->constants[i];

        if (isfinite(constant->value) &&
            store_run(store, err, "INSERT OR REPLACE INTO capture_constant VALUES (?, ?, ?)", "lsd",
                      id, constant->name, constant->value) < 0)
            return -1;
    }
    return 0;
}

int64_t describe_capture(struct store *store, const struct capture_info *info, const char *state,
                         struct error *err)
{
    sqlite3_stmt *insert = store_query(
        store, err,
        "INSERT INTO stored_capture (uid, name, state, started_ns, interval_ns, keep_ns,"
        " kept_from_ns, exit_status, host, command, scope, source)"
        " VALUES (ifnull(?, lower(hex(randomblob(16)))), ?, ?, ?, nullif(?, 0), nullif(?, 0),"
        " ?, ?, ?, ?, ?, ?)",
        "sssllll", info->uid, info->name, state, info->started_ns, info->interval_ns, info->keep_ns,
        info->kept_from_ns);

    if (!insert)
        return -1;
    if (info->has_exit_status)
        sqlite3_bind_int(insert, 8, info->exit_status);
    bind_repaired(insert, 9, info->host);
    bind_repaired(insert, 10, info->command);
    bind_repaired(insert, 11, info->scope);
    bind_repaired(insert, 12, info->source);
    if (store_step(store, insert, err) < 0) {
        if (sqlite3_extended_errcode(store_db(store)) == SQLITE_CONSTRAINT_UNIQUE)
            error_set(err, ERROR_INPUT, "capture '%s' is already here, or being imported",
                      info->name);
        return -1;
    }

    int64_t id = sqlite3_last_insert_rowid(store_db(store));

    return insert_constants(store, id, info, err) < 0 ? -1 : id;
}

int describe_series(struct store *store, int64_t capture, const struct series *series,
                    struct error *err)
{
    if (catalog_note_cpuid(store, series->cpuid, err) < 0)
        return -1;

    sqlite3_stmt *insert = store_query(
        store, err,
        "INSERT INTO stored_series (capture, slot, counter, event, cpu, device, kind, unit, title,"
        " name, cpuid, midr, mode, agg, average_cores, code, dropped)"
        " VALUES (?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?)",
        "lississsssslssi", capture, (int)series->slot, series->counter, series->event, series->cpu,
        series->device, series_kind_name(series->kind), series->unit, series->title, series->name,
        series->cpuid, (int64_t)series->midr, series->user_only ? "user" : "all",
        agg_name(series->agg), (int)series->average_cores);

    if (!insert)
        return -1;
    if (series->has_code)
        sqlite3_bind_int64(insert, 16, (int64_t)series->code);
    rows_bind_value(insert, 17, series->dropped);
    return store_step(store, insert, err);
}

int describe_mark(struct store *store, int64_t capture, int64_t t_ns, const char *text,
                  struct error *err)
{
    sqlite3_stmt *insert =
        store_query(store, err, "INSERT INTO stored_mark (capture, t_ns, text) VALUES (?, ?, ?)",
                    "ll", capture, t_ns);

    if (!insert)
        return -1;
    bind_repaired(insert, 3, text);
    return store_step(store, insert, err);
}
