/* The statements of catalog/data/metrics: metrics, and their formulas for any core or for some. */
#include <string.h>

#include "catalog/builtin/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

#define SLOTS "#slots"

static int read_group(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct catalog_metric_group *group = catalog_add_metric_group(reader->catalog, fields[0]);

    (void)err;
    group->title = fields[1];
    group->description = fields[2];
    reader->in.group = fields[0];
    return 0;
}

static int read_metric(struct builtin_reader *reader, char **fields, struct error *err)
{
    if (map_get(&reader->metrics, fields[0], strlen(fields[0])))
        return error_set(err, ERROR_INPUT, "metric %s is described twice", fields[0]);

    struct catalog_metric *metric = arena_alloc(reader->arena, sizeof(*metric));

    *metric = (struct catalog_metric){.name = fields[0],
                                      .title = fields[1],
                                      .unit = fields[2],
                                      .description = fields[3],
                                      .groups = reader->in.group};
    *map_slot(&reader->metrics, fields[0], strlen(fields[0])) = metric;
    return 0;
}

/* An absent bound keeps *revision. */
static int parse_revision(const char *text, int *revision, struct error *err)
{
    uint64_t value = 0;

    if (!text)
        return 0;
    if (builtin_parse_code(text, &value, err) < 0 || value > CPUID_MAX_REVISION)
        return error_set(err, ERROR_INPUT, "'%s' is not a revision such as 0x12, for r1p2", text);
    *revision = (int)value;
    return 0;
}

static bool has_stem(const struct catalog *catalog, const char *stem)
{
    for (size_t i = 0; i < catalog->pmus.count; i++)
        if (text_equal(catalog->pmus.items[i]->counter_set, stem))
            return true;
    return false;
}

static int read_for(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct builtin_context *in = &reader->in;

    *in = (struct builtin_context){.group = in->group, .max_revision = CPUID_MAX_REVISION};
    for (char *word; (word = builtin_next_word(&fields[0]));) {
        struct metric_scope *scope = arena_alloc(reader->arena, sizeof(*scope));

        scope->stem = strsep(&word, "=");
        scope->slots = word;
        if (!has_stem(reader->catalog, scope->stem))
            return error_set(err, ERROR_INPUT, "no PMU has the set %s", scope->stem);
        ARENA_APPEND(reader->arena, &in->scopes, scope);
    }
    if (parse_revision(fields[1], &in->min_revision, err) < 0)
        return -1;
    return parse_revision(fields[2], &in->max_revision, err);
}

static const char *with_slots(struct arena *arena, const char *formula, const char *slots)
{
    struct buffer done = {0};

    for (const char *at; slots && (at = strstr(formula, SLOTS)); formula = at + strlen(SLOTS))
        buffer_printf(&done, "%.*s%s", (int)(at - formula), formula, slots);
    const char *whole = arena_printf(arena, "%s%s", buffer_text(&done), formula);
    buffer_free(&done);
    return whole;
}

static void add_formula(struct builtin_reader *reader, const struct catalog_metric *described,
                        const char *formula, const struct metric_scope *scope)
{
    struct catalog_metric *metric = catalog_add_metric(
        reader->catalog, described->name, with_slots(reader->arena, formula, scope->slots));

    metric->title = described->title;
    metric->unit = described->unit;
    metric->description = described->description;
    metric->groups = described->groups;
    metric->counter_set = scope->stem;
    metric->min_revision = reader->in.min_revision;
    metric->max_revision = reader->in.max_revision;
    metric->file = reader->file;
}

static int read_formula(struct builtin_reader *reader, char **fields, struct error *err)
{
    static const struct metric_scope any_core;
    const struct catalog_metric *common = map_get(&reader->metrics, fields[0], strlen(fields[0]));

    if (!common)
        return error_set(err, ERROR_INPUT, "no metric line describes %s", fields[0]);

    struct catalog_metric described = *common;

    if (fields[2])
        described.description =
            arena_printf(reader->arena, "%s %s", common->description, fields[2]);
    if (reader->in.scopes.count == 0)
        add_formula(reader, &described, fields[1], &any_core);
    for (size_t i = 0; i < reader->in.scopes.count; i++)
        add_formula(reader, &described, fields[1], reader->in.scopes.items[i]);
    return 0;
}

const struct builtin_statement builtin_metric_statements[] = {
    {"group", 3, 3, read_group},
    {"metric", 4, 4, read_metric},
    {"for", 0, 3, read_for},
    {"formula", 2, 3, read_formula},
    {0},
};
