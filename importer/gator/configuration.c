/* Configurations of every revision. They differ only in the attributes that we keep as written. */
#include <limits.h>

#include "common/text/text.h"
#include "importer/gator/internal.h"

static int64_t take_decimal(const struct fields *fields, const char *name, int64_t max)
{
    uint64_t value;

    return fields_number(fields, name, 10, (uint64_t)max, &value) ? (int64_t)value : -1;
}

static void read_entry(struct reading *reading, struct xml_node *node,
                       struct configuration *configuration)
{
    struct fields fields = {reading, &configuration->arena, node};
    struct configuration_entry *entry = configuration_add(configuration, NULL);

    entry->counter = fields_required(&fields, "counter");
    /* Always hex here, unlike in events files: "10" is 16. */
    entry->has_code = fields_number(&fields, "event", 16, UINT64_MAX, &entry->code);
    entry->count = take_decimal(&fields, "count", INT64_MAX);
    entry->cores = take_decimal(&fields, "cores", INT_MAX);
    entry->line = node->line;
    fields_finish(&fields, NULL, &entry->attributes);
}

struct configuration *gator_read_configurations(struct reading *reading, struct xml_node *node)
{
    struct configuration *configuration = configuration_new(reading->file);
    struct fields fields = {reading, &configuration->arena, node};

    configuration->revision = (int)take_decimal(&fields, "revision", INT_MAX);
    fields_rest(&fields, &configuration->attributes);
    for (struct xml_node *child = node->children; child; child = child->next) {
        if (text_equal(child->name, "configuration"))
            read_entry(reading, child, configuration);
        else
            fields_keep(&fields, child, &configuration->elements);
    }
    return configuration;
}

static struct configuration *read_root(struct reading *reading, struct xml_node *file,
                                       struct error *err)
{
    struct xml_node *root = file->children;

    if (!root)
        error_format(err, ERROR_INPUT, "%s:1: the file is empty", reading->file);
    else if (text_equal(root->name, "configuration"))
        return gator_read_configurations(reading, file);
    else if (!text_equal(root->name, "configurations"))
        error_format(err, ERROR_INPUT,
                     "%s:%d: not a gator configuration: it has <%.80s> in place of "
                     "<configurations>",
                     reading->file, root->line, root->name);
    else if (root->next)
        error_format(err, ERROR_INPUT, "%s:%d: <%.80s> follows the end of <configurations>",
                     reading->file, root->next->line, root->next->name);
    else
        return gator_read_configurations(reading, root);
    return NULL;
}

struct configuration *gator_configuration_read(const char *path, const struct reporter *reporter,
                                               struct error *err)
{
    struct document document = {.path = path};
    struct configuration *configuration = NULL;
    struct reading *reading = reading_new(NULL, reporter);
    size_t count;

    reading_enter(reading, path);
    if (document_load(&document, err) == 0) {
        struct xml_node *file = xml_parse(&document, &reading->scratch, &count, err);

        if (file)
            configuration = read_root(reading, file, err);
    }
    document_free(&document);
    reading_free(reading);
    return configuration;
}
