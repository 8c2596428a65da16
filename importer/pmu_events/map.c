/* mapfile.csv: rows of id, version, folder and type, which say what CPUs a folder describes. */
#include <string.h>
#include <unistd.h>

#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"

/* Splits off the next cell, without the spaces and quotes that a spreadsheet may add. */
static char *next_cell(char **rest, const char *separator)
{
    char *cell = *rest ? text_trim(strsep(rest, separator)) : NULL;
    size_t length = cell ? strlen(cell) : 0;

    if (length < 2 || cell[0] != '"' || cell[length - 1] != '"')
        return cell;
    cell[length - 1] = '\0';
    return text_trim(cell + 1);
}

/* The cpuid in an arm64 id, which is a MIDR; older trees end it in a pattern. 0 for other ids. */
static uint32_t arm_cpuid(const char *id)
{
    static const char any_digit[] = "[[:xdigit:]]";
    char *digits = text_ends_with(id, any_digit)
                       ? xasprintf("%.*s0", (int)(strlen(id) - strlen(any_digit)), id)
                       : xstrdup(id);
    uint32_t cpuid;
    int revision;
    bool is_midr = text_starts_with_nocase(id, "0x") && cpuid_parse(digits, &cpuid, &revision) &&
                   revision >= 0;

    free(digits);
    return is_midr ? cpuid : 0;
}

static bool is_heading(const char *cell)
{
    return text_equal_nocase(cell, "Family-model") || text_equal_nocase(cell, "Version") ||
           text_equal_nocase(cell, "Filename") || text_equal_nocase(cell, "EventType");
}

static int read_row(struct tree *tree, struct reading *reading, struct architecture *architecture,
                    char *text, int line, struct error *err)
{
    /* Patterns hold none of these, so the first one is the separator. */
    const char separator[] = {text[strcspn(text, ",;\t")], '\0'};
    const char *id = next_cell(&text, separator), *version = next_cell(&text, separator);
    char *folder = next_cell(&text, separator);

    if (*id == '#' || text_starts_with(id, "\"#") || (!*id && (!folder || !*folder)) ||
        (text_equal_nocase(id, "Family-model") && text_equal_nocase(folder, "Filename")))
        return 0;
    if (!folder || !*folder || is_heading(id) || is_heading(folder))
        return error_set(err, ERROR_INPUT, "%s:%d: a row must be id,version,folder,type",
                         reading->file, line);
    if (architecture->rows.count == TREE_MAX_ROWS)
        return error_set(err, ERROR_LIMIT, "%s:%d: past the limit of %d rows", reading->file, line,
                         TREE_MAX_ROWS);
    if (text_ends_with(folder, "/"))
        folder[strlen(folder) - 1] = '\0';

    struct map_row *row = arena_alloc(&reading->scratch, sizeof(*row));

    row->id = reading_repair(reading, id);
    row->version = reading_repair(reading, version);
    row->type = reading_repair(reading, next_cell(&text, separator));
    row->line = line;
    row->cpuid = arm_cpuid(id);
    row->is_valid = row->cpuid || pattern_is_usable(row->id);
    row->model = model_add(tree, reading, architecture, folder);
    row->model->kind = MODEL_CORE;
    row->model->is_x86 |= cpuid_is_intel(id) || cpuid_is_amd(id);
    ARENA_APPEND(&reading->scratch, &architecture->rows, row);
    if (!row->is_valid)
        reading_warn(reading, line, "\"%.80s\" is neither a MIDR nor a simple regular expression",
                     row->id);
    return 0;
}

int map_load(struct tree *tree, struct reading *reading, struct architecture *architecture,
             struct error *err)
{
    struct document document = {
        .path = arena_printf(&reading->scratch, "%s/" TREE_MAP_FILE, architecture->path)};
    int result = document_load(&document, err) < 0 || document_is_pasted(&document, err) ? -1 : 0;
    char *rest = document.text.data;

    reading_enter(reading, document.path);
    architecture->map_path = reading->file;
    for (int line = 1; result == 0 && rest; line++)
        result = read_row(tree, reading, architecture, document_next_line(&rest), line, err);
    document_free(&document);
    return result;
}

static struct catalog_pmu *add_core(struct reading *reading,
                                    const struct architecture *architecture,
                                    const struct map_row *row)
{
    const struct model *model = row->model;
    struct catalog_pmu *pmu = reading_add_core(reading, model->name, model->stem);
    const char *folder =
        arena_printf(&reading->scratch, "%s/%s", architecture->path, model->folder);

    pmu->unstated = true;
    pmu->counters = model->counters;
    pmu->attributes = model->attributes;
    pmu->line = row->line;
    if (architecture->is_whole && access(folder, F_OK) < 0)
        reading_warn(reading, row->line, "the folder %.80s is absent, so its CPUs have no events",
                     model->folder);
    return pmu;
}

void map_add_cores(struct reading *reading, const struct architecture *architecture)
{
    struct catalog *catalog = reading->catalog;
    size_t end = architecture->rows.count;
    struct catalog_pmu *pmu = NULL;

    reading->file = architecture->map_path;
    while (!architecture->is_whole && end > 0 && !architecture->rows.items[end - 1]->model->set)
        end--;
    for (size_t i = 0; i < end; i++) {
        const struct map_row *row = architecture->rows.items[i];

        /* A pattern stays even with no events, or its CPUs would fall to a later, wider one. */
        if (row->cpuid && !architecture->is_whole && !row->model->set)
            continue;
        if (!pmu || !text_equal(pmu->counter_set, row->model->stem))
            pmu = add_core(reading, architecture, row);

        struct catalog_cpuid *cpuid = catalog_add_cpuid(
            catalog, pmu, row->cpuid, row->is_valid && !row->cpuid ? row->id : NULL);

        attributes_set(&catalog->arena, &cpuid->attributes, "id", row->is_valid ? NULL : row->id);
        attributes_set(&catalog->arena, &cpuid->attributes, "version", row->version);
        attributes_set(&catalog->arena, &cpuid->attributes, "type", row->type);
    }
}
