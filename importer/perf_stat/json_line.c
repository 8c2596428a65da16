/* A line of `perf stat -j`. */
#include <string.h>

#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

static bool read_time(const json_t *interval, int64_t *t_ns)
{
    char seconds[NUMBER_TEXT_MAX];

    /* Back to the digits that perf wrote, which a double holds for captures of up to 11 days. */
    number_format_real(seconds, json_number_value(interval));
    return json_is_number(interval) && seconds_parse(seconds, t_ns) && *t_ns >= 0;
}

static bool is_zero(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) == 0;
}

static enum perf_line_kind read_object(const json_t *object, struct perf_line *line)
{
    static const char *const groups[] = {"core", "cache",  "cluster", "die",
                                         "node", "socket", "thread"};
    const json_t *interval = json_object_get(object, "interval");
    const json_t *percent = json_object_get(object, "pcnt-running");
    const char *value = json_get_text(object, "counter-value");
    struct perf_fields fields = {
        .cpu = json_get_text(object, "cpu"),
        .cgroup = json_get_text(object, "cgroup"),
        .is_empty_group = is_zero(json_object_get(object, "aggregate-number")) ||
                          is_zero(json_object_get(object, "counters")),
        .unit = json_get_text(object, "unit"),
        .event = json_get_text(object, "event"),
        .is_counted = value && !perf_uncounted_length(value),
        .percent = json_is_number(percent) ? json_number_value(percent) : -1};

    if (!json_object_get(object, "counter-value"))
        return interval || percent || json_object_get(object, "metric-value") ? PERF_LINE_EXTRA
                                                                              : PERF_LINE_FOREIGN;
    for (size_t i = 0; i < COUNT_OF(groups) && !fields.group; i++)
        fields.group = json_get_text(object, groups[i]);
    line->t_ns = PERF_NO_TIME;
    if (!value || (interval && !read_time(interval, &line->t_ns)) ||
        (fields.is_counted && !cell_number_parse(value, DECIMAL_UNKNOWN, &fields.value)) ||
        (!fields.cpu && json_object_get(object, "cpu")))
        return PERF_LINE_BROKEN;
    return perf_take_fields(&fields, line);
}

/* perf 6.1 prints a metric's nan bare, and without a metric leaves the object open after a comma.
 */
static json_t *load_without_metric(const char *text, struct perf_line *line)
{
    const char *end = strstr(text, ", \"metric-value\"");

    if (!end && (end = strrchr(text, ',')) && *text_skip_spaces(end + 1))
        end = NULL;
    if (!end)
        return NULL;
    perf_line_copy(line, text, (size_t)(end - text));
    buffer_add_char(&line->text, '}');
    return json_loads(line->text.data, 0, NULL);
}

enum perf_line_kind perf_parse_json(const char *text, struct perf_line *line)
{
    json_decref(line->object);
    line->object = json_loads(text, 0, NULL);
    if (!line->object)
        line->object = load_without_metric(text, line);
    if (line->object)
        return read_object(line->object, line);
    if (strstr(text, "{\"metric-value\""))
        return PERF_LINE_EXTRA;
    if (!text_starts_with(text, "{\"interval\"") && !strstr(text, "\"counter-value\""))
        return PERF_LINE_FOREIGN;
    line->fault =
        "this is not JSON, as with -j in a locale that has a decimal comma; run perf with "
        "LC_ALL=C and -o FILE";
    return PERF_LINE_BROKEN;
}
