/* The elements of events files: counter sets, categories, options and events; and our metrics. */
#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/gator/internal.h"

static void read_slot(struct reading *reading, struct xml_node *node,
                      struct catalog_counter_set *set)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_slot *slot = catalog_add_slot(reading->catalog, set, NULL);

    slot->name = fields_required(&fields, "name");
    fields_finish(&fields, NULL, &slot->attributes);
}

void gator_read_set(struct reading *reading, struct xml_node *node,
                    struct catalog_category *category)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_counter_set *set = catalog_add_counter_set(reading->catalog, NULL);

    set->name = fields_required(&fields, "name");
    set->count = fields_int(&fields, "count", GATOR_MAX_COUNTERS, -1);
    set->category = category;
    set->file = reading->file;
    set->line = node->line;
    fields_finish(&fields, "counter", &set->attributes);
    for (struct xml_node *child = node->children; child; child = child->next)
        if (text_equal(child->name, "counter"))
            read_slot(reading, child, set);
}

static void read_option(struct reading *reading, struct xml_node *node,
                        struct catalog_option_set *set)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_option *option = catalog_add_option(reading->catalog, set, NULL);

    option->name = fields_required(&fields, "name");
    option->description = fields_text(&fields, "description");
    if (!fields_peek(&fields, "event_delta"))
        reading_warn(reading, node->line, "<option> has no event_delta");
    option->has_delta = fields_number(&fields, "event_delta", 0, UINT64_MAX, &option->delta);
    fields_finish(&fields, NULL, &option->attributes);
}

static int read_option_set(struct reading *reading, struct xml_node *node,
                           struct catalog_category *category, struct error *err)
{
    struct fields fields = fields_of(reading, node);
    const char *name = fields_required(&fields, "name");

    if (catalog_find_option_set(category, name))
        reading_warn(reading, node->line, "the option set \"%.80s\" is repeated; the first is used",
                     name);

    struct catalog_option_set *set = catalog_add_option_set(reading->catalog, category, name);

    fields_finish(&fields, "option", &set->attributes);
    for (struct xml_node *child = node->children; child; child = child->next)
        if (text_equal(child->name, "option"))
            read_option(reading, child, set);
    if (category->option_sets.count > GATOR_MAX_OPTION_SETS ||
        set->options.count > GATOR_MAX_OPTIONS)
        return error_set(
            err, ERROR_LIMIT,
            "%s:%d: past the limit of %d option sets in a category, of %d options each",
            reading->file, node->line, GATOR_MAX_OPTION_SETS, GATOR_MAX_OPTIONS);
    return 0;
}

/* Look-ups interpret these attributes, and would fall back on a default without a word. */
static void check_presentation(const struct fields *fields)
{
    static const char *const factors[] = {"multiplier", "modifier"};
    static const char *const flags[] = {"per_cpu", "average_cores", "percentage"};
    const char *class = fields_peek(fields, "class");
    double factor;
    bool flag;

    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        const char *text = fields_peek(fields, factors[i]);

        if (text && !number_parse_real(text, &factor))
            fields_warn_value(fields, factors[i], "a number");
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char *text = fields_peek(fields, flags[i]);

        if (text && !number_parse_bool(text, &flag))
            fields_warn_value(fields, flags[i], "yes or no");
    }
    if (class && !text_equal_nocase(class, "delta") && !text_equal_nocase(class, "absolute") &&
        !text_equal_nocase(class, "activity") && !text_equal_nocase(class, "incident"))
        fields_warn_value(fields, "class", "delta, absolute, activity or incident");
}

static void read_event(struct reading *reading, struct xml_node *node,
                       struct catalog_category *category)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_event *event = catalog_add_event(reading->catalog, category);
    bool states_code = fields_peek(&fields, "event") != NULL;

    event->line = node->line;
    event->has_code = fields_number(&fields, "event", 0, UINT64_MAX, &event->code);
    event->counter = fields_text(&fields, "counter");
    event->title = fields_text(&fields, "title");
    event->name = fields_text(&fields, "name");
    event->description = fields_text(&fields, "description");
    event->option_set = fields_text(&fields, "option_set");
    event->mnemonic = fields_text(&fields, "mnemonic");
    event->has_config1 = fields_number(&fields, "config1", 0, UINT64_MAX, &event->config1);
    event->terms = fields_text(&fields, "terms");
    if (!fields_flag(&fields, "pmudb_no_code", false) && !states_code && !event->counter &&
        !event->terms)
        reading_warn(reading, node->line, "<event> has neither a counter nor an event code");
    check_presentation(&fields);
    fields_rest(&fields, &event->attributes);
    for (struct xml_node *child = node->children; child; child = child->next)
        fields_keep(&fields, child, &event->elements);

    /* A slip in release 5.22. */
    if (fields_peek(&fields, "dclass") && !fields_peek(&fields, "class")) {
        reading_warn(reading, node->line, "dclass is read as class");
        attributes_set(fields.arena, &event->attributes, "class", fields_peek(&fields, "dclass"));
    }
}

int gator_read_category(struct reading *reading, struct xml_node *node, struct error *err)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_category *category = catalog_add_category(reading->catalog, NULL, NULL);

    category->name = fields_required(&fields, "name");
    category->counter_set = fields_text(&fields, "counter_set");
    category->file = reading->file;
    category->line = node->line;
    check_presentation(&fields);
    fields_rest(&fields, &category->attributes);
    for (struct xml_node *child = node->children; child; child = child->next) {
        if (text_equal(child->name, "event"))
            read_event(reading, child, category);
        else if (text_equal(child->name, "counter_set"))
            gator_read_set(reading, child, category);
        else if (!text_equal(child->name, "option_set"))
            fields_keep(&fields, child, &category->elements);
        else if (read_option_set(reading, child, category, err) < 0)
            return -1;
    }
    return 0;
}

void gator_read_metric(struct reading *reading, struct xml_node *node)
{
    struct fields fields = fields_of(reading, node);
    const char *name = fields_required(&fields, "name");
    struct catalog_metric *metric =
        reading_add_metric(reading, name, fields_required(&fields, "formula"));
    const char *scale = fields_peek(&fields, "scale");

    metric->title = fields_text(&fields, "title");
    metric->description = fields_text(&fields, "description");
    metric->unit = fields_text(&fields, "units");
    metric->groups = fields_text(&fields, "groups");
    metric->counter_set = fields_text(&fields, "counter_set");
    metric->min_revision = fields_int(&fields, "min_revision", CPUID_MAX_REVISION, 0);
    metric->max_revision =
        fields_int(&fields, "max_revision", CPUID_MAX_REVISION, CPUID_MAX_REVISION);
    if (metric->max_revision < metric->min_revision) {
        reading_warn(reading, node->line, "max_revision is below min_revision");
        metric->max_revision = metric->min_revision;
        metric->unsupported = "its revisions contradict each other";
    }
    if (fields_peek(&fields, "unsupported"))
        metric->unsupported = fields_text(&fields, "unsupported");
    if (scale && number_parse_real(scale, &metric->scale)) {
        fields_take(&fields, "scale");
    } else if (scale) {
        fields_warn_value(&fields, "scale", "a number");
        metric->unsupported = "its scale cannot be read";
    }
    fields_finish(&fields, NULL, &metric->attributes);
}

void gator_read_metric_group(struct reading *reading, struct xml_node *node)
{
    struct fields fields = fields_of(reading, node);
    struct catalog_metric_group *group = catalog_add_metric_group(reading->catalog, NULL);

    group->name = fields_required(&fields, "name");
    group->title = fields_text(&fields, "title");
    group->description = fields_text(&fields, "description");
    group->counter_set = fields_text(&fields, "counter_set");
    fields_finish(&fields, NULL, &group->attributes);
}
