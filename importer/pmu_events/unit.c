/* An entry's Unit and Compat as a PMU, and the sysfs devices that they stand for. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"

bool unit_is_core(const char *name)
{
    return !name || !*name || text_equal(name, "core") || text_equal(name, "cpu") ||
           text_equal(name, "default_core");
}

/* The kernel's name for the unit, with gator's wildcards where it numbers its instances. */
static const char *device_of(struct arena *arena, bool is_x86, const char *unit)
{
    static const char *const devices[][2] = {
        {"L3PMC", "amd_l3"},      {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},
        {"CBO", "uncore_cbox"},   {"SBO", "uncore_sbox"},   {"iMPH-U", "uncore_arb"},
        {"QPI LL", "uncore_qpi"}, {"UPI LL", "uncore_upi"}, {"CPU-M-CF", "cpum_cf"},
        {"CPU-M-SF", "cpum_sf"},  {"ali_drw", "ali_drw_%s"}};
    const char *comma = strchr(unit, ',');

    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (text_equal(unit, devices[i][0]))
            return devices[i][1];
    /* The two kinds of core in a hybrid CPU share an id, so only their devices tell them apart. */
    if (text_starts_with(unit, "cpu_"))
        return arena_strdup(arena, unit);
    if (is_x86)
        return text_lower(arena_printf(arena, "uncore_%s", unit));
    if (comma)
        return arena_printf(arena, "%.*s%%d_%s%%d", (int)(comma - unit), unit, comma + 1);
    return arena_printf(arena, "%s%%d", unit);
}

static const char *id_of(struct arena *arena, const struct model *model, const char *name)
{
    char *id = arena_printf(arena, "%s.%s", model->name, name);
    size_t namesakes = 0;

    for (char *at = id; (at = strpbrk(at, ", /%"));)
        *at = '_';
    for (size_t i = 0; i < model->units.count; i++)
        namesakes += text_equal(model->units.items[i]->name, name);
    return namesakes ? arena_printf(arena, "%s.%zu", id, namesakes + 1) : id;
}

struct catalog_pmu *unit_add_pmu(struct reading *reading, const char *id, const char *unit,
                                 bool is_x86)
{
    struct catalog_pmu *pmu = catalog_add_pmu(reading->catalog, PMU_UNCORE, id);

    pmu->core = catalog_text(reading->catalog, unit);
    pmu->has_cycles = false;
    pmu->local = true;
    pmu->device = device_of(&reading->catalog->arena, is_x86, unit);
    pmu->file = reading->file;
    return pmu;
}

struct uncore_unit *unit_find(struct reading *reading, struct model *model, const char *name,
                              const char *compat, struct error *err)
{
    struct arena *arena = &reading->catalog->arena;

    for (size_t i = 0; i < model->units.count; i++)
        if (text_equal(model->units.items[i]->name, name) &&
            text_equal(model->units.items[i]->pmu->compat, compat))
            return model->units.items[i];
    if (model->units.count == TREE_MAX_UNITS) {
        error_format(err, ERROR_LIMIT, "%s: a folder has more than the limit of %d units",
                     reading->file, TREE_MAX_UNITS);
        return NULL;
    }
    /* Without its Compat, the unit would claim devices that it does not describe. */
    if (compat && !pattern_is_usable(compat)) {
        error_format(err, ERROR_INPUT, "%s: Compat \"%.80s\" is not a simple regular expression",
                     reading->file, compat);
        return NULL;
    }

    struct uncore_unit *unit = arena_alloc(&reading->scratch, sizeof(*unit));
    struct catalog_pmu *pmu =
        unit_add_pmu(reading, id_of(&reading->scratch, model, name), name, model->is_x86);

    pmu->counter_set = arena_printf(arena, "%s:%s", model->stem, pmu->id + strlen(model->name) + 1);
    pmu->parent = model->kind == MODEL_CORE ? model->stem : NULL;
    pmu->compat = arena_strdup(arena, compat);
    *unit = (struct uncore_unit){pmu->core, reading_add_set(reading, pmu->counter_set, -1), pmu};
    return ARENA_APPEND(&reading->scratch, &model->units, unit);
}
