/* Building columns: sample by sample, or by combining other columns. */
#include <string.h>

#include "capture/block/block.h"

void column_reset(struct column *column, size_t count)
{
    column->count = count;
    column->plain = count == 0;
    memset(column->integer, 0, count * sizeof *column->integer);
    memset(column->type, VALUE_NULL, count);
    memset(column->coverage, 0, count * sizeof *column->coverage);
}

void column_expand(struct column *column)
{
    if (!column->plain)
        return;
    column->plain = false;
    memset(column->type, VALUE_INTEGER, column->count);
    for (size_t i = 0; i < column->count; i++)
        column->coverage[i] = 1;
}

bool column_find_gaps(const struct column *column, struct tick_mask *gaps)
{
    bool found = false;

    for (size_t i = 0; !column->plain && i < column->count; i++) {
        if (column->type[i] == VALUE_NULL) {
            gaps->bits[i / 64] |= UINT64_C(1) << i % 64;
            found = true;
        }
    }
    return found;
}

void column_erase(struct column *column, const struct tick_mask *gaps)
{
    for (size_t word = 0; word < SPAN_MAX_TICKS / 64; word++) {
        for (uint64_t bits = gaps->bits[word]; bits; bits &= bits - 1) {
            size_t i = word * 64 + (size_t)__builtin_ctzll(bits);

            column_expand(column);
            column->integer[i] = 0;
            column->type[i] = VALUE_NULL;
            column->coverage[i] = 0;
        }
    }
}

void combiner_start(struct combiner *combiner, size_t count)
{
    combiner->count = count;
    combiner->parts = combiner->plain_parts = 0;
    memset(combiner->sum, 0, count * sizeof *combiner->sum);
    memset(combiner->present, 0, count * sizeof *combiner->present);
    memset(combiner->coverage, 0, count * sizeof *combiner->coverage);
}

void combiner_add(struct combiner *combiner, const struct column *column)
{
    size_t count = combiner->count;

    combiner->parts++;
    if (column->plain) {
        combiner->plain_parts++;
        for (size_t i = 0; i < count; i++)
            sum_add_integer(&combiner->sum[i], column->integer[i]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct sample sample = column_sample(column, i);

        sum_add(&combiner->sum[i], sample.value);
        combiner->present[i] += sample.value.type != VALUE_NULL;
        combiner->coverage[i] += sample.coverage;
    }
}

bool combiner_finish(const struct combiner *combiner, bool average, struct column *column)
{
    bool whole = true;

    column_reset(column, 0);
    for (size_t i = 0; i < combiner->count; i++) {
        size_t present = combiner->plain_parts + combiner->present[i];
        struct sample sample = sample_null();

        if (present > 0) {
            sample.value = sum_value(&combiner->sum[i]);
            sample.coverage =
                ((double)combiner->plain_parts + combiner->coverage[i]) / (double)combiner->parts;
        }
        if (present > 1 && average)
            sample.value = value_real(value_as_double(sample.value) / (double)present);
        whole = whole && present == combiner->parts;
        column_push(column, &sample);
    }
    return whole;
}
