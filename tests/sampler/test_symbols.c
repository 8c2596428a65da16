#include <string.h>

#include "sampler/stacks/internal.h"
#include "tests/unit.h"

static void kernel_names_end_where_the_next_symbol_starts(void **state)
{
    char text[] = "ffff000000001000 T _stext\n"
                  "ffff000000001000 T first\n"
                  "ffff000000001100 t second\n"
                  "ffff000000001200 T _etext\n"
                  "ffff000000001300 D data\n"
                  "ffff000000900100 t last_in_module\t[ext4]\n"
                  "ffff000000900000 t in_module\t[ext4]\n"
                  "ffff000000910000 t bpf_prog_a\t[bpf]\n"
                  "ffff000000910100 t bpf_prog_b\t[bpf]\n";
    static const uint64_t nameless[] = {0xfff, 0x1210, 0x1310, 0x908000, 0x910080};
    const uint64_t base = UINT64_C(0xffff000000000000);
    struct kernel_symbols kernel = {.read_ns = 1};
    const char *module;

    (void)state;
    kernel_symbols_parse(&kernel, text);
    assert_string_equal(kernel_symbols_find(&kernel, base + 0x10ff, &module), "first");
    assert_string_equal(module, KERNEL_MODULE);
    assert_string_equal(kernel_symbols_find(&kernel, base + 0x1100, &module), "second");
    assert_string_equal(kernel_symbols_find(&kernel, base + 0x900010, &module), "in_module");
    assert_string_equal(module, "[ext4]");
    for (size_t i = 0; i < COUNT_OF(nameless); i++)
        assert_null(kernel_symbols_find(&kernel, base + nameless[i], &module));
    kernel_symbols_free(&kernel);
}

static void a_kernel_function_outranks_the_markers_at_its_address(void **state)
{
    char text[] = "1000 T __sched_text_start\n1000 t __schedule\n"
                  "1100 T __do_softirq\n1100 T __softirqentry_text_start\n"
                  "1200 T __ia32_sys_vfork\n1200 T __x64_sys_vfork\n"
                  "1300 T __lock_text_end\n1400 T _etext";
    struct kernel_symbols kernel = {.read_ns = 1};
    const char *module;

    (void)state;
    kernel_symbols_parse(&kernel, text);
    assert_string_equal(kernel_symbols_find(&kernel, 0x1010, &module), "__schedule");
    assert_string_equal(kernel_symbols_find(&kernel, 0x1110, &module), "__do_softirq");
    assert_string_equal(kernel_symbols_find(&kernel, 0x1210, &module), "__x64_sys_vfork");
    assert_null(kernel_symbols_find(&kernel, 0x1310, &module));
    kernel_symbols_free(&kernel);
}

static void hidden_kernel_addresses_name_nothing(void **state)
{
    char text[] = "0000000000000000 T first\n0000000000000000 T second\n";
    struct kernel_symbols kernel = {.read_ns = 1};
    const char *module;

    (void)state;
    kernel_symbols_parse(&kernel, text);
    assert_null(kernel_symbols_find(&kernel, 0, &module));
    assert_null(kernel_symbols_find(&kernel, UINT64_MAX - 1, &module));
    kernel_symbols_free(&kernel);
}

/* Gives how many frames a stack has whose every word points at its start. */
static size_t depth_in_a_circle(const struct rule *rule)
{
    const uint64_t stack[] = {0x1000, 0x1000, 0x1000, 0x1000};
    struct snapshot snapshot = {.stack = (const unsigned char *)stack, .stack_size = sizeof(stack)};
    struct unwinder unwinder;

    snapshot.registers.known = UINT32_MAX;
    snapshot.registers.of[REGISTER_SP] = snapshot.registers.of[REGISTER_FP] = stack[0];
    assert_true(unwinder_start(&unwinder, &snapshot, STACKS_AUTO));
    while (unwinder.depth < 100 && unwinder_step(&unwinder, rule) == UNWOUND_CALLER)
        continue;
    return unwinder.depth + 1;
}

static void an_unwinder_demands_progress(void **state)
{
    const struct rule none = {0};
    const struct rule standing = {
        .kind = RULE_CALL, .cfa = {.base = REGISTER_SP}, .pc = {BASE_CFA, true, 0, 0}};

    (void)state;
    assert_int_equal(depth_in_a_circle(&none), 2);
    assert_int_equal(depth_in_a_circle(&standing), 2);
}

/* As a function's prologue signs it, on a core that can. */
static uint64_t with_signature(uint64_t address)
{
#ifdef __aarch64__
    register uint64_t link __asm__("x30") = address;

    __asm__("hint #25" : "+r"(link)); /* paciasp */
    address = link;
#endif
    return address;
}

static void a_return_address_is_given_without_its_signature(void **state)
{
    const uint64_t stack[] = {0, with_signature(0x401234)};
    const struct rule rules[] = {
        {0},
        {.kind = RULE_CALL, .cfa = {REGISTER_SP, false, 16, 0}, .pc = {BASE_CFA, true, -8, 0}}};
    struct snapshot snapshot = {.stack = (const unsigned char *)stack, .stack_size = sizeof(stack)};
    struct unwinder unwinder;

    (void)state;
    snapshot.registers.known = UINT32_MAX;
    snapshot.registers.of[REGISTER_SP] = snapshot.registers.of[REGISTER_FP] = 0x1000;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        assert_true(unwinder_start(&unwinder, &snapshot, STACKS_AUTO));
        assert_int_equal(unwinder_step(&unwinder, &rules[i]), UNWOUND_CALLER);
        assert_int_equal(unwinder_address(&unwinder), 0x401233);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernel_names_end_where_the_next_symbol_starts),
        cmocka_unit_test(a_kernel_function_outranks_the_markers_at_its_address),
        cmocka_unit_test(a_return_address_is_given_without_its_signature),
        cmocka_unit_test(hidden_kernel_addresses_name_nothing),
        cmocka_unit_test(an_unwinder_demands_progress),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
