/* The number of an Arm core's counters, against a stand-in for its driver's check of a group. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sampler/host/host.h"
#include "tests/unit.h"

static struct {
    int general, taken;
    bool has_instruction_counter, is_instruction_counter_taken;
} driver;

/* Takes the place of libc's, for perf_event_open. */
long syscall(long sysno, ...)
{
    va_list args;

    va_start(args, sysno);
    uint64_t config = va_arg(args, const struct perf_event_attr *)->config;
    (void)va_arg(args, pid_t);
    (void)va_arg(args, int);
    bool is_leader = va_arg(args, int) < 0;
    va_end(args);

    if (is_leader) {
        driver.taken = 0;
        driver.is_instruction_counter_taken = false;
    }
    if (config == 0x08 && driver.has_instruction_counter && !driver.is_instruction_counter_taken) {
        driver.is_instruction_counter_taken = true;
    } else if (driver.taken++ == driver.general) {
        errno = EINVAL;
        return -1;
    }
    return open("/dev/zero", O_RDONLY | O_CLOEXEC);
}

TEST(a_fixed_instruction_counter_is_not_a_programmable_one)
{
    struct pmu_device pmu = {.type = 8};
    struct host_cluster cluster = {.pmu = &pmu};
    struct host host = {.root = (char[]){""}, .arch = HOST_ARCH_ARM};

    cpu_list_add(&cluster.cpus, 0);
    host.online = cluster.cpus;
    driver.general = 6;
    assert_int_equal(host_probe_counters(&host, &cluster), 6);
    driver.has_instruction_counter = true;
    assert_int_equal(host_probe_counters(&host, &cluster), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fixed_instruction_counter_is_not_a_programmable_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
