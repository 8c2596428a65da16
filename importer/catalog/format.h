/* The catalogue formats. To add one, define its struct and list it in format.c. */
#ifndef PMUDB_IMPORTER_CATALOG_FORMAT_H
#define PMUDB_IMPORTER_CATALOG_FORMAT_H

#include "importer/catalog/document.h"
#include "importer/catalog/reading.h"

struct catalog_format {
    const char *name;
    /* document->json is NULL unless the file is well-formed JSON. */
    bool (*recognises)(const struct document *document);
    /* Keys by which a file that is cut short or damaged shows that it was of this format. */
    const char *json_keys[5];
    /* state is state_size zeroed bytes, shared by all of an import's files of this format. */
    size_t state_size;
    int (*read)(struct reading *reading, const struct document *document, void *state,
                struct error *err);
    /* Links and checks what spans files. Called once, if any file was read. May be NULL. */
    void (*finish)(struct reading *reading, void *state);
};

extern const struct catalog_format gator_format, arm_data_format, telemetry_format,
    pmu_events_format;

/* The states of the formats that an import has met. Zeroed, it has met none. */
struct formats {
    void **states;
};

/* Whether the start of a file, from document_peek(), shows that it is a catalogue. */
bool formats_claim(const struct document *start);
/* Whether the rest of the file could still show that. */
bool formats_may_claim(const struct document *start);
/* Reads a loaded file. One of no known format is passed over, unless it is expected. */
int formats_read(struct formats *formats, struct reading *reading, struct document *document,
                 struct error *err);
/* After the last file. Sets the catalogue's format. */
void formats_finish(struct formats *formats, struct reading *reading);

#endif
