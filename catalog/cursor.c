#include "catalog/cursor.h"

bool cursor_next(struct cursor *cursor)
{
    cursor->column = 0;
    cursor->status = store_step(cursor->store, cursor->statement, cursor->err);
    return cursor->status > 0;
}

const char *cursor_text(struct cursor *cursor)
{
    return arena_strdup(cursor->arena, column_text(cursor->statement, cursor->column++));
}

int64_t cursor_id(struct cursor *cursor)
{
    return sqlite3_column_int64(cursor->statement, cursor->column++);
}

int cursor_int(struct cursor *cursor)
{
    return sqlite3_column_int(cursor->statement, cursor->column++);
}

int64_t cursor_optional(struct cursor *cursor)
{
    uint64_t value;

    return cursor_code(cursor, &value) ? (int64_t)value : -1;
}

double cursor_real(struct cursor *cursor)
{
    return sqlite3_column_double(cursor->statement, cursor->column++);
}

bool cursor_code(struct cursor *cursor, uint64_t *code)
{
    bool present = !column_is_null(cursor->statement, cursor->column);

    *code = (uint64_t)cursor_id(cursor);
    return present;
}

struct attributes cursor_attributes(struct cursor *cursor)
{
    return attributes_decode(cursor->arena, column_text(cursor->statement, cursor->column++));
}

void cursor_entry(struct cursor *cursor, struct configuration_entry *entry)
{
    entry->counter = cursor_text(cursor);
    entry->has_code = cursor_code(cursor, &entry->code);
    entry->count = cursor_optional(cursor);
    entry->cores = cursor_optional(cursor);
    entry->line = cursor_int(cursor);
    entry->attributes = cursor_attributes(cursor);
}

void cursor_metric(struct cursor *cursor, struct catalog_metric *metric)
{
    metric->name = cursor_text(cursor);
    metric->title = cursor_text(cursor);
    metric->description = cursor_text(cursor);
    metric->formula = cursor_text(cursor);
    metric->unit = cursor_text(cursor);
    metric->scale = cursor_real(cursor);
    metric->groups = cursor_text(cursor);
    metric->unsupported = cursor_text(cursor);
    metric->counter_set = cursor_text(cursor);
    metric->min_revision = cursor_int(cursor);
    metric->max_revision = cursor_int(cursor);
    metric->file = cursor_text(cursor);
    metric->attributes = cursor_attributes(cursor);
}
