/* The entries of pmus.xml, versions 1 and 2. */
#include <string.h>

#include "catalog/export/export.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"
#include "importer/gator/internal.h"

/* The value of a PMU's `cpuid`, or of a nested element's `id`. Unreadable, it is kept as `id`. */
static struct catalog_cpuid *take_cpuid(const struct fields *fields, struct catalog_pmu *pmu,
                                        const char *name)
{
    struct catalog_cpuid *cpuid = catalog_add_cpuid(fields->reading->catalog, pmu, 0, NULL);
    const char *text = fields_peek(fields, name);
    uint64_t value;

    /* To gator, 0 is an unknown core and all ones is any other. */
    if (fields_number(fields, name, 0, CPUID_MAX - 1, &value)) {
        cpuid->value = (uint32_t)value;
        if (value == 0)
            reading_warn(fields->reading, fields->node->line, "0 is not a cpuid");
    }
    if (cpuid->value == 0)
        attributes_set(fields->arena, &cpuid->attributes, "id", text);
    fields_take(fields, name);
    return cpuid;
}

static void read_nested_cpuid(struct reading *reading, struct xml_node *node,
                              struct catalog_pmu *pmu)
{
    struct fields fields = fields_of(reading, node);
    bool has_id = fields_peek(&fields, "id") != NULL;

    if (!has_id && !fields_peek(&fields, "pattern"))
        reading_warn(reading, node->line, "<cpuid> has no id");

    struct catalog_cpuid *cpuid = take_cpuid(&fields, pmu, "id");

    if (!has_id)
        cpuid->pattern = fields_pattern(&fields, "pattern");
    cpuid->min_revision = fields_int(&fields, "min_revision", CPUID_MAX_REVISION, -1);
    fields_finish(&fields, NULL, &cpuid->attributes);
}

static void read_identity(const struct fields *fields, struct catalog_pmu *pmu)
{
    bool has_old_name = !fields_peek(fields, "id") && fields_peek(fields, "pmnc_name");

    pmu->id = fields_required(fields, has_old_name ? "pmnc_name" : "id");
    pmu->core = fields_text(fields, "core_name");
    pmu->counter_set = fields_text(fields, "counter_set");
    if (!pmu->counter_set)
        pmu->counter_set = gator_default_stem(pmu);
    pmu->counters = fields_int(fields, "pmnc_counters", GATOR_MAX_COUNTERS, -1);
    pmu->has_cycles = fields_flag(fields, "has_cycles_counter", pmu->kind != PMU_SMMUV3);

    pmu->unstated = fields_flag(fields, "pmudb_unstated", false);
    pmu->local = fields_flag(fields, "pmudb_local", false);
    pmu->device = fields_text(fields, "pmudb_device");
    pmu->parent = fields_text(fields, "pmudb_parent");
    pmu->compat = fields_pattern(fields, "pmudb_compat");
}

bool gator_read_pmu(struct reading *reading, struct xml_node *node, int version)
{
    struct fields fields = fields_of(reading, node);
    size_t kind = 0;

    while (!text_equal(node->name, gator_pmu_tags[kind]))
        if (++kind == COUNT_OF(gator_pmu_tags))
            return false;

    struct catalog_pmu *pmu = catalog_add_pmu(reading->catalog, (enum pmu_kind)kind, NULL);

    pmu->version = version;
    pmu->file = reading->file;
    pmu->line = node->line;
    read_identity(&fields, pmu);
    if (kind == PMU_CORE && fields_peek(&fields, "cpuid"))
        take_cpuid(&fields, pmu, "cpuid");
    for (struct xml_node *child = node->children; child; child = child->next) {
        if (kind == PMU_CORE && text_equal(child->name, "cpuid"))
            read_nested_cpuid(reading, child, pmu);
        else
            fields_keep(&fields, child, &pmu->elements);
    }
    fields_rest(&fields, &pmu->attributes);
    return true;
}
