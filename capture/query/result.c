/* A query as text, written directly: a tree of JSON values would cost more than the query. */
#include <string.h>

#include "capture/query/query.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define PIECE_BYTES (256 << 10)
#define RUN_ELEMENTS 64 /* written without a check for room */

/* The arrays of the JSON form, in order. The last two come for each output. */
enum json_array {
    ARRAY_TIMES,
    ARRAY_INTERVALS,
    ARRAY_VALUES,
    ARRAY_COVERAGE,
};

struct result_stream {
    struct stream stream;
    struct query_result *result;
    enum query_format format;
    /* The next thing to write. json goes array by array, and the others bucket by bucket. */
    enum json_array array;
    size_t output, bucket;
    bool started;
};

static void add_value(struct buffer *out, struct value value, const char *null)
{
    if (value.type == VALUE_NULL)
        buffer_add_text(out, null);
    else
        buffer_advance(out, value_format(value, buffer_reserve(out, VALUE_TEXT_SIZE)));
}

static void add_cpu(struct buffer *out, int cpu, const char *null)
{
    add_value(out, cpu == SERIES_NO_CPU ? value_null() : value_integer(cpu), null);
}

static void add_member(struct buffer *out, const char *key, const char *text)
{
    buffer_add_text(out, ",\"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\":");
    json_write_text(out, text);
}

static void add_identity(struct buffer *out, const struct query_result *result, size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);

    buffer_add_text(out, "\"counter\":");
    json_write_text(out, output->counter);
    buffer_add_text(out, ",\"cpu\":");
    add_cpu(out, output->cpu, "null");
    add_member(out, "device", output->device);
    add_member(out, "unit", output->unit);
    add_member(out, "agg", output->agg_name);
    if (metric && metric->cpuid)
        add_member(out, "cpuid", metric->cpuid);
    if (metric)
        buffer_add_text(out, result->cells[index].estimate ? ",\"estimate\":true"
                                                           : ",\"estimate\":false");
}

static void add_timeline(struct buffer *out, const struct query_result *result)
{
    const struct timeline *timeline = result->timeline;
    const char *comma = "";

    buffer_add_int(out, timeline->captures[timeline->count - 1]->id);
    add_member(out, "timeline", timeline->whole->info.name);
    buffer_add_text(out, ",\"captures\":[");
    for (size_t i = 0; i < timeline->count; i++) {
        if (!query_draws_on(result, i))
            continue;
        buffer_add_text(out, comma);
        buffer_add_int(out, timeline->captures[i]->id);
        comma = ",";
    }
    buffer_add_char(out, ']');
}

static void start_json(struct buffer *out, const struct query_result *result)
{
    buffer_add_text(out, "{\"capture\":");
    if (result->timeline)
        add_timeline(out, result);
    else
        buffer_add_int(out, result->plan.capture->id);
    buffer_add_text(out, ",\"from\":");
    buffer_add_seconds(out, result->buckets.from_ns);
    buffer_add_text(out, ",\"to\":");
    buffer_add_seconds(out, result->buckets.to_ns);
    buffer_add_text(out, ",\"step\":");
    if (query_is_by_tick(result))
        buffer_add_text(out, "null");
    else
        buffer_add_seconds(out, result->buckets.step_ns);
    buffer_add_text(out, ",\"notes\":");
    json_write(out, result->notes, false);
    buffer_add_text(out, ",\"t\":[");
}

static void start_json_series(struct buffer *out, const struct query_result *result, size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);

    buffer_add_text(out, index > 0 ? "]},{" : "],\"series\":[{");
    add_identity(out, result, index);
    add_member(out, "kind", metric ? "metric" : series_kind_name(output->kind));
    add_member(out, "title", output->title);
    add_member(out, "mode", output->user_only ? "user" : "all");
    if (metric)
        add_member(out, "formula", metric->text);
    buffer_add_text(out, ",\"values\":[");
}

/* Writes the array's elements up to `end`. */
static void add_json_elements(struct buffer *out, struct result_stream *self, size_t end)
{
    const struct query_result *result = self->result;
    const enum json_array array = self->array;
    const struct sample *cells = array >= ARRAY_VALUES ? result->cells[self->output].samples : NULL;
    char *start =
        buffer_reserve(out, (end - self->bucket) * (1 + VALUE_TEXT_SIZE + TIMESTAMP_TEXT_MAX));
    char *at = start;

    for (size_t i = self->bucket; i < end; i++) {
        if (i > 0)
            *at++ = ',';
        if (!cells)
            at +=
                seconds_format(at, array == ARRAY_TIMES ? query_time(result, i) : result->dt_ns[i]);
        else if (array == ARRAY_COVERAGE)
            at += value_format(value_real(cells[i].coverage), at);
        else if (cells[i].value.type == VALUE_NULL)
            at = stpcpy(at, "null");
        else
            at += value_format(cells[i].value, at);
    }
    buffer_advance(out, (size_t)(at - start));
    self->bucket = end;
}

/* Closes an array and opens the next. False if there is none. */
static bool next_json_array(struct buffer *out, struct result_stream *self)
{
    const struct query_result *result = self->result;

    self->bucket = 0;
    if (self->array == ARRAY_TIMES && query_is_by_tick(result)) {
        self->array = ARRAY_INTERVALS;
        buffer_add_text(out, "],\"dt\":[");
    } else if (self->array == ARRAY_VALUES && result->cells[self->output].partial) {
        self->array = ARRAY_COVERAGE;
        buffer_add_text(out, "],\"coverage\":[");
    } else {
        self->output += self->array >= ARRAY_VALUES;
        self->array = ARRAY_VALUES;
        if (self->output == result->plan.output_count)
            return false;
        start_json_series(out, result, self->output);
    }
    return true;
}

/* Writes some, and returns whether there is more. */
static bool write_json(struct result_stream *self, struct buffer *out, size_t until)
{
    size_t count = self->result->buckets.count;

    if (!self->started)
        start_json(out, self->result);
    do {
        while (self->bucket < count) {
            if (out->length >= until)
                return true;
            add_json_elements(out, self,
                              count - self->bucket > RUN_ELEMENTS ? self->bucket + RUN_ELEMENTS
                                                                  : count);
        }
    } while (next_json_array(out, self));
    buffer_add_text(out, self->output > 0 ? "]}]}\n" : "],\"series\":[]}\n");
    return false;
}

static void add_csv_row(struct buffer *out, const struct query_result *result, size_t bucket,
                        size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);
    const struct sample *cell = &result->cells[index].samples[bucket];
    const char *texts[] = {output->device, output->unit, output->agg_name,
                           metric ? metric->cpuid : NULL};

    buffer_add_seconds(out, query_time(result, bucket));
    buffer_add_char(out, ',');
    csv_add_text(out, output->counter);
    buffer_add_char(out, ',');
    add_cpu(out, output->cpu, "");
    buffer_add_char(out, ',');
    add_value(out, cell->value, "");
    buffer_add_char(out, ',');
    add_value(out, value_real(cell->coverage), "");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_add_char(out, ',');
        csv_add_text(out, texts[i]);
    }
    if (query_is_by_tick(result)) {
        buffer_add_char(out, ',');
        buffer_add_seconds(out, result->dt_ns[bucket]);
    }
    buffer_add_char(out, '\n');
}

/* In two parts, since the nanoseconds themselves might not fit. */
static int64_t unix_ms(const struct capture_info *info, int64_t t_ns)
{
    int64_t started_ns = info->started_ns + capture_shift_at(info, t_ns);
    int64_t rest_ns = started_ns % NS_PER_MS + t_ns;

    return started_ns / NS_PER_MS + rest_ns / NS_PER_MS - (rest_ns % NS_PER_MS < 0);
}

static void add_json_row(struct buffer *out, const struct query_result *result, size_t bucket,
                         size_t index)
{
    const struct sample *cell = &result->cells[index].samples[bucket];
    int64_t t_ns = query_time(result, bucket);

    buffer_add_text(out, bucket > 0 || index > 0 ? ",\n{\"time\":" : "{\"time\":");
    buffer_add_int(out, unix_ms(&result->plan.capture->info, t_ns));
    buffer_add_text(out, ",\"t\":");
    buffer_add_seconds(out, t_ns);
    if (query_is_by_tick(result)) {
        buffer_add_text(out, ",\"dt\":");
        buffer_add_seconds(out, result->dt_ns[bucket]);
    }
    buffer_add_char(out, ',');
    add_identity(out, result, index);
    buffer_add_text(out, ",\"value\":");
    add_value(out, cell->value, "null");
    buffer_add_text(out, ",\"coverage\":");
    add_value(out, value_real(cell->coverage), "null");
    buffer_add_char(out, '}');
}

static bool write_rows(struct result_stream *self, struct buffer *out, size_t until)
{
    const struct query_result *result = self->result;
    bool csv = self->format == QUERY_CSV;

    if (!self->started && csv)
        buffer_printf(out, "time,counter,cpu,value,coverage,device,unit,agg,cpuid%s\n",
                      query_is_by_tick(result) ? ",dt" : "");
    else if (!self->started)
        buffer_add_char(out, '[');
    for (; self->bucket < result->buckets.count; self->bucket++, self->output = 0) {
        for (; self->output < result->plan.output_count; self->output++) {
            if (out->length >= until)
                return true;
            (csv ? add_csv_row : add_json_row)(out, result, self->bucket, self->output);
        }
    }
    buffer_add_text(out, csv ? "" : "]\n");
    return false;
}

static int next_piece(struct stream *stream, struct buffer *out, struct error *err)
{
    struct result_stream *self = (struct result_stream *)stream;
    size_t until = out->length + PIECE_BYTES;
    bool more = (self->format == QUERY_JSON ? write_json : write_rows)(self, out, until);

    (void)err;
    self->started = true;
    return more;
}

static void close_stream(struct stream *stream)
{
    struct result_stream *self = (struct result_stream *)stream;

    query_result_free(self->result);
    free(self);
}

struct stream *query_stream(struct query_result *result, enum query_format format)
{
    if (!result)
        return NULL;

    struct result_stream *self = xmalloc(sizeof *self);
    const char *type = format == QUERY_CSV ? "text/csv; charset=utf-8" : "application/json";

    *self = (struct result_stream){
        .stream = {.content_type = type, .next = next_piece, .close = close_stream},
        .result = result,
        .format = format};
    return &self->stream;
}

struct stream *query_open(struct store *store, const struct params *params, struct error *err)
{
    static const char *const formats[] = {
        [QUERY_JSON] = "json", [QUERY_CSV] = "csv", [QUERY_ROWS] = "rows", NULL};
    int format = QUERY_JSON;

    if (params_choice(params, "format", formats, &format, err) < 0)
        return NULL;
    return query_stream(query_run(store, params, err), (enum query_format)format);
}
