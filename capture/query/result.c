/* A query as text, written directly: a tree of JSON values would cost more than the query. */
#include <string.h>

#include "capture/query/query.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define PIECE_BYTES (256 << 10)
#define RUN_ELEMENTS 64 /* written without a check for room */

enum query_format {
    QUERY_JSON,
    QUERY_CSV,
    QUERY_ROWS,
};

struct result_stream {
    struct stream stream;
    struct query_result *result;
    enum query_format format;
    /* The next thing to write. json goes array by array, and the others bucket by bucket. */
    size_t outer, inner;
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

static const char *output_agg(const struct query_output *output)
{
    return output->metric == NO_METRIC ? agg_name(output->agg) : NULL;
}

static void add_identity(struct buffer *out, const struct query_result *result,
                         const struct query_output *output)
{
    const struct bound_metric *metric = query_metric(result, output);

    buffer_add_text(out, "\"counter\":");
    json_write_text(out, output->counter);
    buffer_add_text(out, ",\"cpu\":");
    add_cpu(out, output->cpu, "null");
    add_member(out, "device", output->device);
    add_member(out, "unit", output->unit);
    add_member(out, "agg", output_agg(output));
    if (metric && metric->cpuid)
        add_member(out, "cpuid", metric->cpuid);
}

static void start_json(struct buffer *out, const struct query_result *result)
{
    buffer_add_text(out, "{\"capture\":");
    buffer_add_int(out, result->plan.capture->id);
    buffer_add_text(out, ",\"from\":");
    buffer_add_seconds(out, result->buckets.from_ns);
    buffer_add_text(out, ",\"to\":");
    buffer_add_seconds(out, result->buckets.to_ns);
    buffer_add_text(out, ",\"step\":");
    buffer_add_seconds(out, result->buckets.step_ns);
    buffer_add_text(out, ",\"t\":[");
}

static void start_json_series(struct buffer *out, const struct query_result *result, size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);

    buffer_add_text(out, index > 0 ? "]},{" : "],\"series\":[{");
    add_identity(out, result, output);
    add_member(out, "kind", metric ? "metric" : series_kind_name(output->kind));
    add_member(out, "title", output->title);
    add_member(out, "mode", output->user_only ? "user" : "all");
    if (metric)
        add_member(out, "formula", metric->text);
    buffer_add_text(out, ",\"values\":[");
}

/* Array 0 is the times; output i has its values in array 2i + 1, and its coverage in 2i + 2. */
static void add_json_elements(struct buffer *out, const struct query_result *result, size_t array,
                              size_t begin, size_t end)
{
    const struct sample *cells = array ? result->cells[(array - 1) / 2].samples : NULL;
    char *start = buffer_reserve(out, (end - begin) * (1 + VALUE_TEXT_SIZE + TIMESTAMP_TEXT_MAX));
    char *at = start;

    for (size_t i = begin; i < end; i++) {
        if (i > 0)
            *at++ = ',';
        if (!cells)
            at += seconds_format(at, query_time(result, i));
        else if (array % 2 == 0)
            at += value_format(value_real(cells[i].coverage), at);
        else if (cells[i].value.type == VALUE_NULL)
            at = stpcpy(at, "null");
        else
            at += value_format(cells[i].value, at);
    }
    buffer_advance(out, (size_t)(at - start));
}

/* Writes some, and returns whether there is more. */
static bool write_json(struct result_stream *self, struct buffer *out, size_t until)
{
    const struct query_result *result = self->result;

    if (!self->started)
        start_json(out, result);
    for (;;) {
        for (size_t count = result->buckets.count, end; self->inner < count; self->inner = end) {
            if (out->length >= until)
                return true;
            end = count - self->inner > RUN_ELEMENTS ? self->inner + RUN_ELEMENTS : count;
            add_json_elements(out, result, self->outer, self->inner, end);
        }
        self->inner = 0;
        if (++self->outer % 2 == 0 && result->cells[self->outer / 2 - 1].partial) {
            buffer_add_text(out, "],\"coverage\":[");
            continue;
        }
        self->outer |= 1;
        if (self->outer / 2 == result->plan.output_count)
            break;
        start_json_series(out, result, self->outer / 2);
    }
    buffer_add_text(out, result->plan.output_count > 0 ? "]}]}\n" : "],\"series\":[]}\n");
    return false;
}

static void add_csv_row(struct buffer *out, const struct query_result *result, size_t bucket,
                        size_t index)
{
    const struct query_output *output = &result->plan.outputs[index];
    const struct bound_metric *metric = query_metric(result, output);
    const struct sample *cell = &result->cells[index].samples[bucket];
    const char *texts[] = {output->device, output->unit, output_agg(output),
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
    buffer_add_char(out, '\n');
}

/* In two parts, since the nanoseconds themselves might not fit. */
static int64_t unix_ms(int64_t started_ns, int64_t t_ns)
{
    int64_t rest_ns = started_ns % NS_PER_MS + t_ns;

    return started_ns / NS_PER_MS + rest_ns / NS_PER_MS - (rest_ns % NS_PER_MS < 0);
}

static void add_json_row(struct buffer *out, const struct query_result *result, size_t bucket,
                         size_t index)
{
    const struct sample *cell = &result->cells[index].samples[bucket];
    int64_t t_ns = query_time(result, bucket);

    buffer_add_text(out, bucket > 0 || index > 0 ? ",\n{\"time\":" : "{\"time\":");
    buffer_add_int(out, unix_ms(result->plan.capture->info.started_ns, t_ns));
    buffer_add_text(out, ",\"t\":");
    buffer_add_seconds(out, t_ns);
    buffer_add_char(out, ',');
    add_identity(out, result, &result->plan.outputs[index]);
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

    if (!self->started)
        buffer_add_text(out, csv ? "time,counter,cpu,value,coverage,device,unit,agg,cpuid\n" : "[");
    for (; self->outer < result->buckets.count; self->outer++, self->inner = 0) {
        for (; self->inner < result->plan.output_count; self->inner++) {
            if (out->length >= until)
                return true;
            (csv ? add_csv_row : add_json_row)(out, result, self->outer, self->inner);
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

struct stream *query_open(struct store *store, const struct params *params, struct error *err)
{
    static const char *const formats[] = {
        [QUERY_JSON] = "json", [QUERY_CSV] = "csv", [QUERY_ROWS] = "rows", NULL};
    int format = QUERY_JSON;

    if (params_choice(params, "format", formats, &format, err) < 0)
        return NULL;

    struct query_result *result = query_run(store, params, err);

    if (!result)
        return NULL;

    struct result_stream *self = xmalloc(sizeof *self);
    const char *type = format == QUERY_CSV ? "text/csv; charset=utf-8" : "application/json";

    *self = (struct result_stream){
        .stream = {.content_type = type, .next = next_piece, .close = close_stream},
        .result = result,
        .format = (enum query_format)format};
    return &self->stream;
}
