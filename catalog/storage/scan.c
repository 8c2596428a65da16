/* Reads a query's rows column by column, copying what must outlive the row into an arena. */
#include "catalog/storage/storage.h"

bool scan_next(struct scan *scan)
{
    scan->column = 0;
    scan->status = store_step(scan->store, scan->statement, scan->err);
    return scan->status > 0;
}

const char *scan_text(struct scan *scan)
{
    return arena_strdup(scan->arena, column_text(scan->statement, scan->column++));
}

int64_t scan_id(struct scan *scan)
{
    return sqlite3_column_int64(scan->statement, scan->column++);
}

int scan_int(struct scan *scan)
{
    return sqlite3_column_int(scan->statement, scan->column++);
}

int64_t scan_optional(struct scan *scan)
{
    uint64_t value;

    return scan_code(scan, &value) ? (int64_t)value : -1;
}

double scan_real(struct scan *scan)
{
    return sqlite3_column_double(scan->statement, scan->column++);
}

bool scan_code(struct scan *scan, uint64_t *code)
{
    bool present = !column_is_null(scan->statement, scan->column);

    *code = (uint64_t)scan_id(scan);
    return present;
}

struct attributes scan_attributes(struct scan *scan)
{
    return attributes_decode(scan->arena, column_text(scan->statement, scan->column++));
}

void scan_entry(struct scan *scan, struct configuration_entry *entry)
{
    entry->counter = scan_text(scan);
    entry->has_code = scan_code(scan, &entry->code);
    entry->count = scan_optional(scan);
    entry->cores = scan_optional(scan);
    entry->line = scan_int(scan);
    entry->attributes = scan_attributes(scan);
}

void scan_metric(struct scan *scan, struct catalog_metric *metric)
{
    metric->name = scan_text(scan);
    metric->title = scan_text(scan);
    metric->description = scan_text(scan);
    metric->formula = scan_text(scan);
    metric->unit = scan_text(scan);
    metric->scale = scan_real(scan);
    metric->groups = scan_text(scan);
    metric->unsupported = scan_text(scan);
    metric->counter_set = scan_text(scan);
    metric->min_revision = scan_int(scan);
    metric->max_revision = scan_int(scan);
    metric->file = scan_text(scan);
    metric->attributes = scan_attributes(scan);
}
