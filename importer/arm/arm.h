/* Arm's JSON: its PMU data, and its telemetry specifications. */
#ifndef PMUDB_IMPORTER_ARM_ARM_H
#define PMUDB_IMPORTER_ARM_ARM_H

#include "importer/reading/reading.h"

extern const struct catalog_format arm_data_format, telemetry_format;

#endif
