/* The formats of export, and the text that they share. */
#ifndef PMUDB_CAPTURE_EXPORT_INTERNAL_H
#define PMUDB_CAPTURE_EXPORT_INTERNAL_H

#include "capture/export/export.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"

/*
 * How series appear to Prometheus. A scrape and a backfill use the same names and labels, so that
 * one continues the other. Counters' names are labels: no two then collide, whatever they hold.
 */

enum family {
    FAMILY_COUNTER,  /* the running sum of a delta */
    FAMILY_NET,      /* the same where it can fall, which a counter must not */
    FAMILY_READING,  /* a gauge */
    FAMILY_HOLE,     /* only exported */
    FAMILY_COVERAGE, /* the rest are only scraped */
    FAMILY_LAST_TICK,
    FAMILY_LAG,
    FAMILY_BEHIND,
    FAMILY_LIVE,
    FAMILIES,
};

/* `whole` sums up all the series' samples. */
enum family exposition_family(const struct series *series, const struct summary *whole);

/* The HELP and TYPE lines. */
void exposition_add_header(struct buffer *out, enum family family, bool openmetrics);

/* A sample's line up to its value. Without a series, or a capture too, it lacks their labels. */
void exposition_add_name(struct buffer *out, enum family family, const struct capture *capture,
                         const struct series *series);

/*
 * A summary of each series' ticks after after_ns (0: all), to be freed; NULL on failure. Hold the
 * snapshot that loaded the capture.
 */
struct summary *exposition_summarise(struct store *store, const struct capture *capture,
                                     int64_t after_ns, struct error *err);

/* One writer for each format of export. */

/* About how much a piece of output holds. */
enum {
    EXPORT_PIECE_SIZE = 64 * 1024
};

/* An export under way. */
struct export_job {
    struct store *store;
    struct capture *capture;
    const struct params *params; /* only during `open` */
    struct reserve *reserve;
    struct cursor *cursor; /* over all the series, unless the format replaces it */
    struct buffer head;    /* what `open` wrote, which goes out first */
    void *state;           /* the format's own, or NULL */
    bool samples_are_out;  /* for a format that has more after them */
};

struct export_format {
    const char *name, *content_type, *extension;
    bool opens_whole;  /* `open` reads all that it needs, so the job has no cursor */
    bool selects_hits; /* it takes event, from, to, cpu, pid, tid and comm */
    /* Sets the job's head and state, or gives -1; in the snapshot that loaded the capture. */
    int (*open)(struct export_job *job, struct error *err);
    /* Appends a little more. Gives 1, 0 after the last of it, or -1. */
    int (*next)(struct export_job *job, struct buffer *out, struct error *err);
    /* Says which series a failure leaves short, if it is not all of them alike. May be NULL. */
    void (*name_unfinished)(const struct export_job *job, struct buffer *out);
    /* Releases a state, also after `open` failed. */
    void (*close)(void *state);
};

extern const struct export_format export_csv, export_json, export_openmetrics, export_sqlite,
    export_folded, export_pprof;

/* The lists that follow a JSON export's samples. Start with an fd of -1, and the rest zero. */
struct json_lists {
    struct buffer text;
    int fd;
    bool is_open, has_items; /* the list being written */
};

void json_list_begin(struct json_lists *out, const char *key);
/* Makes way for an item, which the caller adds to the text. */
int json_list_next(struct json_lists *out, struct error *err);
/* Takes over the item. */
int json_list_add(struct json_lists *out, json_t *item, struct error *err);
/* Unless rc is -1, gives the lists, each after a comma; or NULL if there are none. */
int json_lists_finish(struct json_lists *out, int rc, struct stream **members, struct error *err);

/* Each adds nothing if the capture has none. Hits go first. */
int json_add_hits(const struct export_job *job, struct json_lists *lists, struct error *err);
int json_add_tasks(const struct export_job *job, struct json_lists *lists, struct error *err);

/* The pieces that an export and the live events write alike. */

/* A number that reads back the same, or nothing for NULL. */
void tick_text_value(struct buffer *out, struct value value);

/* {t, t_ns, dt_ns, values[], and coverage[] if any is below 1} */
void tick_text_json(struct buffer *out, const struct cursor *cursor);

/* {t, t_ns, text} */
void tick_text_mark(struct buffer *out, const struct mark *mark);

/* The capture and its series[], as a JSON object that lacks its closing brace. */
void tick_text_open_capture(struct buffer *out, const struct capture *capture,
                            const struct series *series, size_t count);

#endif
