/* Reads the inputs of an aggregate job: each one's series combined, tick by tick. */
#include <string.h>

#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"

static const struct series *part_of(const struct capture *capture, const struct job_input *input,
                                    size_t part)
{
    return &capture->series[input->selection->series[part]];
}

/* Sets input->slot if the selection is one series, or all of a counter's. */
static bool find_stored(const struct capture *capture, struct job_input *input)
{
    const char *counter = part_of(capture, input, 0)->counter;
    size_t count = input->selection->count, in_capture = 0;

    input->slot = part_of(capture, input, 0)->slot;
    if (count == 1)
        return true;
    for (size_t i = 1; i < count; i++) {
        const struct series *part = part_of(capture, input, i);

        if (strcmp(part->counter, counter) != 0)
            return false;
        input->slot = part->slot < input->slot ? part->slot : input->slot;
    }
    for (size_t i = 0; i < capture->series_count; i++)
        in_capture += strcmp(capture->series[i].counter, counter) == 0;
    input->slot += SLOT_COMBINED;
    return in_capture == count;
}

static void number_lanes(struct job_inputs *inputs)
{
    struct map lanes = {0}; /* to the number, in the first input that has the lane */
    struct buffer key = {0};

    for (size_t i = 0; i < inputs->count; i++) {
        struct job_input *input = &inputs->items[i];

        input->lanes = xcalloc(input->selection->count, sizeof *input->lanes);
        for (size_t j = 0; j < input->selection->count; j++) {
            const struct series *part = part_of(inputs->capture, input, j);

            buffer_truncate(&key, 0);
            buffer_add_int(&key, part->cpu);
            buffer_add_char(&key, ' ');
            buffer_add_text(&key, part->device ? part->device : "");

            void **first = map_slot(&lanes, key.data, key.length);

            input->lanes[j] = *first ? *(size_t *)*first : inputs->lane_count++;
            if (!*first)
                *first = &input->lanes[j];
        }
    }
    buffer_free(&key);
    map_free(&lanes);
}

void job_inputs_init(struct job_inputs *inputs, const struct capture *capture,
                     const struct aggregate_job *job)
{
    *inputs = (struct job_inputs){.capture = capture, .count = job->input_count};
    inputs->items = xcalloc(inputs->count, sizeof *inputs->items);
    for (size_t i = 0; i < inputs->count; i++) {
        struct job_input *input = &inputs->items[i];

        input->selection = &job->inputs[i];
        input->kind = part_of(capture, input, 0)->kind;
        input->average = part_of(capture, input, 0)->average_cores;
        input->stored = find_stored(capture, input);
    }
    if (inputs->count > 1)
        number_lanes(inputs);
}

void job_inputs_free(struct job_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].lanes);
    free(inputs->items);
}

/* Combines the input's own series, less the gaps of each one's lane if `gaps` is not NULL. */
static int combine_parts(struct store *store, const struct capture *capture,
                         const struct job_input *input, const struct span *span,
                         const struct tick_mask *gaps, struct column *column, struct error *err)
{
    struct combiner combiner;

    combiner_start(&combiner, span->count);
    for (size_t i = 0; i < input->selection->count; i++) {
        if (capture_read_column(store, span, part_of(capture, input, i)->slot, column, err) < 0)
            return -1;
        if (gaps)
            column_erase(column, &gaps[input->lanes[i]]);
        combiner_add(&combiner, column);
    }
    return combiner_finish(&combiner, input->average, column);
}

/* Returns 1 if every part has a value at every tick, else 0, or -1. */
static int read_input(struct store *store, const struct span_walk *walk,
                      const struct capture *capture, const struct job_input *input,
                      const struct span *span, struct column *column, struct error *err)
{
    size_t parts = input->selection->count;
    struct block_traits traits;
    int found = input->stored
                    ? span_walk_read_block(store, walk, span, input->slot, column, &traits, err)
                    : 0;

    if (found < 0)
        return -1;
    if (!found)
        return parts == 1 ? 0 : combine_parts(store, capture, input, span, NULL, column, err);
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

        for (size_t j = 0; j < input->selection->count; j++) {
            size_t slot = part_of(inputs->capture, input, j)->slot;

            if (capture_read_column(store, span, slot, &column, err) < 0)
                return -1;
            column_find_gaps(&column, &gaps[input->lanes[j]]);
        }
    }
    return 0;
}

/* Leaves only what all the inputs measured, or a ratio would set unlike things side by side. */
static int read_in_common(struct store *store, const struct job_inputs *inputs,
                          const struct span *span, struct column *columns, struct error *err)
{
    struct tick_mask *lane_gaps = xcalloc(inputs->lane_count, sizeof *lane_gaps);
    struct tick_mask gaps = {0};
    int rc = find_lane_gaps(store, inputs, span, lane_gaps, err);

    for (size_t i = 0; rc >= 0 && i < inputs->count; i++) {
        rc = combine_parts(store, inputs->capture, &inputs->items[i], span, lane_gaps, &columns[i],
                           err);
        if (rc >= 0)
            column_find_gaps(&columns[i], &gaps);
    }
    for (size_t i = 0; rc >= 0 && i < inputs->count; i++)
        column_erase(&columns[i], &gaps);
    free(lane_gaps);
    return rc < 0 ? -1 : 0;
}

int job_inputs_read(struct store *store, const struct span_walk *walk,
                    const struct job_inputs *inputs, const struct span *span,
                    struct column *columns, struct error *err)
{
    for (size_t i = 0; i < inputs->count; i++) {
        int whole =
            read_input(store, walk, inputs->capture, &inputs->items[i], span, &columns[i], err);

        if (whole < 0)
            return -1;
        if (!whole && inputs->count > 1)
            return read_in_common(store, inputs, span, columns, err);
    }
    return 0;
}

int job_input_read_digest(struct store *store, const struct job_input *input,
                          const struct chapter *chapter, struct digest_entry *entries,
                          struct error *err)
{
    size_t parts = 0;
    int found = input->stored ? digest_read(store, chapter, input->slot, &parts, entries, err) : 0;

    if (found <= 0 || parts >= input->selection->count)
        return found;

    /* Series that joined the counter later count as missing here. */
    double share = (double)parts / (double)input->selection->count;

    for (size_t i = 0; i < chapter->count; i++) {
        struct summary *summary = &entries[i].summary;
        double measured_ns = (double)summary->measured_ns;

        summary->missed_ns = measured_ns - (measured_ns - summary->missed_ns) * share;
        entries[i].whole = false;
    }
    return 1;
}
