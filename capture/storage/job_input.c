/* Reads the inputs of an aggregate job: each one's series combined, tick by tick. */
#include <string.h>

#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"

/* A coverage is below another only by more than rounding. */
#define COVERAGE_NOISE 1e-9

/* Sets input->slot if the selection is one series, or all of a counter's. */
static bool find_stored(const struct capture *capture, const struct selection *selection,
                        struct job_input *input)
{
    const char *counter = capture->series[selection->series[0]].counter;
    size_t in_capture = 0;

    input->slot = input->parts[0].slot;
    if (selection->count == 1)
        return true;
    for (size_t i = 1; i < selection->count; i++) {
        const struct series *part = &capture->series[selection->series[i]];

        if (strcmp(part->counter, counter) != 0)
            return false;
        input->slot = part->slot < input->slot ? part->slot : input->slot;
    }
    for (size_t i = 0; i < capture->series_count; i++)
        in_capture += strcmp(capture->series[i].counter, counter) == 0;
    input->slot += SLOT_COMBINED;
    return in_capture == selection->count;
}

static void number_lanes(struct job_inputs *inputs, const struct capture *capture,
                         const struct selection *selections)
{
    struct map lanes = {0}; /* to the first part on the lane */
    struct buffer key = {0};

    for (size_t i = 0; i < inputs->count; i++) {
        for (size_t j = 0; j < selections[i].count; j++) {
            const struct series *series = &capture->series[selections[i].series[j]];
            struct input_part *part = &inputs->items[i].parts[j];

            buffer_truncate(&key, 0);
            buffer_add_int(&key, series->cpu);
            buffer_add_char(&key, ' ');
            buffer_add_text(&key, series->device ? series->device : "");

            void **first = map_slot(&lanes, key.data, key.length);

            part->lane = *first ? ((struct input_part *)*first)->lane : inputs->lane_count++;
            if (!*first)
                *first = part;
        }
    }
    inputs->lanes = xcalloc(inputs->lane_count, sizeof *inputs->lanes);
    buffer_free(&key);
    map_free(&lanes);
}

void job_inputs_init(struct job_inputs *inputs, const struct capture *capture,
                     const struct aggregate_job *job)
{
    *inputs = (struct job_inputs){.count = job->input_count, .surveyed_ns = -1};
    inputs->items = xcalloc(inputs->count, sizeof *inputs->items);
    for (size_t i = 0; i < inputs->count; i++) {
        const struct selection *selection = &job->inputs[i];
        struct job_input *input = &inputs->items[i];

        input->part_count = selection->count;
        input->parts = xcalloc(selection->count, sizeof *input->parts);
        for (size_t j = 0; j < selection->count; j++)
            input->parts[j].slot = capture->series[selection->series[j]].slot;
        input->kind = capture->series[selection->series[0]].kind;
        input->average = capture->series[selection->series[0]].average_cores;
        input->stored = find_stored(capture, selection, input);
    }
    if (inputs->count > 1)
        number_lanes(inputs, capture, job->inputs);
}

void job_inputs_free(struct job_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].parts);
    free(inputs->items);
    free(inputs->lanes);
}

/* Notes the values whose coverage is below `full`, which only multiplexing can then explain. */
static void find_scaled(const struct column *column, double full, bool *scaled)
{
    const double limit = full - COVERAGE_NOISE;

    for (size_t i = 0, count = column->plain ? 0 : column->count; i < count; i++)
        if (column->coverage[i] < limit && column->type[i] != VALUE_NULL)
            scaled[i] = true;
}

/*
 * Combines the input's own series. If `gaps` is not NULL, it leaves out those of each one's lane,
 * and notes in `scaled` what was multiplexed among the rest.
 */
static int combine_parts(struct store *store, const struct job_input *input,
                         const struct span *span, const struct tick_mask *gaps, bool *scaled,
                         struct column *column, struct error *err)
{
    struct combiner combiner;

    combiner_start(&combiner, span->count);
    for (size_t i = 0; i < input->part_count; i++) {
        if (capture_read_column(store, span, input->parts[i].slot, column, err) < 0)
            return -1;
        if (gaps) {
            column_erase(column, &gaps[input->parts[i].lane]);
            find_scaled(column, 1, scaled);
        }
        combiner_add(&combiner, column);
    }
    return combiner_finish(&combiner, input->average, column);
}

/* Returns 1 if every part has a value at every tick, else 0, or -1. */
static int read_input(struct store *store, const struct span_walk *walk,
                      const struct job_input *input, const struct span *span, struct column *column,
                      struct error *err)
{
    size_t parts = input->part_count;
    struct block_traits traits;
    int found = input->stored
                    ? span_walk_read_block(store, walk, span, input->slot, column, &traits, err)
                    : 0;

    if (found < 0)
        return -1;
    if (!found)
        return parts == 1 ? 0 : combine_parts(store, input, span, NULL, NULL, column, err);
    if (traits.parts >= parts)
        return traits.whole;
    /* Series that joined the counter later count as missing here. */
    column_expand(column);
    for (size_t i = 0; i < column->count; i++)
        column->coverage[i] = column->coverage[i] * (double)traits.parts / (double)parts;
    return 0;
}

static int find_lane_gaps(struct store *store, const struct job_inputs *inputs,
                          const struct span *span, struct tick_mask *gaps, struct error *err)
{
    struct column column;

    for (size_t i = 0; i < inputs->count; i++) {
        const struct job_input *input = &inputs->items[i];

        for (size_t j = 0; j < input->part_count; j++) {
            if (capture_read_column(store, span, input->parts[j].slot, &column, err) < 0)
                return -1;
            column_find_gaps(&column, &gaps[input->parts[j].lane]);
        }
    }
    return 0;
}

/* Leaves only what all the inputs measured, or a ratio would set unlike things side by side. */
static int read_in_common(struct store *store, const struct job_inputs *inputs,
                          const struct span *span, struct job_reading *reading, struct error *err)
{
    struct tick_mask *lane_gaps = xcalloc(inputs->lane_count, sizeof *lane_gaps);
    struct tick_mask gaps = {0};
    int rc = find_lane_gaps(store, inputs, span, lane_gaps, err);

    for (size_t i = 0; rc >= 0 && i < inputs->count; i++) {
        rc = combine_parts(store, &inputs->items[i], span, lane_gaps, reading->scaled,
                           &reading->columns[i], err);
        if (rc >= 0)
            column_find_gaps(&reading->columns[i], &gaps);
    }
    for (size_t i = 0; rc >= 0 && i < inputs->count; i++)
        column_erase(&reading->columns[i], &gaps);
    for (size_t i = 0; rc >= 0 && i < span->count; i++)
        reading->scaled[i] &= column_sample(reading->columns, i).value.type != VALUE_NULL;
    free(lane_gaps);
    return rc < 0 ? -1 : 0;
}

static bool is_steady(const struct job_inputs *inputs, size_t index)
{
    return inputs->steady >> index & 1;
}

int job_inputs_read(struct store *store, const struct span_walk *walk, struct job_inputs *inputs,
                    const struct chapter *chapter, size_t index, const struct span *span,
                    struct job_reading *reading, struct error *err)
{
    struct column *columns = reading->columns;
    bool whole = true;

    if (inputs->count == 1)
        return read_input(store, walk, inputs->items, span, columns, err) < 0 ? -1 : 0;
    memset(reading->scaled, 0, sizeof reading->scaled);
    for (size_t i = 0; i < inputs->count && (whole || is_steady(inputs, index)); i++) {
        int rc = read_input(store, walk, &inputs->items[i], span, &columns[i], err);

        if (rc < 0 || (rc == 0 && lanes_survey(store, inputs, chapter, err) < 0))
            return -1;
        whole = whole && rc > 0;
    }
    for (size_t i = 0; !whole && i < inputs->count && is_steady(inputs, index); i++)
        if (lanes_trim_column(store, inputs, &inputs->items[i], span, index, &columns[i], err) < 0)
            return -1;
    if (!whole && !is_steady(inputs, index))
        return read_in_common(store, inputs, span, reading, err);
    for (size_t i = 0; i < inputs->count; i++)
        find_scaled(&columns[i], whole ? 1 : lanes_live_share(inputs, &inputs->items[i], index),
                    reading->scaled);
    return 0;
}

int job_inputs_read_digests(struct store *store, struct job_inputs *inputs,
                            const struct chapter *chapter,
                            struct digest_entry (*entries)[CHAPTER_MAX_SPANS], span_set *usable,
                            struct error *err)
{
    span_set gapped = 0;

    *usable = 0;
    for (size_t k = 0; k < inputs->count; k++) {
        int found = job_input_read_digest(store, &inputs->items[k], chapter, entries[k], err);

        if (found <= 0)
            return found;
        for (size_t i = 0; inputs->count > 1 && i < chapter->count; i++)
            gapped |= (span_set)!entries[k][i].whole << i;
    }
    if (gapped && lanes_survey(store, inputs, chapter, err) < 0)
        return -1;
    for (size_t k = 0; inputs->count > 1 && k < inputs->count; k++) {
        const struct job_input *input = &inputs->items[k];

        if (gapped && lanes_trim_digest(store, inputs, input, chapter, entries[k], err) < 0)
            return -1;
        for (size_t i = 0; i < chapter->count; i++) {
            struct summary *summary = &entries[k][i].summary;
            double full = gapped >> i & 1 ? lanes_live_share(inputs, input, i) : 1;

            summary->scaled =
                summary->missed_ns > 0 && summary_coverage(summary) < full - COVERAGE_NOISE;
        }
    }
    *usable = ~gapped | inputs->steady;
    return 0;
}
