/* A checkout's mapfile.csv. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "importer/csv/csv.h"
#include "importer/perfmon/internal.h"
#include "importer/pmu_events/pmu_events.h"

enum {
    MAX_DEPTH = 4, /* of a file below the checkout, as in SKL/metrics/perf/ */
    PEEK_BYTES = 1024
};

enum {
    CELL_ID = 0,
    CELL_FILE = 2,
    CELL_TYPE = 3,
    CELL_ROLE = 6
};

/* Linux's has the same first headings, but names folders. */
static bool has_map(const char *folder)
{
    char *path = xasprintf("%s/" TREE_MAP_FILE, folder);
    struct document map = {.path = path};
    bool found = document_peek(&map, PEEK_BYTES) && strcasestr(map.text.data, "Family-model") &&
                 strstr(map.text.data, "GenuineIntel") && strstr(map.text.data, ".json");

    document_free(&map);
    free(path);
    return found;
}

char *perfmon_find_root(const struct document *document)
{
    char *folder = xstrdup(document->absolute), *slash;

    for (int depth = 0; folder && depth < MAX_DEPTH && (slash = strrchr(folder, '/')); depth++) {
        *slash = '\0';
        if (has_map(folder))
            return folder;
    }
    free(folder);
    return NULL;
}

/* "westmereep-dp" for /WSM-EP-DP/events/WestmereEP-DP_core.json */
static const char *model_of(struct reading *reading, const struct perfmon_row *core)
{
    const char *name = path_base(core->file);
    /* Alder Lake N has the small cores of Alder Lake alone, and their file. */
    bool is_n = !core->unit && text_starts_with(name, "alderlake_gracemont");

    return reading_repair(
        reading, text_lower(arena_printf(&reading->scratch, "%.*s%s", (int)strcspn(name, "_."),
                                         name, is_n ? "n" : "")));
}

static const char *unit_of(const char *role)
{
    static const char *const units[][2] = {
        {"Core", "cpu_core"}, {"Atom", "cpu_atom"}, {"LowPower_Atom", "cpu_lowpower"}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal_nocase(role, units[i][0]))
            return units[i][1];
    return NULL;
}

static int read_row(struct perfmon_map *map, struct reading *reading, char *text, int line,
                    struct error *err)
{
    char *cells[CSV_MAX_CELLS];
    const char *separator = strpbrk(text, ",;\t");
    int count = separator ? csv_split(text, *separator, cells) : 0;

    if (count <= CELL_TYPE)
        return 0;

    bool is_hybrid = text_equal_nocase(cells[CELL_TYPE], "hybridcore");
    struct perfmon_row row = {.unit =
                                  is_hybrid && count > CELL_ROLE ? unit_of(cells[CELL_ROLE]) : NULL,
                              .is_core = is_hybrid || text_equal_nocase(cells[CELL_TYPE], "core")};

    if (!row.is_core && !text_starts_with_nocase(cells[CELL_TYPE], "uncore"))
        return 0;
    if (map->rows.count == TREE_MAX_ROWS)
        return error_set(err, ERROR_LIMIT, "%s:%d: past the limit of %d rows", reading->file, line,
                         TREE_MAX_ROWS);
    if (!pattern_is_usable(cells[CELL_ID]) || (is_hybrid && !row.unit)) {
        reading_warn(reading, line, "the row is left out: its id or its core's role is unknown");
        return 0;
    }
    row.id = reading_repair(reading, cells[CELL_ID]);
    row.file = arena_strdup(&reading->scratch, cells[CELL_FILE] + (*cells[CELL_FILE] == '/'));

    struct perfmon_row *copy = arena_alloc(&reading->scratch, sizeof(*copy));
    *copy = row;
    ARENA_APPEND(&reading->scratch, &map->rows, copy);
    return 0;
}

/* An id's model follows from its first file of core events. */
static void name_models(const struct perfmon_map *map, struct reading *reading)
{
    struct map models = {0};

    for (size_t i = 0; i < map->rows.count; i++) {
        const struct perfmon_row *row = map->rows.items[i];
        void **model = map_slot(&models, row->id, strlen(row->id));

        if (row->is_core && !*model)
            *model = (void *)model_of(reading, row);
    }
    for (size_t i = 0; i < map->rows.count; i++) {
        struct perfmon_row *row = map->rows.items[i];

        row->model = map_get(&models, row->id, strlen(row->id));
    }
    map_free(&models);
}

int perfmon_map_load(struct perfmon_map *map, struct reading *reading, const char *root,
                     struct error *err)
{
    struct document document = {.path = arena_printf(&reading->scratch, "%s/" TREE_MAP_FILE, root)};
    int result = document_load(&document, err) < 0 || document_is_pasted(&document, err) ? -1 : 0;
    const char *file = reading->file;
    char *rest = document.text.data;

    *map = (struct perfmon_map){.root = arena_strdup(&reading->scratch, root)};
    reading_enter(reading, document.path);
    for (int line = 1; result == 0 && rest; line++)
        result = read_row(map, reading, document_next_line(&rest), line, err);
    name_models(map, reading);
    reading->file = file;
    document_free(&document);
    return result;
}
