/* One input file as text. */
#ifndef PMUDB_IMPORTER_CATALOG_DOCUMENT_H
#define PMUDB_IMPORTER_CATALOG_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/buffer.h"

/* Set the paths, zero the rest, then load or fill it. */
struct document {
    const char *path;     /* as the user would write it */
    const char *absolute; /* for finding its neighbours; may be NULL */
    bool expected;        /* it must be a catalogue, so it is never passed over in silence */
    struct buffer text;   /* without a byte order mark */
    bool is_unicode;      /* a byte order mark settled the encoding, and text is UTF-8 */
    json_t *json;         /* set by formats_read() */
};

/* Reads and decodes the whole file. */
int document_load(struct document *document, struct error *err);
/* Decodes the bytes that are in text. NUL characters are refused. */
int document_decode(struct document *document, struct error *err);
/* Reads only the first size bytes, and gives false if they are no text. */
bool document_peek(struct document *document, size_t size);
/* Leaves the paths. */
void document_free(struct document *document);

const char *document_name(const struct document *document);
/* The line of a position in text, from 1. */
int document_line(const struct document *document, const char *at);
/* If the text is a diff or a web page, says so in err and gives true. */
bool document_is_pasted(const struct document *document, struct error *err);

#endif
