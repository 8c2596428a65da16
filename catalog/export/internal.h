/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_EXPORT_INTERNAL_H
#define PMUDB_CATALOG_EXPORT_INTERNAL_H

#include <libxml/xmlwriter.h>
#include <stdint.h>

#include "catalog/export/export.h"
#include "catalog/model/model.h"
#include "common/base/base.h"

/* XML text that an import reads back to the same names and values. */

enum {
    XML_WRITER_MAX_FIELDS = 24
};

struct xml_writer {
    xmlTextWriter *xml;                        /* NULL outside a document */
    struct buffer text;                        /* lags a little until xml_end() */
    const char *fields[XML_WRITER_MAX_FIELDS]; /* the open tag's, which a reader takes as its own */
    size_t field_count;
};

/* Starts a document. comment may be NULL. */
void xml_begin(struct xml_writer *writer, const char *comment);
/* Closes what is open, and hands the text to the caller. */
struct buffer xml_end(struct xml_writer *writer);

void xml_open(struct xml_writer *writer, const char *tag);
void xml_close(struct xml_writer *writer);

/* A record's own fields. NULL, !has and a negative number stand for absent. */
void xml_text(struct xml_writer *writer, const char *name, const char *value);
void xml_code(struct xml_writer *writer, const char *name, bool has, uint64_t code);
void xml_int(struct xml_writer *writer, const char *name, int64_t value);
/* The other attributes, after those. A name that is taken, or is no XML name, is escaped. */
void xml_attributes(struct xml_writer *writer, const struct attributes *attributes);
void xml_elements(struct xml_writer *writer, const struct elements *elements);

/* A catalogue's records as gator's elements. */

/* In the spelling of version 1 if it came from there, else of version 2. */
void gator_render_pmu(struct xml_writer *out, const struct catalog_pmu *pmu);
void gator_render_set(struct xml_writer *out, const struct catalog_counter_set *set);
void gator_render_category(struct xml_writer *out, const struct catalog *catalog,
                           const struct catalog_category *category);
void gator_render_metric(struct xml_writer *out, const struct catalog_metric *metric);
void gator_render_metric_group(struct xml_writer *out, const struct catalog_metric_group *group);
void gator_render_configuration(struct xml_writer *out, const struct configuration *configuration);

#endif
