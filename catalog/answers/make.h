/* Fits a list of events into a core's counters. */
#ifndef PMUDB_CATALOG_ANSWERS_MAKE_H
#define PMUDB_CATALOG_ANSWERS_MAKE_H

#include "catalog/answers/describe.h"

enum {
    MAKE_MAX_EVENTS = 256
};

/*
 * A revision 3 configuration of the `event` parameters, which belongs to the look-up. NULL if an
 * event is unknown, or they do not fit.
 */
const struct configuration *configuration_make(struct lookup *lookup, const struct lookup_pmu *core,
                                               const struct params *params, struct error *err);

#endif
