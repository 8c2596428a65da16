/* A list of events as CSV. */
#include "catalog/answers/internal.h"
#include "common/text/text.h"

static void add_cell(struct buffer *out, const char *text)
{
    csv_add_text(out, text);
    buffer_add_char(out, ',');
}

/* A list's texts, or those at `key` of its objects; with no list, the one text given. */
static void add_owners(struct buffer *out, const json_t *list, const char *key, const char *one)
{
    struct buffer joined = {0};
    json_t *item;
    size_t i;

    json_array_foreach(list, i, item) {
        const char *text = key ? json_get_text(item, key) : json_string_value(item);

        buffer_printf(&joined, "%s%s", i ? " " : "", text ? text : "");
    }
    csv_add_text(out, list ? buffer_text(&joined) : one);
    buffer_free(&joined);
}

static void add_row(struct buffer *out, const json_t *body, const json_t *event,
                    const json_t *option)
{
    static const char *const keys[] = {"config1", "mnemonic",    "counter", "title",
                                       "name",    "description", "unit",    "catalog"};
    const char *pmu = json_get_text(event, "pmu");

    add_cell(out, json_get_text(option ? option : event, "code"));
    add_cell(out, json_get_text(option ? option : event, "perf"));
    add_cell(out, json_get_text(option, "name"));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_cell(out, json_get_text(event, keys[i]));
    add_owners(out, json_object_get(event, "pmus"), NULL,
               pmu ? pmu : json_get_text(json_object_get(body, "pmu"), "id"));
    buffer_add_char(out, ',');
    /* One PMU's events may have gator's attribute `cores`, which is no list. */
    add_owners(out, json_object_get(body, "pmu") ? NULL : json_object_get(event, "cores"), "cpuid",
               json_get_text(body, "cpuid"));
    buffer_add_char(out, '\n');
}

struct stream *catalog_events_csv(json_t *body)
{
    struct buffer out = {0};
    json_t *event;
    size_t i;

    if (!body)
        return NULL;
    buffer_add_text(&out, "code,perf,option,config1,mnemonic,counter,title,name,description,unit,"
                          "catalog,pmu,cpuid\n");
    json_array_foreach(json_object_get(body, "events"), i, event) {
        const json_t *options = json_object_get(event, "options");

        for (size_t at = 0; at == 0 || at < json_array_size(options); at++)
            add_row(&out, body, event, json_array_get(options, at));
    }
    json_decref(body);
    return stream_from_buffer(&out, "text/csv; charset=utf-8");
}
