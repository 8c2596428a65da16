/* XML text that xml_parse() reads back to the same names and values. */
#ifndef PMUDB_IMPORTER_GATOR_WRITER_H
#define PMUDB_IMPORTER_GATOR_WRITER_H

#include <stdint.h>

#include "catalog/attributes.h"
#include "common/buffer.h"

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

#endif
