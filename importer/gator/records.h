/* The readers of gator's elements. Each adds what it finds to the catalogue. */
#ifndef PMUDB_IMPORTER_GATOR_RECORDS_H
#define PMUDB_IMPORTER_GATOR_RECORDS_H

#include "importer/gator/fields.h"

enum {
    GATOR_MAX_COUNTERS = 65535,  /* of a PMU or a set */
    GATOR_MAX_OPTION_SETS = 256, /* of a category */
    GATOR_MAX_OPTIONS = 1024,    /* of a set */
};

/* By enum pmu_kind. */
extern const char *const gator_pmu_tags[3];

/* Gives false, having done nothing, if the node is no kind of PMU. */
bool gator_read_pmu(struct reading *reading, struct xml_node *node, int version);
/* The stem of a PMU that has no counter_set attribute. May be NULL. */
const char *gator_default_stem(const struct catalog_pmu *pmu);

/* category is the one that the set is nested in, or NULL. */
void gator_read_set(struct reading *reading, struct xml_node *node,
                    struct catalog_category *category);
int gator_read_category(struct reading *reading, struct xml_node *node, struct error *err);
void gator_read_metric(struct reading *reading, struct xml_node *node);
void gator_read_metric_group(struct reading *reading, struct xml_node *node);

/* This one adds nothing: the caller owns the result. */
struct configuration *gator_read_configurations(struct reading *reading, struct xml_node *node);

/* Warns of what is irregular between records, once all are read. */
void gator_check(struct reading *reading);

#endif
