/* How series appear to Prometheus. */
#include <inttypes.h>
#include <string.h>

#include "capture/export/internal.h"
#include "common/text/text.h"

static const struct {
    const char *name, *help;
} families[FAMILIES] = {
    [FAMILY_COUNTER] = {"pmudb_events", "What a series has counted since its capture began."},
    [FAMILY_NET] = {"pmudb_net_change", "The running sum of a series that has negative samples."},
    [FAMILY_READING] = {"pmudb_reading", "The reading of a gauge."},
    [FAMILY_HOLE] = {"pmudb_hole",
                     "1 from where a capture lacks ticks, and 0 from where they resume."},
    [FAMILY_COVERAGE] = {"pmudb_coverage_ratio",
                         "The share of the last interval that was measured, where it is below 1."},
    [FAMILY_LAST_TICK] = {"pmudb_last_tick_timestamp_seconds",
                          "When a live capture's last stored interval ended."},
    [FAMILY_LAG] = {"pmudb_recorder_lag_seconds",
                    "How long a live capture's next interval has been over, and not stored."},
    [FAMILY_BEHIND] = {"pmudb_recorder_behind", "1 if that lag makes /healthz fail, else 0."},
    [FAMILY_LIVE] = {"pmudb_live_captures", "How many captures are being recorded."},
};

enum family exposition_family(const struct series *series, const struct summary *whole)
{
    if (series->kind == SERIES_GAUGE)
        return FAMILY_READING;
    return whole->n > 0 && value_as_double(whole->min) < 0 ? FAMILY_NET : FAMILY_COUNTER;
}

void exposition_add_header(struct buffer *out, enum family family, bool openmetrics)
{
    const char *name = families[family].name;
    const char *suffix = family == FAMILY_COUNTER && !openmetrics ? "_total" : "";

    buffer_printf(out, "# HELP %s%s %s\n# TYPE %s%s %s\n", name, suffix, families[family].help,
                  name, suffix, family == FAMILY_COUNTER ? "counter" : "gauge");
}

static void add_label(struct buffer *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    char *repaired = text_repair(text, strlen(text));
    buffer_printf(out, ",%s=\"", name);
    for (const char *p = repaired; *p; p++) {
        if (strchr("\\\"\n", *p))
            buffer_add_char(out, '\\');
        buffer_add(out, *p == '\n' ? "n" : p, 1);
    }
    buffer_add_char(out, '"');
    free(repaired);
}

/* Whether Prometheus, or one of our own labels, has a claim on the name. */
static bool is_reserved(const char *name)
{
    static const char *const names[] = {"capture_id", "capture", "host",    "counter", "event",
                                        "cpu",        "device",  "unit",    "mode",    "job",
                                        "instance",   "le",      "quantile"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return text_starts_with(name, "__");
}

/* A key that cannot be a label's name gets label_ before it, and _ for what is not allowed. */
static void add_capture_labels(struct buffer *out, const struct labels *labels)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    struct arena arena = {0};
    struct labels renamed = {0};

    for (size_t i = 0; i < labels->count; i++) {
        const char *name = labels->items[i].key;

        if (name[strspn(name, allowed)] || !label_key_length(name) || is_reserved(name)) {
            char *made = arena_printf(&arena, "label_%s", name);

            for (char *c = made; *(c += strspn(c, allowed));)
                *c = '_';
            while (labels_get(labels, made) || labels_get(&renamed, made))
                made = arena_printf(&arena, "%s_", made);
            labels_set(&renamed, &arena, made, name);
            name = made;
        }
        add_label(out, name, labels->items[i].value);
    }
    arena_free(&arena);
}

void exposition_add_name(struct buffer *out, enum family family, const struct capture *capture,
                         const struct series *series)
{
    buffer_add_text(out, families[family].name);
    buffer_add_text(out, family == FAMILY_COUNTER ? "_total" : "");
    if (capture) {
        buffer_printf(out, "{capture_id=\"%" PRId64 "\"", capture->id);
        add_label(out, "capture", capture->info.name);
        add_label(out, "host", capture->info.host);
        add_capture_labels(out, &capture->info.labels);
    }
    if (series) {
        add_label(out, "counter", series->counter);
        add_label(out, "event", series->event);
        if (series->cpu != SERIES_NO_CPU)
            buffer_printf(out, ",cpu=\"%d\"", series->cpu);
        add_label(out, "device", series->device);
        add_label(out, "unit", series->unit);
        add_label(out, "mode", series->user_only ? "user" : "all");
    }
    buffer_add_text(out, capture ? "} " : " ");
}

static void keep_summary(void *context, size_t bucket, const struct summary *summaries)
{
    (void)bucket;
    *(struct summary *)context = *summaries;
}

struct summary *exposition_summarise(struct store *store, const struct capture *capture,
                                     int64_t after_ns, struct error *err)
{
    size_t count = capture->series_count;
    struct buckets buckets = buckets_over(after_ns, capture->duration_ns, 1);
    struct summary *summaries = xcalloc(count, sizeof(*summaries));
    struct aggregate_job *jobs = xcalloc(count, sizeof(*jobs));
    struct selection *selections = xcalloc(count, sizeof(*selections));
    size_t *indexes = xcalloc(count, sizeof(*indexes));

    for (size_t i = 0; i < count; i++) {
        indexes[i] = i;
        selections[i] = (struct selection){.series = &indexes[i], .count = 1};
        jobs[i] = (struct aggregate_job){.inputs = &selections[i],
                                         .input_count = 1,
                                         .emit = keep_summary,
                                         .context = &summaries[i]};
    }
    int rc = count > 0 ? aggregate_run(store, capture, &buckets, jobs, count, err) : 0;
    free(indexes);
    free(selections);
    free(jobs);
    if (rc == 0)
        return summaries;
    free(summaries);
    return NULL;
}
