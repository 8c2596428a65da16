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

#endif
