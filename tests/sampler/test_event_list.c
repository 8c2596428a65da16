#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "tests/unit.h"

/* Each event as label|name|terms|flags|group, with spaces between events. */
static void assert_parses(const char *text, const char *expected)
{
    struct event_list list = {0};
    struct buffer shown = {0};
    struct error err;

    assert_int_equal(event_list_parse(&list, text, &err), 0);
    for (size_t i = 0; i < list.count; i++) {
        const struct event_spec *spec = &list.items[i];
        char letters[sizeof(EVENT_FLAG_LETTERS)];

        event_flags_format(spec->flags, letters);
        buffer_printf(&shown, "%s%s|%s|%s|%s|%d", i ? " " : "", spec->label, spec->name,
                      spec->terms ? spec->terms : "-", letters, spec->group);
    }
    assert_string_equal(buffer_text(&shown), expected);
    buffer_free(&shown);
    event_list_free(&list);
}

static void assert_refused(const char *text, enum error_kind kind, const char *cause)
{
    struct event_list list = {0};
    struct error err;

    assert_int_equal(event_list_parse(&list, text, &err), -1);
    assert_int_equal(err.kind, kind);
    if (!strstr(err.message, cause))
        fail_msg("'%s' lacks '%s'", err.message, cause);
    event_list_free(&list);
}

TEST(names_keep_their_spelling)
{
    assert_parses(" Page-Faults , r08", "Page-Faults|Page-Faults|-||0 r08|r08|-||0");
    assert_parses("${cluster}_freq", "${cluster}_freq|${cluster}_freq|-||0");
}

TEST(a_last_part_of_flag_letters_is_flags)
{
    assert_parses("cycles:uD", "cycles:uD|cycles|-|uD|0");
    assert_parses("CYCLES:U", "CYCLES:U|CYCLES|-|u|0");
    assert_parses("sched:sched_switch", "sched:sched_switch|sched:sched_switch|-||0");
    assert_parses("irq:softirq_exit:k", "irq:softirq_exit:k|irq:softirq_exit|-|k|0");
}

TEST(commas_between_slashes_part_terms)
{
    assert_parses("cpu/event=1, umask=2/u,msr/tsc/",
                  "cpu/event=1, umask=2/u|cpu|event=1,umask=2|u|0 msr/tsc/|msr|tsc||0");
    assert_parses("cpu/name=mine,event=1/:k", "mine|cpu|event=1|k|0");
}

TEST(braces_make_groups_and_share_their_flags)
{
    assert_parses("{a,b},c,{d}", "a|a|-||1 b|b|-||1 c|c|-||0 d|d|-||2");
    assert_parses("{a,b:k,p/x/}:u", "a:u|a|-|u|1 b:ku|b|-|uk|1 p/x/u|p|x|u|1");
}

TEST(bad_syntax_names_its_cause)
{
    assert_refused("", ERROR_USAGE, "name is missing");
    assert_refused("a,,b", ERROR_USAGE, "name is missing");
    assert_refused("{}", ERROR_USAGE, "name is missing");
    assert_refused("{a,b", ERROR_USAGE, "closing '}'");
    assert_refused("a}", ERROR_USAGE, "unexpected '}'");
    assert_refused("{a,{b}}", ERROR_USAGE, "cannot hold another");
    assert_refused("msr/tsc", ERROR_USAGE, "closing '/'");
    assert_refused("cycles:pp", ERROR_USAGE, "modifier");
    assert_refused("cpu/name=/", ERROR_USAGE, "name= is empty");
}

TEST(limits_are_refused)
{
    struct buffer text = {0};

    for (int i = 0; i <= EVENT_LIST_MAX_TEXT; i++)
        buffer_add_char(&text, 'a');
    assert_refused(text.data, ERROR_LIMIT, "longer than");
    buffer_truncate(&text, 1);
    for (int i = 0; i < EVENT_LIST_MAX_EVENTS; i++)
        buffer_add_text(&text, ",a");
    assert_refused(text.data, ERROR_LIMIT, "more than");
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_keep_their_spelling),
        cmocka_unit_test(a_last_part_of_flag_letters_is_flags),
        cmocka_unit_test(commas_between_slashes_part_terms),
        cmocka_unit_test(braces_make_groups_and_share_their_flags),
        cmocka_unit_test(bad_syntax_names_its_cause),
        cmocka_unit_test(limits_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
