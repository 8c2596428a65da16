/* gator's XML as a format: recognising a file, and handing its top-level elements to readers. */
#include <limits.h>
#include <string.h>

#include "common/text/text.h"
#include "importer/gator/internal.h"
#include "importer/reading/reading.h"

static const char *const first_tags[] = {
    "events",     "category", "counter_set",    "spe",           "pmus",   "pmu",
    "uncore_pmu", "smmuv3",   "configurations", "configuration", "metric", "metric_group"};

static bool starts_with_tag(const char *text, const char *tag)
{
    return *text == '<' && text_starts_with(text + 1, tag) &&
           strchr(" \t\r\n/>", text[1 + strlen(tag)]);
}

/* A diff, a DOCTYPE or other matter in front of what is plainly gator's XML. */
static bool is_spoilt(const char *text, const char *start)
{
    return (*start != '<' || start[1] == '!' || start[1] == '?') &&
           (strstr(text, "<event ") || strstr(text, "<pmu ") || strstr(text, "<configuration c"));
}

static bool recognises(const struct document *document)
{
    const char *text = document->text.data, *start = xml_skip_prolog(text);

    /* Many other programs use these two tags. */
    if (!document->expected &&
        (starts_with_tag(start, "configuration") || starts_with_tag(start, "metric")))
        return strstr(text, "counter=") || strstr(text, "formula=");
    for (size_t i = 0; i < COUNT_OF(first_tags); i++)
        if (starts_with_tag(start, first_tags[i]))
            return true;
    /* For the rest, the parser has the best message. */
    if (!document->expected)
        return text_ends_with(document->path, ".xml") && is_spoilt(text, start);
    return text_starts_with(start, "<!") || text_starts_with(start, "<?") ||
           (!*start && start > text_skip_spaces(text)) || starts_with_tag(start, "event") ||
           (!document->json && is_spoilt(text, start));
}

/* A root has no record, so any attributes of its own are kept as an empty element. */
static void keep_root(const struct fields *fields)
{
    struct attributes attributes = {0};

    fields_rest(fields, &attributes);
    if (attributes.count > 0)
        elements_add(fields->arena, &fields->reading->catalog->elements, fields->node->name)
            ->attributes = attributes;
}

static void read_pmus(struct reading *reading, struct xml_node *node)
{
    struct fields fields = fields_of(reading, node);
    int version = fields_int(&fields, "version", INT_MAX, 1);

    keep_root(&fields);
    for (struct xml_node *child = node->children; child; child = child->next)
        if (!gator_read_pmu(reading, child, version))
            fields_keep(&fields, child, &reading->catalog->pmu_elements);
}

static int read_children(struct reading *reading, struct xml_node *parent, struct error *err);

static int read_element(struct reading *reading, struct xml_node *node, struct error *err)
{
    struct fields fields = fields_of(reading, node);

    if (text_equal(node->name, "events")) {
        keep_root(&fields);
        return read_children(reading, node, err);
    }
    if (text_equal(node->name, "category"))
        return gator_read_category(reading, node, err);

    if (text_equal(node->name, "counter_set"))
        gator_read_set(reading, node, NULL);
    else if (text_equal(node->name, "pmus"))
        read_pmus(reading, node);
    else if (text_equal(node->name, "configurations"))
        catalog_add_configuration(reading->catalog, gator_read_configurations(reading, node));
    else if (text_equal(node->name, "metric"))
        gator_read_metric(reading, node);
    else if (text_equal(node->name, "metric_group"))
        gator_read_metric_group(reading, node);
    else if (!gator_read_pmu(reading, node, fields_peek(&fields, "pmnc_name") ? 1 : 2))
        fields_keep(&fields, node, &reading->catalog->elements);
    return 0;
}

static int read_children(struct reading *reading, struct xml_node *parent, struct error *err)
{
    for (struct xml_node *node = parent->children; node; node = node->next)
        if (read_element(reading, node, err) < 0)
            return -1;
    return 0;
}

static int read_file(struct reading *reading, struct xml_node *file, struct error *err)
{
    const struct xml_node *first = file->children;

    if (first && text_equal(first->name, "event"))
        return error_set(err, ERROR_INPUT,
                         "%s:%d: <event> must be inside a <category>, whose counter_set says which "
                         "PMU counts it",
                         reading->file, first->line);
    if (!first || !text_equal(first->name, "configuration"))
        return read_children(reading, file, err);
    catalog_add_configuration(reading->catalog, gator_read_configurations(reading, file));
    return 0;
}

static bool has_known_root(const struct xml_node *file)
{
    for (size_t i = 0; file->children && i < COUNT_OF(first_tags); i++)
        if (text_equal(file->children->name, first_tags[i]))
            return true;
    return !file->children || text_equal(file->children->name, "event");
}

static int read_gator(struct reading *reading, const struct document *document, void *state,
                      struct error *err)
{
    struct arena nodes = {0};
    size_t count = 0;
    struct xml_node *file = xml_parse(document, &nodes, &count, err);
    int result = -1;

    (void)state;
    if (file && !has_known_root(file))
        error_format(err, ERROR_INPUT, "%s:%d: not a known format: gator's XML has no <%.80s>",
                     reading->file, file->children->line, file->children->name);
    else if (file && reading_charge(reading, 0, count, err) == 0)
        result = read_file(reading, file, err);
    arena_free(&nodes);
    return result;
}

const struct catalog_format gator_format = {
    .name = "gator", .recognises = recognises, .read = read_gator, .finish = gator_check};
