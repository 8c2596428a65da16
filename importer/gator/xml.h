/* XML documents and rootless fragments, parsed into a small tree of our own. */
#ifndef PMUDB_IMPORTER_GATOR_XML_H
#define PMUDB_IMPORTER_GATOR_XML_H

#include "catalog/attributes.h"
#include "importer/catalog/document.h"

/* An exported attribute whose name XML cannot hold is this, then the name's bytes in hex. */
#define XML_ESCAPED_NAME "pmudb_x"

struct xml_node {
    const char *name;
    const char *text;             /* trimmed character data; NULL if there is none */
    struct attributes attributes; /* trimmed, but for `regex`; a name is NULL once it is taken */
    struct xml_node *parent, *children, *next;
    int line;
};

/* Where the content starts: after white space, the declaration, comments and instructions. */
const char *xml_skip_prolog(const char *text);

/*
 * Gives a node whose children are the file's top-level elements, and their number with
 * all descendants in *count. It lives in arena. NULL on failure, with "file:line: cause".
 */
struct xml_node *xml_parse(const struct document *document, struct arena *arena, size_t *count,
                           struct error *err);

#endif
