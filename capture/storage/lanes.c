/*
 * Finds the CPUs that have no values in a span, without reading the samples of all the others.
 *
 * A formula takes only what all its inputs measured. If their only gaps are such dead lanes, the
 * stored combinations are that already, less what some inputs alone measured there.
 */
#include "capture/storage/internal.h"

static span_set only(size_t index)
{
    return (span_set)1 << index;
}

int job_input_read_digest(struct store *store, const struct job_input *input,
                          const struct chapter *chapter, struct digest_entry *entries,
                          struct error *err)
{
    size_t parts = 0;
    int found = input->stored ? digest_read(store, chapter, input->slot, &parts, entries, err) : 0;

    if (found <= 0 || parts >= input->part_count)
        return found;

    /* Series that joined the counter later count as missing here. */
    double share = (double)parts / (double)input->part_count;

    for (size_t i = 0; i < chapter->count; i++) {
        struct digest_entry *entry = &entries[i];
        double measured_ns = (double)entry->summary.measured_ns;

        entry->summary.missed_ns = measured_ns - (measured_ns - entry->summary.missed_ns) * share;
        if (entry->has_head)
            entry->head.coverage *= share;
        if (entry->whole || entry->absent > 0)
            entry->absent += (int64_t)(input->part_count - parts) * entry->summary.ticks;
        entry->whole = false;
    }
    return 1;
}

/* How many values a series has in each span. */
static int count_values(struct store *store, const struct chapter *chapter, size_t slot,
                        int64_t *counts, struct error *err)
{
    struct digest_entry entries[CHAPTER_MAX_SPANS];
    size_t parts;
    int found = digest_read(store, chapter, slot, &parts, entries, err);

    for (size_t i = 0; found >= 0 && i < chapter->count; i++) {
        counts[i] = found ? entries[i].summary.n : 0;
        if (chapter->id == 0 &&
            store_get_int(store, err, &counts[i], "SELECT n FROM block WHERE id = ?", "l",
                          slot_key(chapter->spans[i].id, slot)) < 0)
            return -1;
    }
    return found;
}

/* Notes the gaps of all the input's series, or of the suspects, and adds them up in `absent`. */
static int survey_input(struct store *store, struct job_inputs *inputs, struct job_input *input,
                        const struct chapter *chapter, bool all, int64_t *absent, struct error *err)
{
    int64_t counts[CHAPTER_MAX_SPANS];

    for (size_t k = 0; k < input->part_count; k++) {
        struct input_part *part = &input->parts[k];
        struct lane *lane = &inputs->lanes[part->lane];

        part->present = ~(span_set)0;
        if (!all && !lane->suspect && input->part_count > 1)
            continue;
        if (count_values(store, chapter, part->slot, counts, err) < 0)
            return -1;
        for (size_t i = 0; i < chapter->count; i++) {
            absent[i] += chapter->spans[i].ticks - counts[i];
            if (counts[i] == 0)
                part->present &= ~only(i);
            else if (counts[i] < chapter->spans[i].ticks)
                lane->patchy |= only(i);
        }
        lane->dead |= ~part->present;
    }
    return 0;
}

/* Returns 1 if the input's digest shows that it has no gaps but those counted, else 0. */
static int is_explained(struct store *store, const struct job_input *input,
                        const struct chapter *chapter, const int64_t *absent, struct error *err)
{
    struct digest_entry entries[CHAPTER_MAX_SPANS];
    int found = job_input_read_digest(store, input, chapter, entries, err);

    for (size_t i = 0; found > 0 && i < chapter->count; i++)
        found = entries[i].whole || (absent[i] > 0 && absent[i] == entries[i].absent);
    return found;
}

/* Returns 1 if it has found every gap, else 0. */
static int survey(struct store *store, struct job_inputs *inputs, const struct chapter *chapter,
                  bool all, struct error *err)
{
    int rc = 1;

    for (size_t k = 0; k < inputs->lane_count; k++)
        inputs->lanes[k].dead = inputs->lanes[k].patchy = 0;
    for (size_t k = 0; rc > 0 && k < inputs->count; k++) {
        struct job_input *input = &inputs->items[k];
        int64_t absent[CHAPTER_MAX_SPANS] = {0};

        if (survey_input(store, inputs, input, chapter, all, absent, err) < 0)
            return -1;
        if (!all && input->part_count > 1)
            rc = is_explained(store, input, chapter, absent, err);
    }
    return rc;
}

int lanes_survey(struct store *store, struct job_inputs *inputs, const struct chapter *chapter,
                 struct error *err)
{
    int64_t end_ns = chapter->spans[chapter->count - 1].last_ns;

    if (inputs->surveyed_ns == end_ns || inputs->lane_count < 2)
        return 0;

    /* A CPU that had gaps in the last chapter usually accounts for all those in this one. */
    int done = chapter->id == 0 ? 0 : survey(store, inputs, chapter, false, err);

    if (done < 0 || (!done && survey(store, inputs, chapter, true, err) < 0))
        return -1;
    inputs->surveyed_ns = end_ns;
    inputs->steady = ~(span_set)0;
    for (size_t k = 0; k < inputs->lane_count; k++) {
        struct lane *lane = &inputs->lanes[k];

        lane->suspect = lane->dead || lane->patchy;
        inputs->steady &= lane->dead | ~lane->patchy;
    }
    for (size_t k = 0; k < inputs->count; k++) {
        span_set live = 0;

        for (size_t j = 0; j < inputs->items[k].part_count; j++)
            live |= ~inputs->lanes[inputs->items[k].parts[j].lane].dead;
        inputs->steady &= live;
    }
    return 0;
}

double lanes_live_share(const struct job_inputs *inputs, const struct job_input *input,
                        size_t index)
{
    size_t live = 0;

    for (size_t k = 0; k < input->part_count; k++)
        live += !(inputs->lanes[input->parts[k].lane].dead & only(index));
    return (double)live / (double)input->part_count;
}

/* The steady spans in which the series has values that another input lacks on its lane. */
static span_set unmatched(const struct job_inputs *inputs, const struct input_part *part)
{
    return inputs->steady & part->present & inputs->lanes[part->lane].dead;
}

/* Only counts come out of a sum exactly. `weight` is the part's in the sum's coverage. */
static bool take_out(struct sample *sum, struct sample part, double weight)
{
    sum->coverage -= part.coverage * weight;
    return sum->value.type == VALUE_INTEGER && part.value.type != VALUE_REAL &&
           !__builtin_sub_overflow(sum->value.integer, part.value.integer, &sum->value.integer);
}

static bool take_out_entry(struct digest_entry *sum, const struct digest_entry *part, double weight)
{
    bool exact = sum->summary.sum.real == 0 && part->summary.sum.real == 0;

    sum_subtract(&sum->summary.sum, &part->summary.sum);
    sum->summary.missed_ns +=
        ((double)part->summary.measured_ns - part->summary.missed_ns) * weight;
    sum->has_head = sum->has_head && part->has_head && take_out(&sum->head, part->head, weight);
    return exact && sum->summary.measured_ns > 0;
}

int lanes_trim_digest(struct store *store, struct job_inputs *inputs, const struct job_input *input,
                      const struct chapter *chapter, struct digest_entry *entries,
                      struct error *err)
{
    struct digest_entry extra[CHAPTER_MAX_SPANS];
    size_t parts;

    for (size_t k = 0; k < input->part_count; k++) {
        span_set spans = unmatched(inputs, &input->parts[k]);
        int found = spans && input->kind == SERIES_DELTA
                        ? digest_read(store, chapter, input->parts[k].slot, &parts, extra, err)
                        : 0;

        if (found < 0)
            return -1;
        for (size_t i = 0; spans && i < chapter->count; i++)
            if (spans & only(i) &&
                !(found && take_out_entry(&entries[i], &extra[i], 1 / (double)input->part_count)))
                inputs->steady &= ~only(i);
    }
    return 0;
}

int lanes_trim_column(struct store *store, struct job_inputs *inputs, const struct job_input *input,
                      const struct span *span, size_t index, struct column *column,
                      struct error *err)
{
    double weight = 1 / (double)input->part_count;
    struct column extra;

    for (size_t k = 0; k < input->part_count; k++) {
        bool exact = input->kind == SERIES_DELTA;

        if (!(unmatched(inputs, &input->parts[k]) & only(index)))
            continue;
        if (capture_read_column(store, span, input->parts[k].slot, &extra, err) < 0)
            return -1;
        column_expand(column);
        for (size_t i = 0; exact && i < column->count; i++) {
            struct sample sum = column_sample(column, i);

            exact = take_out(&sum, column_sample(&extra, i), weight);
            column->integer[i] = sum.value.integer;
            column->coverage[i] = sum.coverage;
        }
        if (!exact)
            inputs->steady &= ~only(index);
    }
    return 0;
}
