/* Which of the sources' counters a machine has. */
#ifndef PMUDB_SAMPLER_SOURCES_SURVEY_H
#define PMUDB_SAMPLER_SOURCES_SURVEY_H

#include <jansson.h>

#include "sampler/host.h"

/* An array of {counter, unit, devices[]}, for each counter that a source would measure on host. */
json_t *sources_survey(const struct host *host);

#endif
