/* The pieces that an export and the live events write alike. */
#include "capture/export/internal.h"
#include "capture/report/report.h"
#include "common/json/json.h"
#include "common/number/number.h"

void tick_text_value(struct buffer *out, struct value value)
{
    buffer_advance(out, value_format(value, buffer_reserve(out, VALUE_TEXT_SIZE)));
}

static void open_with_time(struct buffer *out, int64_t t_ns)
{
    buffer_add_text(out, "{\"t\":");
    buffer_add_seconds(out, t_ns);
    buffer_add_text(out, ",\"t_ns\":");
    buffer_add_int(out, t_ns);
}

void tick_text_json(struct buffer *out, const struct cursor *cursor)
{
    bool partial = false;

    open_with_time(out, cursor->t_ns);
    buffer_add_text(out, ",\"dt_ns\":");
    buffer_add_int(out, cursor->dt_ns);
    buffer_add_text(out, ",\"values\":[");
    for (size_t i = 0; i < cursor->count; i++) {
        if (i > 0)
            buffer_add_char(out, ',');
        if (cursor->samples[i].value.type == VALUE_NULL)
            buffer_add_text(out, "null");
        tick_text_value(out, cursor->samples[i].value);
        partial |= cursor->samples[i].coverage < 1;
    }
    for (size_t i = 0; partial && i < cursor->count; i++) {
        buffer_add_text(out, i == 0 ? "],\"coverage\":[" : ",");
        tick_text_value(out, value_real(cursor->samples[i].coverage));
    }
    buffer_add_text(out, "]}");
}

void tick_text_mark(struct buffer *out, const struct mark *mark)
{
    open_with_time(out, mark->t_ns);
    buffer_add_text(out, ",\"text\":");
    json_write_text(out, mark->text);
    buffer_add_char(out, '}');
}

void tick_text_open_capture(struct buffer *out, const struct capture *capture,
                            const struct series *series, size_t count)
{
    json_t *object = capture_json(capture);
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, series_json(&series[i]));
    json_object_set_new(object, "series", list);
    json_write(out, object, false);
    buffer_truncate(out, out->length - 1);
    json_decref(object);
}
