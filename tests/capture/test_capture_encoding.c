#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#include "capture/block/block.h"
#include "common/base/base.h"

static void assert_same_value(struct value actual, struct value expected)
{
    assert_int_equal(actual.type, expected.type);
    assert_int_equal(actual.integer, expected.integer); /* the bits of a real too */
}

static void assert_formats_as(struct value value, const char *expected)
{
    char text[VALUE_TEXT_SIZE];

    assert_int_equal(value_format(value, text), strlen(expected));
    assert_string_equal(text, expected);
}

TEST(values_print_exactly)
{
    assert_formats_as(value_null(), "");
    assert_formats_as(value_integer(0), "0");
    assert_formats_as(value_integer(1200), "1200");
    assert_formats_as(value_integer(INT64_MIN), "-9223372036854775808");
    assert_formats_as(value_real(3), "3");
    assert_formats_as(value_real(-0.05), "-0.05");
    assert_formats_as(value_real(10.000001), "10.000001");
    assert_formats_as(value_real(0.1 + 0.2), "0.30000000000000004");
    assert_formats_as(value_real(1e-30), "1e-30");
    assert_formats_as(value_real(12345678901234568.0), "12345678901234568.0");
}

TEST(a_sum_is_exact_while_it_fits_and_a_real_beyond)
{
    struct sum sum = {0}, other = {0};

    sum_add_integer(&sum, INT64_MAX);
    assert_same_value(sum_value(&sum), value_integer(INT64_MAX));
    sum_add_integer(&sum, INT64_MAX);
    assert_same_value(sum_value(&sum), value_real(0x1p64));
    for (int i = 0; i < 3; i++)
        sum_add_integer(&other, -INT64_MAX);
    assert_same_value(sum_value(&other), value_real(-0x3p63));
    sum_merge(&sum, &other);
    assert_same_value(sum_value(&sum), value_integer(-INT64_MAX));
}

static void assert_round_trip(const struct column *column)
{
    struct array array;
    struct column read;

    array_encode_values(&array, column, 0, column->count);

    /* A copy of the exact size, so that a sanitizer sees any read outside it. */
    char *text = memcpy(xmalloc(array.length), array.text, array.length);
    json_t *json = json_loadb(text, array.length, 0, NULL);

    assert_int_equal(json_array_size(json), column->count);
    assert_true(array_decode_values(text, array.length, column->count, &read));
    if (array_encode_coverage(&array, column, 0, column->count))
        assert_true(array_decode_coverage(array.text, array.length, &read));
    for (size_t i = 0; i < column->count; i++) {
        assert_same_value(column_sample(&read, i).value, column_sample(column, i).value);
        assert_true(column_sample(&read, i).coverage == column_sample(column, i).coverage);
    }
    json_decref(json);
    free(text);
}

/* Each width takes its own path through the parser, and so does each place in the array. */
TEST(arrays_of_every_width_round_trip_with_any_odd_sample)
{
    const struct sample odd[] = {
        sample_integer(0),
        sample_integer(-7),
        sample_null(),
        sample_real(0.5),
        sample_real(1e25),
        sample_real(1.0 / 3),
        sample_integer(INT64_MIN),
        {.value = value_integer(5), .coverage = 0.25},
    };
    struct column column;

    for (int64_t largest = 9; largest < INT64_MAX / 10; largest = largest * 10 + 9) {
        for (size_t kind = 0; kind < COUNT_OF(odd); kind++) {
            for (size_t place = 0; place < 12; place++) {
                column_reset(&column, 0);
                for (size_t i = 0; i < 12; i++) {
                    struct sample usual = sample_integer(largest / (int64_t)(i * i + 1));

                    column_push(&column, i == place ? &odd[kind] : &usual);
                }
                assert_round_trip(&column);
            }
        }
    }
}

/* A copy of the exact size, so that a sanitizer sees any read outside it. */
static bool sum_as_text(const struct column *column, size_t begin, size_t end, int64_t *sum)
{
    struct array array;

    array_encode_values(&array, column, 0, column->count);

    char *text = memcpy(xmalloc(array.length), array.text, array.length);
    bool summed = digit_sum(text, array.width, begin, end, sum);

    free(text);
    return summed;
}

TEST(digits_sum_as_their_numbers_do_at_every_width)
{
    struct column column;

    for (int64_t nines = 9; nines < INT64_C(10000000000000000); nines = nines * 10 + 9) {
        int64_t expected = 0, sum;

        column_reset(&column, 0);
        for (int64_t i = 0; i < SPAN_MAX_TICKS; i++) {
            struct sample sample = sample_integer(i < 100 ? nines : nines / (i - 99));

            column_push(&column, &sample);
        }
        for (size_t begin = SPAN_MAX_TICKS; begin-- > 0;) {
            expected += column.integer[begin];
            assert_true(sum_as_text(&column, begin, SPAN_MAX_TICKS, &sum));
            assert_int_equal(sum, expected);
        }
    }
}

TEST(digits_are_not_summed_past_anything_else)
{
    const struct sample odd[] = {sample_integer(-7), sample_null(), sample_real(0.5),
                                 sample_real(1e25), sample_integer(INT64_MAX)};
    struct sample usual = sample_integer(12);
    struct column column;
    int64_t sum;

    for (size_t kind = 0; kind < COUNT_OF(odd); kind++) {
        for (size_t place = 0; place < 40; place++) {
            column_reset(&column, 0);
            for (size_t i = 0; i < 40; i++)
                column_push(&column, i == place ? &odd[kind] : &usual);
            assert_false(sum_as_text(&column, 0, 40, &sum));
        }
    }
}

static uint64_t random_below(unsigned short seed[3], uint64_t limit)
{
    return ((uint64_t)nrand48(seed) << 31 | (uint64_t)nrand48(seed)) % limit;
}

/* Counts of up to 18 digits, of mixed lengths. One column in four has a sample of another sort. */
static void fill_at_random(struct column *column, unsigned short seed[3])
{
    const struct sample odd[] = {sample_integer(-7), sample_null(), sample_real(0.5)};
    size_t count = 1 + random_below(seed, SPAN_MAX_TICKS), odd_at = random_below(seed, 4 * count);
    uint64_t limit = 10;

    for (uint64_t digits = random_below(seed, 18); digits > 0; digits--)
        limit *= 10;
    column_reset(column, 0);
    for (size_t i = 0; i < count; i++) {
        uint64_t shift = random_below(seed, 4) ? 0 : random_below(seed, 60);
        struct sample usual = sample_integer((int64_t)(random_below(seed, limit) >> shift));

        column_push(column, i == odd_at ? &odd[random_below(seed, COUNT_OF(odd))] : &usual);
    }
}

TEST(the_quick_ways_agree_with_plain_addition_on_random_blocks)
{
    unsigned short seed[3] = {1, 2, 3};
    const struct span span = {0};
    struct column column;
    int quick_sums = 0;

    for (int round = 0; round < 2000; round++) {
        struct summary plain = {0};
        int64_t sum;

        fill_at_random(&column, seed);
        assert_round_trip(&column);

        size_t begin = random_below(seed, column.count);
        size_t end = begin + 1 + random_below(seed, column.count - begin);

        if (!sum_as_text(&column, begin, end, &sum))
            continue;
        summary_add(&plain, &span, &column, begin, end, SERIES_DELTA);
        assert_int_equal(plain.n, end - begin);
        assert_same_value(value_integer(sum), sum_value(&plain.sum));
        quick_sums++;
    }
    assert_in_range(quick_sums, 1000, 1999);
}

TEST(damaged_arrays_are_refused)
{
    struct column column;

    assert_true(array_decode_values("[ 1,22]", 7, 2, &column));
    assert_false(array_decode_values("[ 1,22]", 7, 4, &column));
    assert_false(array_decode_values("[ 1,2x]", 7, 2, &column));
    assert_false(array_decode_values("[ 1, -]", 7, 2, &column));
    assert_false(array_decode_values("", 0, 2, &column));
    assert_true(array_decode_values("[1,2]", 5, 2, &column));
    assert_false(array_decode_coverage("[1,2]", 5, &column));
}

static size_t assert_times_round_trip(const struct span *span)
{
    struct buffer bytes = {0};
    struct span read;

    pack_times(&bytes, span, 0, span->count);

    struct unpacker in = unpacker_over(bytes.data, bytes.length);
    size_t size = bytes.length;

    assert_true(unpack_times(&in, (int64_t)span->count, &read));
    assert_memory_equal(read.t_ns, span->t_ns, span->count * sizeof *span->t_ns);
    assert_memory_equal(read.dt_ns, span->dt_ns, span->count * sizeof *span->dt_ns);
    buffer_free(&bytes);
    return size;
}

TEST(steady_times_take_a_few_bytes_and_any_times_round_trip)
{
    struct span span = {.count = SPAN_MAX_TICKS};

    for (size_t i = 0; i < span.count; i++) {
        span.t_ns[i] = (int64_t)(i + 5000) * 100000000;
        span.dt_ns[i] = 100000000;
    }
    assert_in_range(assert_times_round_trip(&span), 1, 12);
    span.t_ns[0] = span.dt_ns[7] = 0;
    span.t_ns[100] += 12345;
    span.t_ns[SPAN_MAX_TICKS - 1] = CAPTURE_MAX_TIME_NS;
    assert_times_round_trip(&span);
}

TEST(a_digest_keeps_every_field_and_a_cut_one_is_refused)
{
    const struct span_entry span = {.ticks = 9, .duration_ns = 900};
    const struct digest_entry entry = {
        .summary = {.ticks = 9,
                    .duration_ns = 900,
                    .n = 7,
                    .measured_ns = 650,
                    .missed_ns = 12.5,
                    .weighted = -3.25,
                    .sum = {.low = UINT64_MAX - 1, .high = -3, .real = 0.5},
                    .min = value_integer(INT64_MIN),
                    .max = value_real(2.5),
                    .last = value_integer(1)}};
    struct digest_entry read;
    struct buffer bytes = {0};

    pack_digest_entry(&bytes, &entry);

    struct unpacker in = unpacker_over(bytes.data, bytes.length);

    assert_true(unpack_digest_entry(&in, &span, &read));
    assert_memory_equal(&read.summary, &entry.summary, offsetof(struct summary, min));
    assert_same_value(read.summary.min, entry.summary.min);
    assert_same_value(read.summary.max, entry.summary.max);
    assert_same_value(read.summary.last, entry.summary.last);
    for (size_t size = 0; size < bytes.length; size++) {
        in = unpacker_over(bytes.data, size);
        assert_false(unpack_digest_entry(&in, &span, &read));
    }
    buffer_free(&bytes);
}

TEST(a_steady_ending_cannot_stand_still_or_pass_the_latest_time)
{
    const int64_t intervals[] = {0, CAPTURE_MAX_TIME_NS / 2};

    for (size_t i = 0; i < COUNT_OF(intervals); i++) {
        struct span span = {.count = 1, .t_ns = {intervals[i] + 1}, .dt_ns = {intervals[i]}};
        struct buffer bytes = {0};

        pack_times(&bytes, &span, 0, 1);

        struct unpacker in = unpacker_over(bytes.data, bytes.length);

        assert_false(unpack_times(&in, 3, &span));
        buffer_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_print_exactly),
        cmocka_unit_test(a_sum_is_exact_while_it_fits_and_a_real_beyond),
        cmocka_unit_test(arrays_of_every_width_round_trip_with_any_odd_sample),
        cmocka_unit_test(digits_sum_as_their_numbers_do_at_every_width),
        cmocka_unit_test(digits_are_not_summed_past_anything_else),
        cmocka_unit_test(the_quick_ways_agree_with_plain_addition_on_random_blocks),
        cmocka_unit_test(damaged_arrays_are_refused),
        cmocka_unit_test(steady_times_take_a_few_bytes_and_any_times_round_trip),
        cmocka_unit_test(a_steady_ending_cannot_stand_still_or_pass_the_latest_time),
        cmocka_unit_test(a_digest_keeps_every_field_and_a_cut_one_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
