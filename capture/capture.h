/* What describes a capture and its series. Writers are given these, and readers get them back. */
#ifndef PMUDB_CAPTURE_CAPTURE_H
#define PMUDB_CAPTURE_CAPTURE_H

#include "capture/sample.h"
#include "common/error.h"

#define CAPTURE_MAX_SERIES 32768
#define CAPTURE_MAX_NAME 255  /* bytes in a capture's name */
#define CAPTURE_MAX_TEXT 4096 /* bytes in a mark, or in any text of a series */
/* About 73 years; it keeps arithmetic on times from overflowing. */
#define CAPTURE_MAX_TIME_NS (INT64_MAX / 4)
/* It keeps sums finite. */
#define CAPTURE_MAX_VALUE 1e200

enum series_kind {
    SERIES_DELTA, /* the count in the interval */
    SERIES_GAUGE, /* the reading at its end */
};

/* How samples are reduced over time. */
enum agg {
    AGG_DEFAULT, /* in a new series: sum for a delta, max for a gauge */
    AGG_SUM,
    AGG_RATE, /* the sum for each second in which there were samples */
    AGG_MEAN,
    AGG_MIN,
    AGG_MAX,
    AGG_LAST,
    AGG_TIME_MEAN, /* the mean, each sample weighted by its interval */
};

#define SERIES_NO_CPU (-1)

/*
 * (counter, cpu, device) is unique in a capture, and a counter's series share their kind and
 * unit. Any text but `counter` may be NULL; "" is taken as NULL.
 */
struct series {
    const char *counter; /* as the user typed it */
    const char *event;   /* canonical name; a writer takes NULL to mean `counter` */
    const char *device;
    const char *unit;
    const char *title;
    const char *name;
    const char *cpuid; /* canonical text, such as "0x41d03", of the core that counted */
    uint64_t midr;     /* 0 if unknown */
    uint64_t code;
    int cpu; /* or SERIES_NO_CPU */
    enum series_kind kind;
    enum agg agg; /* the default of queries */
    bool has_code;
    bool user_only;       /* mode "user" rather than "all" */
    bool average_cores;   /* a gauge that is averaged over CPUs and devices, not summed */
    struct value dropped; /* the sum of the samples that retention dropped; NULL counts as 0 */

    /* Set by readers, ignored by writers. */
    int64_t id;
    size_t slot; /* its position in the capture */
};

enum capture_state {
    CAPTURE_RECORDING,
    CAPTURE_COMPLETE,
    CAPTURE_INTERRUPTED,
};

/* A fact about the recorded machine, under the name that formulas use without the '#'. */
struct capture_constant {
    const char *name;
    double value;
};

/* Any text but `name` may be NULL. */
struct capture_info {
    const char *name;
    const char *uid; /* the same in every copy of a capture; a writer makes one up for NULL */
    const char *host;
    const char *command;
    const char *scope;    /* for people: "machine", "cpus 0-3", "command", "pid 7", "cgroup /a" */
    const char *source;   /* "record", or the format that it was imported from */
    int64_t started_ns;   /* Unix time of t = 0 */
    int64_t interval_ns;  /* the usual time between ticks; 0 has the writer work it out */
    int64_t keep_ns;      /* a live writer drops samples older than this; 0 keeps all */
    int64_t kept_from_ns; /* samples up to this time were dropped; 0 for a new capture */
    bool has_exit_status;
    int exit_status;
    const struct capture_constant *constants;
    size_t constant_count;
};

const char *series_kind_name(enum series_kind kind);
const char *capture_state_name(enum capture_state state);
const char *agg_name(enum agg agg);
/* AGG_DEFAULT if there is none of that name. */
enum agg agg_from_name(const char *name);
/* What a catalogue's `display`, which may be NULL, means for a series of that kind. */
enum agg agg_from_display(const char *display, enum series_kind kind);

/* Whether a CAPTURE is an id: all digits. */
bool capture_is_id(const char *reference);

/* Fails for a mark that is empty, too long or before the start. */
int capture_check_mark(int64_t t_ns, const char *text, struct error *err);

/* Fails, with ERROR_INPUT, for a name that is empty, too long, not text, a number or "latest". */
int capture_check_name(const char *name, struct error *err);

#endif
