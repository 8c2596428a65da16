/* What the catalogues say of a file's counters: a clock rate is averaged over CPUs, not summed. */
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "common/text/text.h"
#include "importer/staging/internal.h"
#include "schema/schema.h"

static int apply_entry(struct import_job *job, struct lookup *lookup, struct arena *texts,
                       struct series *series, struct error *err)
{
    int known = lookup_has_counter(lookup, series->event, err);
    if (known <= 0)
        return known;
    const struct lookup_match *match = lookup_counter(lookup, series->event, err);
    if (!match)
        return -1;

    const struct lookup_event *event = match->event;
    bool is_reading = text_equal(event->class, "absolute") || text_equal(event->class, "activity");
    series->title = arena_strdup(texts, event->title);
    series->name = arena_strdup(texts, event->name);
    if (is_reading == (series->kind == SERIES_GAUGE)) {
        series->agg = agg_from_display(event->display, series->kind);
        series->average_cores = event->average_cores;
    } else if (is_reading) {
        return job_warn(job, 0, err,
                        "%s is a reading in the catalogue, but is imported as a count; a kind "
                        "column can say gauge",
                        series->counter);
    }
    return 0;
}

static int apply_all(struct import_job *job, struct lookup *lookup, struct series_table *table,
                     struct error *err)
{
    struct map firsts = {0}; /* the first series of each counter */
    int rc = 0;

    for (size_t slot = 0; rc == 0 && slot < table->count; slot++) {
        struct series *series = &table->items[slot];
        void **known = map_slot(&firsts, series->counter, strlen(series->counter));
        const struct series *first = *known;

        if (first) {
            series->title = first->title;
            series->name = first->name;
            series->agg = first->agg;
            series->average_cores = first->average_cores;
        } else {
            *known = series;
            rc = apply_entry(job, lookup, &table->texts, series, err);
        }
    }
    map_free(&firsts);
    return rc;
}

int known_counters_apply(struct import_job *job, struct series_table *table, struct error *err)
{
    if (store_begin_read(job->store, err) < 0)
        return -1;
    struct lookup *lookup = lookup_open(job->store, NULL, err);
    int rc = lookup ? apply_all(job, lookup, table, err) : -1;
    lookup_close(lookup);
    store_end_read(job->store);
    return rc;
}
