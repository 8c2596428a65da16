/* What the readers of one import share: the catalogue so far, the warnings and the limits. */
#include <ctype.h>
#include <string.h>

#include "catalog/formula/formula.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/reading/reading.h"

struct reading *reading_new(const char *name, const struct reporter *reporter)
{
    struct reading *reading = xmalloc(sizeof(*reading));

    *reading = (struct reading){.catalog = catalog_new(name),
                                .reporter = reporter,
                                .held = json_array(),
                                .warnings = json_array()};
    return reading;
}

void reading_free(struct reading *reading)
{
    if (!reading)
        return;
    catalog_free(reading->catalog);
    arena_free(&reading->scratch);
    json_decref(reading->held);
    json_decref(reading->warnings);
    free(reading);
}

const char *reading_repair(struct reading *reading, const char *text)
{
    if (!text)
        return NULL;

    char *valid = text_repair(text, strlen(text));
    const char *copy = catalog_text(reading->catalog, valid);

    free(valid);
    return copy;
}

void reading_enter(struct reading *reading, const char *path)
{
    reading->file = reading_repair(reading, path);
}

void reading_warn(struct reading *reading, int line, const char *format, ...)
{
    va_list args;

    if (reading->warning_count++ >= READING_MAX_WARNINGS)
        return;
    va_start(args, format);
    char *cause = xvasprintf(format, args);
    va_end(args);

    char *message = line > 0 ? xasprintf("%s:%d: %.400s", reading->file, line, cause)
                             : xasprintf("%s: %.400s", reading->file, cause);

    json_array_append_new(reading->warnings, json_text(message));
    reporter_warn(reading->reporter, "%s", message);
    free(message);
    free(cause);
}

int reading_charge(struct reading *reading, size_t bytes, size_t records, struct error *err)
{
    reading->bytes += bytes;
    reading->records += records;
    if (reading->bytes > READING_MAX_BYTES)
        return error_set(err, ERROR_LIMIT, "%s: the import passes the limit of %d MiB in all",
                         reading->file, READING_MAX_BYTES >> 20);
    if (reading->records > READING_MAX_RECORDS)
        return error_set(err, ERROR_LIMIT, "%s: the import passes the limit of %d records",
                         reading->file, READING_MAX_RECORDS);
    return 0;
}

json_t *reading_hold(struct reading *reading, json_t *value)
{
    json_array_append_new(reading->held, value);
    return value;
}

const char *reading_text(struct reading *reading, const char *text)
{
    return text ? text_trim(arena_strdup(&reading->catalog->arena, text)) : NULL;
}

struct catalog_metric *reading_add_metric(struct reading *reading, const char *name,
                                          const char *formula)
{
    struct catalog_metric *metric = catalog_add_metric(reading->catalog, NULL, NULL);
    struct error why;

    metric->name = reading_text(reading, name);
    metric->formula = reading_text(reading, formula ? formula : "");
    metric->file = reading->file;

    struct formula *parsed = formula_parse(metric->formula, &why);

    if (!parsed)
        metric->unsupported = reading_repair(reading, why.message);
    formula_free(parsed);
    return metric;
}

const char *reading_add_set(struct reading *reading, const char *stem, int count)
{
    struct catalog_counter_set *set =
        catalog_add_counter_set(reading->catalog, arena_printf(&reading->scratch, "%s_cnt", stem));

    set->count = count;
    set->file = reading->file;
    return set->name;
}

struct catalog_category *reading_add_category(struct reading *reading, const char *name,
                                              const char *set, bool per_cpu)
{
    struct catalog_category *category = catalog_add_category(reading->catalog, name, set);

    category->file = reading->file;
    if (per_cpu)
        attributes_set(&reading->catalog->arena, &category->attributes, "per_cpu", "yes");
    return category;
}

struct catalog_pmu *reading_add_core(struct reading *reading, const char *core, const char *stem)
{
    char *id = text_trim(arena_strdup(&reading->scratch, core));

    for (char *at = id; *at; at++)
        if (isspace((unsigned char)*at))
            *at = '_';

    struct catalog_pmu *pmu = catalog_add_pmu(reading->catalog, PMU_CORE, id);

    pmu->core = reading_text(reading, core);
    pmu->counter_set = reading_text(reading, stem);
    pmu->local = true;
    pmu->file = reading->file;
    return pmu;
}
