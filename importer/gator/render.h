/* A catalogue's records as gator's elements: the reverse of records.h. */
#ifndef PMUDB_IMPORTER_GATOR_RENDER_H
#define PMUDB_IMPORTER_GATOR_RENDER_H

#include "catalog/model.h"
#include "importer/gator/writer.h"

/* In the spelling of version 1 if it came from there, else of version 2. */
void gator_render_pmu(struct xml_writer *out, const struct catalog_pmu *pmu);
void gator_render_set(struct xml_writer *out, const struct catalog_counter_set *set);
void gator_render_category(struct xml_writer *out, const struct catalog *catalog,
                           const struct catalog_category *category);
void gator_render_metric(struct xml_writer *out, const struct catalog_metric *metric);
void gator_render_metric_group(struct xml_writer *out, const struct catalog_metric_group *group);
void gator_render_configuration(struct xml_writer *out, const struct configuration *configuration);

#endif
