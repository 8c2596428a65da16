/* Live captures as Prometheus scrapes them. */
#include "capture/export/internal.h"
#include "common/number/number.h"
#include "schema/schema.h"

/* A family's lines must stay together, so each gathers in a buffer of its own. */
static struct buffer *begin_line(struct buffer *families, enum family family,
                                 const struct capture *capture, const struct series *series)
{
    struct buffer *out = &families[family];

    if (out->length == 0)
        exposition_add_header(out, family, false);
    exposition_add_name(out, family, capture, series);
    return out;
}

static void end_line(struct buffer *out, struct value value)
{
    tick_text_value(out, value);
    buffer_add_char(out, '\n');
}

static void add_total(struct buffer *families, const struct capture *capture,
                      const struct series *series, const struct summary *whole)
{
    struct sum sum = whole->sum;

    /* A series that was never measured has no total, not one of 0. */
    if (whole->n == 0 && value_as_double(series->dropped) == 0)
        return;
    sum_add(&sum, series->dropped);
    struct value total = sum_value(&sum);
    struct buffer *out = begin_line(families, exposition_family(series, whole), capture, series);
    /* Retention reorders a sum of reals, and a fall in its last digit would look like a reset. */
    if (total.type == VALUE_REAL)
        buffer_printf(out, "%.13g\n", total.real);
    else
        end_line(out, total);
}

static void add_series(struct buffer *families, const struct capture *capture,
                       const struct series *series, const struct summary *whole,
                       const struct summary *last)
{
    double coverage = summary_coverage(last);

    if (series->kind == SERIES_DELTA)
        add_total(families, capture, series, whole);
    else if (last->n > 0)
        end_line(begin_line(families, FAMILY_READING, capture, series), last->last);
    if (coverage < 1)
        buffer_printf(begin_line(families, FAMILY_COVERAGE, capture, series), "%.6g\n", coverage);
}

static int add_capture(struct store *store, const struct capture *capture, struct buffer *families,
                       struct error *err)
{
    if (capture->ticks == 0)
        return 0;
    int64_t before_last = capture->duration_ns > 0 ? capture->duration_ns - 1 : 0;
    struct summary *whole = exposition_summarise(store, capture, 0, err);
    struct summary *last = whole ? exposition_summarise(store, capture, before_last, err) : NULL;
    int rc = last ? 0 : -1;

    for (size_t i = 0; last && i < capture->series_count; i++)
        add_series(families, capture, &capture->series[i], &whole[i], &last[i]);
    struct buffer *out = begin_line(families, FAMILY_LAST_TICK, capture, NULL);
    buffer_add_seconds(out, capture_unix_ns(&capture->info, capture->duration_ns));
    buffer_add_char(out, '\n');
    free(whole);
    free(last);
    return rc;
}

static int add_lag(struct store *store, int64_t id, struct lag_meter *meter,
                   struct buffer *families, struct error *err)
{
    struct capture *capture = capture_load_header(store, id, err);
    if (!capture)
        return -1;
    struct lag lag = lag_measure(meter, capture);

    end_line(begin_line(families, FAMILY_LAG, capture, NULL),
             value_real((double)lag.ns / NS_PER_S));
    end_line(begin_line(families, FAMILY_BEHIND, capture, NULL), value_integer(lag.is_behind));
    capture_free(capture);
    return 0;
}

static int add_captures(struct store *store, struct lag_meter *meter, struct buffer *families,
                        struct error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;
    int rc = capture_list_live(store, &ids, &count, err);

    /* First, or the time that the totals take would count as lag. */
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = add_lag(store, ids[i], meter, families, err);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct capture *capture = capture_load(store, ids[i], err);
        rc = capture ? add_capture(store, capture, families, err) : -1;
        capture_free(capture);
    }
    end_line(begin_line(families, FAMILY_LIVE, NULL, NULL), value_integer((int64_t)count));
    free(ids);
    return rc;
}

int capture_scrape(struct store *store, struct lag_meter *meter, struct buffer *out,
                   struct error *err)
{
    struct buffer families[FAMILIES] = {0};

    if (store_begin_read(store, err) < 0)
        return -1;
    int rc = add_captures(store, meter, families, err);
    store_end_read(store);
    for (int family = 0; family < FAMILIES; family++) {
        buffer_add_text(out, buffer_text(&families[family]));
        buffer_free(&families[family]);
    }
    return rc;
}
