#include <string.h>

#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "tests/unit.h"

TEST(decimal_seconds_are_exact)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"0.1", 100000000},
        {"4.35", 4350000000},
        {"1700000000.123456789", 1700000000123456789},
        {"-.5", -500000000},
        {"1e-9", 1},
        {"1.5E3", 1500000000000},
        {"0.30000000000000004", 300000000},
        {"0.0000000005", 1},
        {"4e-11", 0},
        {" 7 ", 7000000000},
    };
    int64_t ns;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(seconds_parse(cases[i].text, &ns));
        assert_int_equal(ns, cases[i].ns);
    }
}

TEST(durations_take_units_and_refuse_the_rest)
{
    static const char *const bad[] = {"",           "s",       "1x",  "1.2.3",
                                      "9999999999", "200000d", "1s2", "nan"};
    int64_t ns;

    assert_true(duration_parse("1.5m", &ns) && ns == 90 * NS_PER_S);
    assert_true(duration_parse("100ms", &ns) && ns == 100 * NS_PER_MS);
    assert_true(duration_parse("-1h30min", &ns) && ns == -5400 * NS_PER_S);
    assert_true(duration_parse("0.0000000001h", &ns) && ns == 360);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(duration_parse(bad[i], &ns));
}

TEST(timestamps_honour_their_zone_and_the_calendar)
{
    char text[TIMESTAMP_TEXT_MAX];
    struct date date;

    assert_true(date_parse("2024-02-29T01:00:00.000000250+01:00", DATE_UNKNOWN, &date));
    timestamp_format(text, date.ns);
    assert_string_equal(text, "2024-02-29T00:00:00.000000250Z");
    assert_true(date_parse(" 1970-01-01 00:00:01+0100 ", DATE_UNKNOWN, &date) && date.has_zone);
    assert_int_equal(date.ns, -3599 * NS_PER_S);
    assert_true(date_parse("2023-01-01T00:00:00", DATE_UNKNOWN, &date) && !date.has_zone);
    assert_true(date_parse("1/2/24", DATE_MONTH_FIRST, &date) && date.ambiguous && date.short_year);
    timestamp_format(text, date.ns);
    assert_string_equal(text, "2024-01-02T00:00:00.000Z");
    assert_false(date_parse("2023-02-29T00:00:00Z", DATE_UNKNOWN, &date));
    assert_false(date_parse("2023-01-366", DATE_UNKNOWN, &date));
    assert_false(date_parse("2023-13-01T00:00:00Z", DATE_UNKNOWN, &date));
    assert_false(date_parse("9999-01-01T00:00:00Z", DATE_UNKNOWN, &date));
}

TEST(numbers_print_shortest_and_read_back)
{
    char text[TIMESTAMP_TEXT_MAX];

    number_format_int(text, INT64_MIN);
    assert_string_equal(text, "-9223372036854775808");
    number_format_real(text, 0.1);
    assert_string_equal(text, "0.1");
    number_format_real(text, 0.1 + 0.2);
    assert_string_equal(text, "0.30000000000000004");
    seconds_format(text, -1050000000);
    assert_string_equal(text, "-1.05");
    duration_format(text, 999999999);
    assert_string_equal(text, "1 s");
    duration_format(text, 125 * NS_PER_S);
    assert_string_equal(text, "2m 05s");
}

TEST(a_number_is_the_whole_text_in_its_base)
{
    uint64_t value;
    double real;

    assert_true(number_parse_u64("010", 0, &value) && value == 8);
    assert_true(number_parse_u64("10", 16, &value) && value == 16);
    assert_true(number_parse_u64(" 0XFFFFFFFFFFFFFFFF ", 0, &value) && value == UINT64_MAX);
    assert_false(number_parse_u64("-1", 0, &value));
    assert_false(number_parse_u64("0x01-a", 0, &value));
    assert_false(number_parse_u64("18446744073709551616", 10, &value));
    assert_false(number_parse_real("inf", &real));
    assert_false(number_parse_real("0x10", &real));
}

TEST(json_text_survives_any_bytes)
{
    struct buffer out = {0};
    json_t *value = json_pack("[o,o,f]", json_text("a\"\\\n\x01\xff\xc3\xa9\xed\xa0\x80"),
                              json_finite(1.0 / 0.0), 0.1);

    json_write(&out, value, false);
    assert_string_equal(out.data, "[\"a\\\"\\\\\\n\\u0001\xef\xbf\xbd\xc3\xa9"
                                  "\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\",null,0.1]");
    json_decref(value);
    buffer_free(&out);
}

TEST(a_bad_parameter_is_named)
{
    struct params params = {0};
    struct error err;
    struct page page;

    params_add(&params, "limit", "5");
    params_add(&params, "limit", "many");
    assert_int_equal(params_page(&params, &page, &err), -1);
    assert_int_equal(err.kind, ERROR_USAGE);
    assert_true(text_starts_with(err.message, "limit must be") && strstr(err.message, "'many'"));
    params_set(&params, "limit", "7");
    assert_int_equal(params_count(&params, "limit"), 1);
    assert_true(params_page(&params, &page, &err) == 0 && page.limit == 7);
    params_free(&params);
}

TEST(a_pair_index_finds_each_item_again_as_it_grows)
{
    static uint32_t items[5000][3];
    struct pair_index index = {0};

    /* The first two are from before the index, and the third has their pair. */
    for (uint32_t i = 2; i < COUNT_OF(items); i++) {
        const uint32_t item[3] = {(i - 2) / 70, (i - 2) % 70, i};

        assert_int_equal(pair_index_place(&index, items, i, sizeof item, item), i);
        memcpy(items[i], item, sizeof item);
    }
    for (uint32_t i = 2; i < COUNT_OF(items); i++) {
        const uint32_t item[3] = {items[i][0], items[i][1], 0};

        assert_int_equal(pair_index_place(&index, items, COUNT_OF(items), sizeof item, item), i);
    }
    pair_index_free(&index);
}

TEST(a_map_keeps_every_key_apart_as_it_grows)
{
    static int values[5000];
    struct map map = {0};

    assert_null(map_get(&map, "a", 1));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *map_slot(&map, &i, sizeof i) = &values[i];
    *map_slot(&map, "", 0) = &map;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_ptr_equal(map_get(&map, &i, sizeof i), &values[i]);
    assert_ptr_equal(*map_slot(&map, "", 0), &map);
    assert_null(map_get(&map, "", 1));
    assert_int_equal(map.count, COUNT_OF(values) + 1);
    map_free(&map);
}

TEST(a_varint_reads_back_and_notices_a_cut)
{
    static const int64_t values[] = {0, -1, 63, -64, 64, INT64_MAX, INT64_MIN};
    static const int sizes[] = {1, 1, 1, 1, 2, VARINT_MAX_BYTES, VARINT_MAX_BYTES};

    for (size_t i = 0; i < COUNT_OF(values); i++) {
        uint8_t bytes[VARINT_MAX_BYTES];
        const uint8_t *end = varint_put(bytes, values[i]), *at = bytes;
        int64_t value = 1;

        assert_int_equal(end - bytes, sizes[i]);
        assert_true(varint_get(&at, end, &value) && at == end && value == values[i]);
        at = bytes;
        assert_false(varint_get(&at, end - 1, &value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimal_seconds_are_exact),
        cmocka_unit_test(durations_take_units_and_refuse_the_rest),
        cmocka_unit_test(timestamps_honour_their_zone_and_the_calendar),
        cmocka_unit_test(numbers_print_shortest_and_read_back),
        cmocka_unit_test(a_number_is_the_whole_text_in_its_base),
        cmocka_unit_test(json_text_survives_any_bytes),
        cmocka_unit_test(a_bad_parameter_is_named),
        cmocka_unit_test(a_pair_index_finds_each_item_again_as_it_grows),
        cmocka_unit_test(a_map_keeps_every_key_apart_as_it_grows),
        cmocka_unit_test(a_varint_reads_back_and_notices_a_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
