/* Counters that are read from procfs and sysfs. */
#ifndef PMUDB_SAMPLER_SOURCES_SOURCES_H
#define PMUDB_SAMPLER_SOURCES_SOURCES_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/model/model.h"
#include "common/base/base.h"
#include "sampler/host/host.h"

/* The series of a recording, and their samples at the current tick. Zeroed, it is empty. */

struct row {
    struct arena arena;
    struct series *series;
    struct sample *samples;
    size_t count;
    const char *label; /* the counter name of the series for which a source names none */
};

/* Returns the slot. The series' texts must outlive the row. */
size_t row_add(struct row *row, const struct series *series);
/* Makes every sample NULL. */
void row_clear(struct row *row);
void row_free(struct row *row);

/*
 * The planner offers the sources each requested counter. One of them declares a series for every
 * CPU or device that it will measure, and the loop then asks for one reading of each per tick.
 * Counters opened through perf_event_open live in sampler/perf/.
 */

/* What the user or a configuration asked for. Valid only during the claim. */
struct source_request {
    /*
     * In any letter case; hwmon, thermal and diskstats names may be in no catalogue. A cluster's
     * counter arrives under its Linux_* name, with that cluster's CPUs below.
     */
    const char *name;
    const struct host *host;
    const struct cpu_list *cpus; /* in scope, offline ones included */
    /* From the catalogue's record, for filesystem_* counters; else NULL. */
    const char *path;
    const char *regex;
    const char *unit;
    double multiplier; /* 1 when the catalogue gives none */
};

enum source_claim {
    SOURCE_FAILED = -1, /* the name is this source's, but err says why it cannot be measured */
    SOURCE_NOT_MINE = 0,
    SOURCE_CLAIMED = 1,
};

/* The sources that one row is read from. Zeroed, none has claimed anything. */
struct sources {
    void **states; /* by index in their table */
};

/* SOURCE_CLAIMED means that at least one series was added to the row; otherwise none was. */
enum source_claim sources_claim(struct sources *sources, const struct source_request *request,
                                struct row *row, struct error *err);
/* Reads one tick, dt_ns after the last; with 0, the baseline. What cannot be read is left unset. */
void sources_read(const struct sources *sources, int64_t dt_ns, struct row *row);
void sources_free(struct sources *sources);

/* The spelling of a counter that some machines have, in any letter case; else NULL. */
const char *sources_known_name(const char *name);

/* An array of {counter, unit, devices[]}, for each counter that a source would measure on host. */
json_t *sources_survey(const struct host *host);

/* What the kernel totals for each thread and process, and reading that from /proc. */

enum figure {
    FIGURE_CPU_TIME,
    FIGURE_USER_TIME,
    FIGURE_SYSTEM_TIME,
    FIGURE_RUN_DELAY,
    FIGURE_RSS,
    FIGURE_READ_BYTES,
    FIGURE_WRITE_BYTES,
    FIGURE_VOLUNTARY,
    FIGURE_INVOLUNTARY,
    FIGURE_COUNT,
};

extern const struct series figure_series[FIGURE_COUNT];

/* In any letter case. FIGURE_COUNT if there is none of that name. */
enum figure figure_find(const char *name);

static inline bool figure_is_of_process(enum figure figure)
{
    return figure == FIGURE_RSS || figure == FIGURE_READ_BYTES || figure == FIGURE_WRITE_BYTES;
}

enum {
    USAGE_UNKNOWN = -1,
    TASK_COMM_SIZE = 64, /* a kernel thread's name is longer than a program's */
};

struct usage {
    int64_t of[FIGURE_COUNT];
};

struct usage usage_unknown(void);

struct task_stat {
    char comm[TASK_COMM_SIZE];
    bool has_ended, is_kernels;
    bool is_busy; /* running, or waiting for a CPU or a disk */
    pid_t ppid;
    int64_t threads;
    int64_t user_ns, system_ns;
    int64_t child_user_ns, child_system_ns; /* of the children that it has reaped */
    int64_t started_ns;                     /* since the boot */
};

/* These read one file each. With a tid of 0 it is the whole process's, reaped children included. */
bool usage_read_stat(struct buffer *scratch, pid_t pid, pid_t tid, struct task_stat *stat);
/* CPU time and run delay. */
void usage_read_schedule(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage);
void usage_read_io(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage);
void usage_read_switches(struct buffer *scratch, pid_t pid, pid_t tid, struct usage *usage);
int64_t usage_read_rss(struct buffer *scratch, pid_t pid, pid_t tid);
/* Its arguments with spaces between them, to be freed; or NULL. */
char *usage_read_command(struct buffer *scratch, pid_t pid, pid_t tid);

#endif
