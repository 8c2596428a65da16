/* A capture, its series and their samples, in memory. */
#ifndef PMUDB_CAPTURE_MODEL_MODEL_H
#define PMUDB_CAPTURE_MODEL_MODEL_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/base.h"

/* A value is an exact integer, a real, or not measured. A sample is a value with its coverage. */

enum value_type {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_REAL,
};

/* All zero is "not measured". */
struct value {
    enum value_type type;
    union {
        int64_t integer;
        double real;
    };
};

/* All zero is "not measured". */
struct sample {
    struct value value;
    double coverage; /* the share of the interval that was measured: 0 for NULL, else up to 1 */
};

/* Room for any value as text, with its terminator. */
#define VALUE_TEXT_SIZE 32

static inline struct value value_null(void)
{
    return (struct value){.type = VALUE_NULL};
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

/* A whole number of up to 2^53 becomes an integer, and NaN or infinity becomes NULL. */
struct value value_real(double real);

/* 0 for NULL. */
static inline double value_as_double(struct value value)
{
    return value.type == VALUE_REAL ? value.real : (double)value.integer;
}

/* Neither may be NULL. */
static inline bool value_less(struct value a, struct value b)
{
    if (a.type == VALUE_INTEGER && b.type == VALUE_INTEGER)
        return a.integer < b.integer;
    return value_as_double(a) < value_as_double(b);
}

/* Writes a JSON number that reads back as the same value ("" for NULL); returns its length. */
size_t value_format(struct value value, char text[VALUE_TEXT_SIZE]);

/* A new reference: an integer, a real or null. */
json_t *value_json(struct value value);

static inline struct sample sample_null(void)
{
    return (struct sample){.coverage = 0};
}

/* A fully measured integer. */
static inline struct sample sample_integer(int64_t integer)
{
    return (struct sample){.value = value_integer(integer), .coverage = 1};
}

/* A fully measured number; see value_real. */
static inline struct sample sample_real(double real)
{
    struct value value = value_real(real);

    return (struct sample){.value = value, .coverage = value.type != VALUE_NULL};
}

/* A running sum that cannot overflow: integers are added in 128 bits. Start from all zero. */
struct sum {
    uint64_t low;
    int64_t high;
    double real;
};

static inline void sum_add_integer(struct sum *sum, int64_t integer)
{
    sum->low += (uint64_t)integer;
    sum->high += (sum->low < (uint64_t)integer) - (integer < 0);
}

/* NULL adds nothing. */
static inline void sum_add(struct sum *sum, struct value value)
{
    if (value.type == VALUE_INTEGER)
        sum_add_integer(sum, value.integer);
    else if (value.type == VALUE_REAL)
        sum->real += value.real;
}

static inline void sum_merge(struct sum *sum, const struct sum *other)
{
    sum->low += other->low;
    sum->high += other->high + (sum->low < other->low);
    sum->real += other->real;
}

static inline void sum_subtract(struct sum *sum, const struct sum *other)
{
    sum->high -= other->high + (sum->low < other->low);
    sum->low -= other->low;
    sum->real -= other->real;
}

/* The exact integer if the sum is one and fits 64 bits, else the nearest real. */
struct value sum_value(const struct sum *sum);

/* Samples are stored and read a span at a time: some ticks, and a column for each series. */

#define SPAN_MAX_TICKS 256

struct span {
    int64_t id; /* valid only in the snapshot that read it: open spans get merged */
    size_t count;
    int64_t t_ns[SPAN_MAX_TICKS];
    int64_t dt_ns[SPAN_MAX_TICKS];
};

/* The index of the first tick from `begin` on that is later than t_ns, or the count. */
static inline size_t span_first_after(const struct span *span, size_t begin, int64_t t_ns)
{
    /* Strides first: most buckets hold many ticks. */
    while (begin + 8 <= span->count && span->t_ns[begin + 7] <= t_ns)
        begin += 8;
    while (begin < span->count && span->t_ns[begin] <= t_ns)
        begin++;
    return begin;
}

/* One series' samples in a span. Read it with column_sample, or directly where `plain`. */
struct column {
    size_t count;
    bool plain; /* all are integers with coverage 1; `type` and `coverage` are then not filled */
    union {
        int64_t integer[SPAN_MAX_TICKS];
        double real[SPAN_MAX_TICKS];
    };
    uint8_t type[SPAN_MAX_TICKS];
    double coverage[SPAN_MAX_TICKS];
};

static inline struct sample column_sample(const struct column *column, size_t i)
{
    if (column->plain)
        return sample_integer(column->integer[i]);
    /* The integer carries the bits of a real too. */
    return (struct sample){
        .value = {.type = (enum value_type)column->type[i], .integer = column->integer[i]},
        .coverage = column->coverage[i]};
}

/* What describes a capture and its series. Writers are given these, and readers get them back. */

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

/* What a recording counted. */
enum capture_scope {
    CAPTURE_SCOPE_UNKNOWN, /* as in an import */
    CAPTURE_SCOPE_MACHINE,
    CAPTURE_SCOPE_CPUS,
    CAPTURE_SCOPE_COMMAND,
    CAPTURE_SCOPE_PROCESS,
    CAPTURE_SCOPE_CGROUP,
    CAPTURE_SCOPE_THREAD,
};

/* A fact about the recorded machine, under the name that formulas use without the '#'. */
struct capture_constant {
    const char *name;
    double value;
};

/* Labels are what a user says about a capture. Facts, which the recorder finds, have their shape.
 */

#define CAPTURE_MAX_LABELS 64
#define LABEL_MAX_KEY 64
#define LABEL_MAX_VALUE 1024
/* A benchmark's runs have these. Those of one round were made side by side. */
#define LABEL_BENCH "bench"
#define LABEL_ROUND "round"

struct params;

struct label {
    const char *key, *value;
};

/* No key repeats. Zeroed, it is empty. It lives in the one arena that it is always given with. */
struct labels {
    struct label *items;
    size_t count;
};

/* NULL if there is no such key. */
const char *labels_get(const struct labels *labels, const char *key);
/* Adds or replaces one, unchecked. A NULL value does nothing. */
void labels_set(struct labels *labels, struct arena *arena, const char *key, const char *value);
/* Checks and adds a user's KEY=VALUE. */
int labels_add(struct labels *labels, struct arena *arena, const char *text, struct error *err);
/* The same for KEY=VALUE,KEY=VALUE,... */
int labels_add_list(struct labels *labels, struct arena *arena, const char *text,
                    struct error *err);
/* labels_add for each `label` parameter. */
int labels_parse(const struct params *params, struct arena *arena, struct labels *labels,
                 struct error *err);
/* A new reference: {key: value}. */
json_t *labels_json(const struct labels *labels);

int label_check_key(const char *key, struct error *err);
/* The length of the key that text starts with, or 0. */
size_t label_key_length(const char *text);

/*
 * Ticks are timed by the monotonic clock. A step of the wall clock, or a suspend, leaves an anchor:
 * the Unix time of any t after t_ns, up to the next anchor, is started_ns + shift_ns + t.
 */
struct anchor {
    int64_t t_ns, shift_ns;
};

/* About 97 years either way. */
#define ANCHOR_MAX_NS (INT64_MAX / 3)

/* Any text but `name` may be NULL. */
struct capture_info {
    const char *name;
    const char *uid; /* the same in every copy of a capture; a writer makes one up for NULL */
    const char *host;
    const char *command;
    const char *scope;    /* for people, from capture_scope_format; code looks at scope_kind */
    const char *source;   /* "record", or the format that it was imported from */
    int64_t started_ns;   /* Unix time of t = 0 */
    int64_t interval_ns;  /* the usual time between ticks; 0 has the writer work it out */
    int64_t keep_ns;      /* a live writer drops samples older than this; 0 keeps all */
    int64_t expire_ns;    /* and earlier captures of its name that ended this long ago; 0: none */
    int64_t kept_from_ns; /* samples up to this time were dropped; 0 for a new capture */
    bool has_exit_status;
    int exit_status;
    const struct capture_constant *constants;
    size_t constant_count;
    struct labels labels;
    struct labels facts; /* what makes runs comparable: kernel, cpu, governor and version */

    /* Set by readers, ignored by writers. */
    enum capture_scope scope_kind;
    const struct anchor *anchors; /* in time order */
    size_t anchor_count;
};

/* The kept time (from_ns, to_ns] between two anchors, which may be none. */
struct stretch {
    int64_t from_ns, to_ns, shift_ns;
};

/* `index` runs from 0 to anchor_count. */
struct stretch capture_stretch(const struct capture_info *info, int64_t duration_ns, size_t index);
int64_t capture_shift_at(const struct capture_info *info, int64_t t_ns);
int64_t capture_unix_ns(const struct capture_info *info, int64_t t_ns);
/*
 * When the wall clock was shown_ns past started_ns: the later of two such times, or the moment at
 * which it jumped over that.
 */
int64_t capture_time_of(const struct capture_info *info, int64_t duration_ns, int64_t shown_ns);
/* Whether the clock was afterwards set back to before what it showed at t_ns. */
bool capture_is_overtaken(const struct capture_info *info, int64_t t_ns);

const char *series_kind_name(enum series_kind kind);
const char *capture_state_name(enum capture_state state);
const char *agg_name(enum agg agg);
/* AGG_DEFAULT if there is none of that name. */
enum agg agg_from_name(const char *name);
/* What a catalogue's `display`, which may be NULL, means for a series of that kind. */
enum agg agg_from_display(const char *display, enum series_kind kind);

/*
 * "machine", "cpus 0-3", "command", "pid 7,9", "tid 8" or "cgroup /a"; the caller frees it. NULL if
 * unknown. `subject` is the list of CPUs, ids or paths, else NULL.
 */
char *capture_scope_format(enum capture_scope kind, const char *subject);
/* Its inverse, only for the reader of a stored row: the database holds the text alone. */
enum capture_scope capture_scope_parse(const char *stored);

/* Whether a CAPTURE is an id: all digits. */
bool capture_is_id(const char *reference);

/* Fails for a mark that is empty, too long or before the start. */
int capture_check_mark(int64_t t_ns, const char *text, struct error *err);

/* Fails, with ERROR_INPUT, for a name that is empty, too long, not text, a number or "latest". */
int capture_check_name(const char *name, struct error *err);

/* Tasks: the threads and processes that a capture's counts are attributed to. */

#define TASK_UNATTRIBUTED "(unattributed)"
#define TASK_IDLE "(idle)"
#define TASK_MAX_NUMBER INT64_C(0xffffffff)

/* A thread while it runs one program. A number or time that is not known is -1. */
struct task {
    int64_t number; /* from 0, in its capture */
    int64_t leader; /* the number of its process's main thread */
    int64_t origin; /* that of some task of its process, and the same through every exec */
    int pid, tid, ppid;
    const char *comm;
    const char *command; /* its arguments, or NULL */
    int64_t start_ns, end_ns;
    int64_t retired_ns; /* nothing that is stored for a later time refers to it */
};

/* As the views give it. */
static inline int64_t task_id(int64_t capture, int64_t number)
{
    return (int64_t)((uint64_t)capture << 32) + number;
}

struct task_counter {
    const char *counter; /* a series of this name, if there is one, is the sum of all tasks */
    const char *unit;    /* or NULL */
    enum series_kind kind;
    bool of_process; /* only a process's main thread has a value */
};

struct task_counters {
    struct task_counter *items;
    size_t count;
};

/* What tasks did in the interval that ends at a tick. */
struct task_step {
    int64_t t_ns, dt_ns;
    const char *values; /* from task_values_add, or "[]" */
};

/* Adds a task's value for each counter to a step's text, unless all are 0. Gives whether it did. */
bool task_values_add(struct buffer *text, int64_t task, const struct value *values, size_t count);
/* Reads the next task's, and moves *text on. Gives 1, 0 at the end, or -1 for damaged text. */
int task_values_next(const char **text, int64_t *task, struct value *values, size_t count);

/* Hits: the overflows of sampled events, each with its call stack. */

#define CAPTURE_MAX_SAMPLED 64
#define HIT_MAX_DEPTH 1024 /* a deeper stack keeps its innermost frames, and counts as cut */
#define HIT_MAX_WEIGHT (INT64_C(1) << 53)
#define FRAME_UNKNOWN "[unknown]"

struct sampled_event {
    const char *name;          /* as the user typed it; unique in a capture */
    const char *unit;          /* of a weight, such as "ns"; or NULL */
    int64_t period, frequency; /* whichever was asked for; else 0 */
    bool user_only;
    bool is_timeless; /* its hits are totals, as folded stacks are */
    bool is_imported; /* so it is unknown which stacks are cut, and what was lost */
    size_t slot;      /* set by readers, ignored by writers */
};

struct sampled_events {
    struct sampled_event *items;
    size_t count;
};

/* A writer names a frame that has no function MODULE+0xOFFSET, or without a module FRAME_UNKNOWN.
 */
struct frame {
    const char *function, *module, *file; /* each may be NULL */
    int64_t line;                         /* 0 if unknown */
    uint64_t offset;                      /* in the module's file */
    bool is_inlined;                      /* into the next frame */
    bool is_kernel;
};

struct hit {
    size_t event; /* its slot */
    int64_t t_ns;
    int cpu;                    /* or -1 */
    int64_t task;               /* its number, or -1. Its retired_ns must not be before t_ns */
    int64_t weight;             /* the events that it stands for */
    const struct frame *frames; /* from the leaf */
    size_t frame_count;
    bool is_cut; /* the stack does not reach its root */
};

/* Word of hits that are missing. */
struct hit_loss {
    size_t event;
    int64_t t_ns;
    int64_t lost;      /* hits that were taken, and dropped for lack of room */
    int64_t throttled; /* times that the kernel paused the event, for hitting too often */
};

/* What is known of a run of samples: enough for every aggregate, and to merge runs. */

/* All zero is an empty run. */
struct summary {
    int64_t ticks;
    int64_t duration_ns; /* of all the ticks */
    int64_t n;           /* ticks with a value */
    int64_t measured_ns; /* of those */
    double missed_ns;    /* of measured_ns, what coverage says was not counted */
    double weighted;     /* the sum of value * dt_ns; kept only for gauges */
    struct sum sum;
    struct value min, max, last;
    bool scaled; /* multiplexing scaled some value; kept only among several inputs of a job */
};

/* Adds ticks [begin, end) of a column, which come after those already added. */
void summary_add(struct summary *summary, const struct span *span, const struct column *column,
                 size_t begin, size_t end, enum series_kind kind);

/* Adds fully measured ticks by their sum alone. Only AGG_SUM and AGG_RATE are then of use. */
void summary_add_sum(struct summary *summary, const struct span *span, int64_t sum, size_t begin,
                     size_t end);

/* Adds one tick. */
void summary_add_sample(struct summary *summary, struct sample sample, int64_t dt_ns,
                        enum series_kind kind);

/* Takes one that it holds out again. min, max and last stay as they are. */
void summary_remove_sample(struct summary *summary, struct sample sample, int64_t dt_ns,
                           enum series_kind kind);

/* Adds a later run. */
void summary_merge(struct summary *summary, const struct summary *later);

/* NULL if nothing was measured. A rate is per second. */
struct value summary_value(const struct summary *summary, enum agg agg, enum series_kind kind);

/* The share of the ticks' time that was measured, 0 to 1. */
double summary_coverage(const struct summary *summary);

#endif
