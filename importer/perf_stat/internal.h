/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_PERF_STAT_INTERNAL_H
#define PMUDB_IMPORTER_PERF_STAT_INTERNAL_H

#include "capture/storage/storage.h"
#include "importer/perf_stat/perf_stat.h"

/* One line of `perf stat`: plain text, or the form of -x or -j. */

#define DIGITS "0123456789"
#define PERF_BANNER "Performance counter stats for "
#define PERF_NO_TIME (-1)

enum {
    PERF_TIME_DECIMALS = 9
};

enum perf_line_kind {
    PERF_LINE_COUNT,
    PERF_LINE_MORE,    /* another metric of the count above, which may end in its coverage */
    PERF_LINE_START,   /* of a run in a file from -o; t_ns is the Unix time, or 0 */
    PERF_LINE_HEADER,  /* above plain intervals */
    PERF_LINE_BANNER,  /* above plain totals */
    PERF_LINE_ELAPSED, /* below them; t_ns is the time */
    PERF_LINE_EXTRA,   /* perf's own, and of no use: a metric, a summary, a hint */
    PERF_LINE_FOREIGN, /* such as the command's output */
    PERF_LINE_BROKEN,  /* it starts like a count, and is none */
};

struct perf_count {
    int cpu;            /* or SERIES_NO_CPU */
    const char *device; /* the core, socket, thread or cgroup; or "" */
    const char *event;
    const char *unit; /* of the sample: milliseconds have become "ns" */
    struct sample sample;
    int64_t line;
};

/* Zero it once. Its texts last until it is parsed into again. */
struct perf_line {
    int64_t t_ns; /* or PERF_NO_TIME, for a total */
    struct perf_count count;
    bool is_plain;
    bool is_rounded;        /* the count is an integer that 64 bits do not hold */
    enum decimal_mark mark; /* the one that its numbers show, if any */
    const char *fault;      /* why it is broken, if more can be said than that */

    struct buffer text, device;
    json_t *object;
};

/* What the lines above allow. Plain text has too little shape to be told from a command's without.
 */
enum perf_section {
    PERF_SECTION_NONE,
    PERF_SECTION_INTERVALS,
    PERF_SECTION_TOTALS,
};

enum perf_line_kind perf_line_parse(const char *text, enum perf_section section,
                                    struct perf_line *line);
void perf_line_free(struct perf_line *line);

/* The parsers of the forms, and what they share. */

enum perf_line_kind perf_parse_json(const char *text, struct perf_line *line);
enum perf_line_kind perf_parse_separated(const char *text, struct perf_line *line);
enum perf_line_kind perf_parse_plain(const char *text, enum perf_section section,
                                     struct perf_line *line);

/* A count's parts, whichever form they came in. */
struct perf_fields {
    const char *cpu, *group, *cgroup; /* each may be NULL */
    bool is_empty_group;              /* none of its CPUs has the event */
    const char *unit, *event;
    bool is_counted;
    struct cell_number value;
    double percent;
};

enum perf_line_kind perf_take_fields(const struct perf_fields *fields, struct perf_line *line);

/* A copy of the text for the parser to cut up. */
char *perf_line_copy(struct perf_line *line, const char *text, size_t length);
double perf_coverage(double percent);
/* The length of the "<not counted>" or "<not supported>" that starts the text, or 0. */
size_t perf_uncounted_length(const char *text);
/* The length of the "S0-D0-C3" or "N1" that starts the text, or 0. */
size_t perf_group_length(const char *text);
/* Whether the text up to `end` ends as a thread's name does: "make-1234". */
bool perf_is_thread(const char *text, const char *end);

/* A file's runs on their way to captures, which become visible together. */

enum {
    PERF_MAX_RUNS = 1000,
    PERF_MAX_TOTALS = 1000000, /* lines of them with nothing to mark a new run */
};

/* The run being read. */
struct perf_run {
    int64_t started_ns, elapsed_ns; /* 0 if unknown */
    const char *command, *scope;
    bool is_marked; /* perf has shown where it begins */

    struct staging staging; /* zeroed until it has a row */
    bool has_intervals;
    struct staged_row last; /* waits for the coverage that a later line may give */
    int64_t *seen_ns;       /* for each slot, the time of its last count */
    size_t seen_count;

    struct perf_count *totals; /* these wait for the elapsed time */
    size_t total_count;
    struct arena texts;
};

struct perf_runs {
    struct import_job *job;
    int64_t ended_ns;
    struct copier *copier;
    int64_t *ids;
    size_t count;
    struct perf_run run;
};

/* Adds a count to the run, or to a new one if its time shows that. Gives where its sample is until
 * the next call, or NULL on failure. */
struct sample *perf_runs_add(struct perf_runs *runs, const struct perf_count *count, int64_t t_ns,
                             struct error *err);
/* Stores the run, if it has counts, and begins an empty one. Gives -1 on failure. */
int perf_runs_end(struct perf_runs *runs, struct error *err);
/* Shows the stored runs, and adds them to the summary. Gives -1 on failure. */
int perf_runs_publish(struct perf_runs *runs, struct error *err);
void perf_runs_free(struct perf_runs *runs);

#endif
