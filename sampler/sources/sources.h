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

/*
 * A source of counters that are read from files in procfs and sysfs. A source is one file in
 * sampler/sources/ and one row of source_table. The planner offers it each requested counter, it
 * declares a series for every CPU or device that it will measure, and the loop then asks it for
 * one reading of each per tick. Counters opened through perf_event_open live in sampler/perf/.
 */

struct error;
struct host;
struct row;

/* What the user or a configuration asked for. Valid only during claim. */
struct source_request {
    /*
     * Match it in any letter case. A "${cluster}_freq", or a "<PMU id>_freq" of this machine,
     * arrives as "${cluster}_freq" with that cluster's CPUs below; so do _user, _system, _irq,
     * _softirq and _switch. hwmon, thermal and diskstats names may be in no catalogue.
     */
    const char *name;
    const char *root; /* put before /proc and /sys: "" for this machine */
    const struct host *host;
    const int *cpus; /* the CPUs in scope, ascending, offline ones included */
    size_t n_cpus;
    /* From the catalogue's record, for filesystem_* counters; else NULL. */
    const char *path;
    const char *regex;
    const char *unit;
    bool absolute;
    double multiplier; /* 1 when the catalogue gives none */
};

/* One series. The strings are copied; all but event may be NULL. */
struct source_series {
    const char *event;   /* the canonical counter name, such as "Linux_net_rx" */
    const char *counter; /* NULL for the name as it was asked for; set it when a request is a
                            family, such as "hwmon", that stands for several counters */
    const char *title;   /* the chart that it belongs on: "Network" */
    const char *name;    /* its label there: "Receive" */
    const char *description;
    const char *unit;
    const char *device;
    int cpu; /* -1 when the series is not of one CPU */
    bool gauge;
    bool average_cores;  /* a gauge that is averaged over CPUs and devices, not summed */
    const char *display; /* default aggregation over time: "average", "minimum", "maximum" */
};

/* Adds a series to the row, and returns the slot that row_set_* take for it. */
size_t row_declare(struct row *row, const struct source_series *series);

/* Give a slot its value for this tick, in the series' unit. A slot that is not set is NULL. */
void row_set_int(struct row *row, size_t slot, int64_t value);
void row_set_real(struct row *row, size_t slot, double value);

enum source_claim {
    SOURCE_FAILED = -1, /* the name is this source's, but err says why it cannot be measured */
    SOURCE_NOT_MINE = 0,
    SOURCE_CLAIMED = 1,
};

struct source {
    const char *name;
    /*
     * Offers one request. *state is NULL at first; the source allocates it when it first needs
     * it, and gets it back with every later request. SOURCE_CLAIMED means that it declared at
     * least one series; otherwise it must have declared none.
     */
    enum source_claim (*claim)(void **state, const struct source_request *request, struct row *row,
                               struct error *err);
    /*
     * Reads one tick, dt_ns after the last. The first call (dt_ns 0) takes the baseline, and its
     * values are dropped. It cannot fail: what cannot be read is left unset. Called only when
     * state is not NULL, at up to 1,000 times a second, so keep files open.
     */
    void (*read)(void *state, int64_t dt_ns, struct row *row);
    void (*close)(void *state); /* called only when state is not NULL */
};

/* Every source, in the order in which requests are offered, ended by NULL. */
extern const struct source *const source_table[];

/* The series of a recording, and their samples at the current tick. Zeroed, it is empty. */

struct row {
    struct arena arena;
    struct series *series;
    struct sample *samples;
    size_t count;
    const char *label; /* the counter name that row_declare gives when a source names none */
};

/* Returns the slot. The series' texts must outlive the row. */
size_t row_add(struct row *row, const struct series *series);
/* Makes every sample NULL. */
void row_clear(struct row *row);
void row_free(struct row *row);

/* Which of the sources' counters a machine has. */

/* An array of {counter, unit, devices[]}, for each counter that a source would measure on host. */
json_t *sources_survey(const struct host *host);

#endif
