/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_EXPORT_INTERNAL_H
#define PMUDB_CATALOG_EXPORT_INTERNAL_H

#include <stdint.h>

#include "catalog/export/export.h"
#include "catalog/model/model.h"
#include "common/base/base.h"

/* XML text that xml_parse() reads back to the same names and values. */

enum {
    XML_WRITER_MAX_FIELDS = 24
};

struct xml_writer {
    struct buffer text;
    int depth;
    bool in_tag;                               /* the newest start tag still lacks its > */
    const char *fields[XML_WRITER_MAX_FIELDS]; /* its names that a reader would take for its own */
    size_t field_count;
};

void xml_open(struct xml_writer *writer, const char *tag);
void xml_close(struct xml_writer *writer, const char *tag);

/* A record's own fields. NULL, !has and a negative number stand for absent. */
void xml_text(struct xml_writer *writer, const char *name, const char *value);
void xml_code(struct xml_writer *writer, const char *name, bool has, uint64_t code);
void xml_int(struct xml_writer *writer, const char *name, int64_t value);
/* The other attributes, after those. A name that is taken, or is no XML name, is escaped. */
void xml_attributes(struct xml_writer *writer, const struct attributes *attributes);
void xml_elements(struct xml_writer *writer, const struct elements *elements);

/* A catalogue's records as gator's elements: the reverse of records.h. */

/* In the spelling of version 1 if it came from there, else of version 2. */
void gator_render_pmu(struct xml_writer *out, const struct catalog_pmu *pmu);
void gator_render_set(struct xml_writer *out, const struct catalog_counter_set *set);
void gator_render_category(struct xml_writer *out, const struct catalog *catalog,
                           const struct catalog_category *category);
void gator_render_metric(struct xml_writer *out, const struct catalog_metric *metric);
void gator_render_metric_group(struct xml_writer *out, const struct catalog_metric_group *group);
void gator_render_configuration(struct xml_writer *out, const struct configuration *configuration);

#endif
