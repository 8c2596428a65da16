/* Reads records that look-ups and loading share. */
#include "catalog/storage/storage.h"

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
