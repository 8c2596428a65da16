/* What the catalogue fuzz targets share. */
#ifndef PMUDB_TESTS_FUZZ_CATALOG_INPUT_H
#define PMUDB_TESTS_FUZZ_CATALOG_INPUT_H

#include <stdint.h>

#include "catalog/export/internal.h"
#include "importer/import/internal.h"
#include "importer/reading/reading.h"

static inline int fuzz_read(struct reading *reading, const char *path, const void *data,
                            size_t size)
{
    struct document document = {
        .path = path, .absolute = *path == '/' ? path : NULL, .expected = true};
    struct formats formats = {0};
    struct error err;
    int result = -1;

    buffer_add(&document.text, data, size);
    if (document_decode(&document, &err) == 0)
        result = formats_read(&formats, reading, &document, &err);
    if (result == 0)
        formats_finish(&formats, reading);
    document_free(&document);
    return result;
}

/* Whatever is read must export as XML that reads back with as many records. */
static inline void fuzz_catalog(const char *path, const uint8_t *data, size_t size)
{
    struct reading *first = reading_new("fuzz", NULL), *second = reading_new("fuzz", NULL);
    struct xml_writer out = {0};

    if (fuzz_read(first, path, data, size) == 0) {
        const struct catalog *catalog = first->catalog;

        xml_begin(&out, NULL);
        xml_open(&out, "events");
        for (size_t i = 0; i < catalog->pmus.count; i++)
            gator_render_pmu(&out, catalog->pmus.items[i]);
        for (size_t i = 0; i < catalog->categories.count; i++)
            gator_render_category(&out, catalog, catalog->categories.items[i]);
        for (size_t i = 0; i < catalog->metrics.count; i++)
            gator_render_metric(&out, catalog->metrics.items[i]);
        for (size_t i = 0; i < catalog->configurations.count; i++)
            gator_render_configuration(&out, catalog->configurations.items[i]);
        xml_end(&out);
        if (fuzz_read(second, "export.xml", out.text.data, out.text.length) < 0)
            abort();

        struct catalog_counts a = catalog_count(catalog), b = catalog_count(second->catalog);

        if (a.cpuids != b.cpuids || a.events != b.events || a.options != b.options ||
            a.configuration_entries != b.configuration_entries || a.metrics != b.metrics)
            abort();
    }
    buffer_free(&out.text);
    reading_free(first);
    reading_free(second);
}

#endif
