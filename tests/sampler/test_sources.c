/* The procfs and sysfs sources, tick by tick, on files that the test rewrites in between. */
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/sources/sources.h"
#include "tests/sampler/scratch_root.h"

struct rig {
    char *root;
    struct host *host;
    struct cpu_list cpus;
    struct source_request request;
    struct sources sources;
    struct row row;
    struct error err;
};

static int set_up(void **state)
{
    struct rig *rig = *state = xcalloc(1, sizeof(*rig));

    rig->root = root_create();
    rig->host = host_discover(rig->root, &rig->err);
    cpu_list_parse(&rig->cpus, "0-1");
    rig->request = (struct source_request){.host = rig->host, .cpus = &rig->cpus, .multiplier = 1};
    return rig->host ? 0 : -1;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;

    sources_free(&rig->sources);
    row_free(&rig->row);
    host_free(rig->host);
    root_destroy(rig->root);
    free(rig);
    return 0;
}

static void put(const struct rig *rig, const char *name, const char *text)
{
    root_write(rig->root, name, text);
}

static enum source_claim offer(struct rig *rig, const char *name)
{
    rig->request.name = name;
    return sources_claim(&rig->sources, &rig->request, &rig->row, &rig->err);
}

static void claim(struct rig *rig, const char *name)
{
    assert_int_equal(offer(rig, name), SOURCE_CLAIMED);
}

static void refuse(struct rig *rig, const char *name, const char *cause)
{
    size_t declared = rig->row.count;

    assert_int_equal(offer(rig, name), SOURCE_FAILED);
    assert_non_null(strstr(rig->err.message, cause));
    assert_int_equal(rig->row.count, declared);
}

/* Reads one tick, and compares the row with values separated by spaces, "-" for NULL. */
static void tick_after(struct rig *rig, int64_t dt_ns, const char *expected)
{
    struct buffer seen = {0};

    row_clear(&rig->row);
    sources_read(&rig->sources, dt_ns, &rig->row);
    for (size_t i = 0; i < rig->row.count; i++) {
        char text[VALUE_TEXT_SIZE];
        bool measured = value_format(rig->row.samples[i].value, text) > 0;

        buffer_printf(&seen, "%s%s", i ? " " : "", measured ? text : "-");
    }
    assert_string_equal(buffer_text(&seen), expected);
    buffer_free(&seen);
}

static void tick(struct rig *rig, const char *name, const char *text, const char *expected)
{
    put(rig, name, text);
    tick_after(rig, 100 * NS_PER_MS, expected);
}

TEST(activity_is_each_cpus_share_of_its_time)
{
    struct rig *rig = *state;
    const char *start =
        "cpu  9 9 9 9 9 9 9 9\ncpu0 0 0 0 0 0 0 0 0 0 0\ncpu1 5 0 5 5 5 0 0 0 0 0\n";

    put(rig, "proc/stat", start);
    claim(rig, "Linux_cpu_user");
    claim(rig, "LINUX_CPULOAD_SYSTEM");
    claim(rig, "Linux_cpu_wait_io");
    assert_string_equal(rig->row.series[2].event, "Linux_cpu_system");
    tick(rig, "proc/stat", start, "- - - - - -");
    /* No time has passed for the file: the share is unknown, and not 0. */
    tick(rig, "proc/stat", start, "- - - - - -");
    /* Guest time is already in user. */
    tick(rig, "proc/stat", "cpu0 30 10 10 20 10 5 5 10 25 0\ncpu1 6 0 5 7 5 0 0 0 0 0\n",
         "40 33.33 20 0 10 0");
    /* CPU 0 is offline; on CPU 1 the kernel has moved iowait to idle. */
    tick(rig, "proc/stat", "cpu1 11 0 5 14 3 0 0 0 0 0\n", "- 50 - 0 - -");
    tick(rig, "proc/stat", "cpu0 40 10 10 20 10 5 5 10\ncpu1 1 0 5 99 3 0 0 0\n", "- - - - - -");
    tick(rig, "proc/stat", "cpu0 50 10 10 20 10 5 5 10\ncpu1 1 0 5 100 3 0 0 0\n", "100 0 0 0 0 0");
}

TEST(switches_are_for_the_whole_machine)
{
    struct rig *rig = *state;

    put(rig, "proc/stat", "");
    claim(rig, "Linux_sched_switch");
    tick(rig, "proc/stat", "cpu0 0 0 0 0 0 0 0 0\nintr 5 1 4\nctxt 100\n", "-");
    tick(rig, "proc/stat", "cpu0 0 0 0 0 0 0 0 0\nintr 5 1 4\nctxt 142\n", "42");
    cpu_list_parse(&rig->cpus, "0");
    refuse(rig, "Linux_sched_switch", "all CPUs");
}

TEST(contention_is_not_read_faster_than_the_kernel_counts_it)
{
    struct rig *rig = *state;

    refuse(rig, "Linux_cpu_wait_contention", "psi=1");
    put(rig, "proc/pressure/cpu", "some avg10=1.00 total=1000\nfull avg10=0.00 total=0\n");
    claim(rig, "Linux_cpu_wait_contention");
    tick_after(rig, 0, "-");
    tick(rig, "proc/pressure/cpu", "some avg10=1.00 total=26000\n", "25");
    put(rig, "proc/pressure/cpu", "some avg10=1.00 total=31000\n");
    tick_after(rig, 25 * NS_PER_MS, "-");
    tick_after(rig, 25 * NS_PER_MS, "10");
}

TEST(interrupts_follow_the_columns_names)
{
    struct rig *rig = *state;
    const char *name = "proc/interrupts";

    put(rig, name, "");
    claim(rig, "Linux_irq_irq");
    tick(rig, name, "  CPU0 CPU1\n 11: 1 2 GIC 27 timer\nIPI0: 1 1 Resched\nLOC: 5 5\nErr: 0\n",
         "- -");
    tick(rig, name, "  CPU0 CPU1\n 11: 4 2 GIC 27 timer\nIPI0: 2 8 Resched\nLOC: 9 9\nErr: 3\n",
         "4 7");
    tick(rig, name, "  CPU1\n 11: 3 GIC 27 timer\nIPI0: 9 Resched\n", "- 2");
    tick(rig, name, "  CPU1\nIPI0: 9 Resched\n", "- -");
}

TEST(an_offline_cpu_has_no_soft_interrupts_and_no_frequency)
{
    struct rig *rig = *state;

    refuse(rig, "Linux_power_cpu_freq", "cpufreq");
    put(rig, "proc/softirqs", "  CPU0 CPU1\n HI: 1 1\n TIMER: 10 20\n");
    put(rig, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_cur_freq", "4400000\n");
    put(rig, "sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "1\n");
    put(rig, "sys/devices/system/cpu/cpu1/cpufreq/cpuinfo_cur_freq", "<unknown>\n");
    put(rig, "sys/devices/system/cpu/cpu1/cpufreq/scaling_cur_freq", "600000\n");
    claim(rig, "Linux_irq_softirq");
    claim(rig, "Linux_power_cpu_freq");
    tick_after(rig, 0, "- - 4400000000 600000000");
    tick(rig, "proc/softirqs", "  CPU0 CPU1\n HI: 2 1\n TIMER: 12 25\n",
         "3 5 4400000000 600000000");
    tick(rig, "sys/devices/system/cpu/online", "0\n", "0 - 4400000000 -");
}

TEST(memory_keys_match_whole)
{
    struct rig *rig = *state;
    const char *text = "MemTotal: 8000000 kB\nMemFree: 1000 kB\nSwapCached: 7 kB\nCached: 2 kB\n";

    put(rig, "proc/meminfo", text);
    claim(rig, "Linux_meminfo_memused2");
    claim(rig, "Linux_meminfo_memfree");
    claim(rig, "Linux_meminfo_cached");
    refuse(rig, "Linux_meminfo_memavailable", "MemAvailable");
    tick(rig, "proc/meminfo", text, "8190976000 1024000 2048");
    tick(rig, "proc/meminfo", "MemTotal: 8 kB\n", "- - -");
}

static void tick_disks(struct rig *rig, int sectors, const char *expected)
{
    static const char *const names[] = {"sda",     "sda1",      "sdaa",      "dm-0",
                                        "nvme0n1", "nvme0c0n1", "cciss/c0d0"};
    struct buffer text = {0};

    for (int i = 0; i < (int)COUNT_OF(names); i++)
        buffer_printf(&text, "   8 %d %s 1 1 %d 1 1 1 %d 1 0 1 1\n", i, names[i], sectors * (i + 1),
                      sectors * 10);
    tick(rig, "proc/diskstats", buffer_text(&text), expected);
    buffer_free(&text);
}

TEST(disks_are_counted_once)
{
    struct rig *rig = *state;

    tick_disks(rig, 0, "");
    refuse(rig, "Linux_block_rq_rd", "no physical disk");
    put(rig, "sys/block/sda/device/model", "");
    put(rig, "sys/block/sdaa/device/model", "");
    put(rig, "sys/block/dm-0/size", "");
    put(rig, "sys/block/nvme0n1/device/iopolicy", "");
    put(rig, "sys/block/nvme0c0n1/device/model", "");
    put(rig, "sys/block/cciss!c0d0/device/model", "");
    claim(rig, "Linux_block_rq_rd");
    claim(rig, "diskstats_dm-0_writes");
    refuse(rig, "diskstats_sdb_reads", "no such device");
    assert_string_equal(rig->row.series[1].device, "sdaa");
    tick_disks(rig, 2, "1024 3072 6144 7168 10240");
    tick_disks(rig, 1, "- - - - -");
    tick(rig, "proc/diskstats", "8 0 sda 1 1 5 1 1 1 0 1 0 1 1\n", "2048 - - - -");
}

#define NET_HEADER "Inter-| Receive | Transmit\n face |bytes packets|bytes packets\n"
#define NET(name, rx, tx) " " name ":" #rx " 0 0 0 0 0 0 0 " #tx " 0 0 0 0 0 0 0\n"

TEST(a_reset_interface_is_a_gap_even_when_the_sum_rises)
{
    struct rig *rig = *state;
    const char *name = "proc/net/dev";

    put(rig, name, "");
    claim(rig, "Linux_net_rx");
    claim(rig, "Linux_net_tx");
    tick(rig, name, NET_HEADER NET("lo", 0, 0) NET("eth0", 5000000000, 50), "- -");
    tick(rig, name, NET_HEADER NET("lo", 10, 10) NET("eth0", 5000000100, 70), "110 30");
    tick(rig, name, NET_HEADER NET("lo", 20, 900) NET("eth0", 5000000100, 0), "10 -");
    tick(rig, name, NET_HEADER NET("lo", 21, 901) NET("new", 0, 0) NET("eth0", 5000000100, 0),
         "1 1");
    tick(rig, name, NET_HEADER NET("lo", 22, 902) NET("new", 4, 0), "- 1");
    tick(rig, name, NET_HEADER NET("lo", 23, 903) NET("new", 5, 0), "2 1");
    tick(rig, name, "", "- -");
    tick(rig, name, NET_HEADER NET("lo", 99, 999), "- -");
}

TEST(sensors_arrive_in_their_units)
{
    struct rig *rig = *state;

    refuse(rig, "hwmon", "no hwmon sensor");
    put(rig, "sys/class/hwmon/hwmon0/name", "nvme\n");
    put(rig, "sys/class/hwmon/hwmon0/temp1_input", "-1500\n");
    put(rig, "sys/class/hwmon/hwmon0/temp1_label", "Composite\n");
    put(rig, "sys/class/hwmon/hwmon0/temp1_max", "90000\n");
    put(rig, "sys/class/hwmon/hwmon0/intrusion0_input", "1\n");
    put(rig, "sys/class/hwmon/hwmon1/device/name", "nvme\n");
    put(rig, "sys/class/hwmon/hwmon1/device/energy1_input", "1000000\n");
    put(rig, "sys/class/hwmon/hwmon1/device/power1_average", "2500000\n");
    claim(rig, "hwmon");
    claim(rig, "hwmon_nvme_temp1");
    refuse(rig, "Linux_hwmon_fan", "no such sensor");
    assert_string_equal(rig->row.series[0].device, "nvme/Composite");
    assert_string_equal(rig->row.series[1].device, "nvme#2/energy1");
    assert_string_equal(rig->row.series[1].unit, "J");
    tick_after(rig, 0, "-1.5 - 2.5 -1.5");
    tick(rig, "sys/class/hwmon/hwmon1/device/energy1_input", "1250000\n", "-1.5 0.25 2.5 -1.5");
    tick(rig, "sys/class/hwmon/hwmon0/temp1_input", "", "- 0 2.5 -");
}

TEST(thermal_zones_of_one_type_stay_apart)
{
    struct rig *rig = *state;

    put(rig, "sys/class/thermal/cooling_device0/type", "fan\n");
    refuse(rig, "thermal", "no thermal zone");
    put(rig, "sys/class/thermal/thermal_zone2/type", "acpitz\n");
    put(rig, "sys/class/thermal/thermal_zone2/temp", "41000\n");
    put(rig, "sys/class/thermal/thermal_zone10/type", "acpitz\n");
    put(rig, "sys/class/thermal/thermal_zone10/temp", "52125\n");
    claim(rig, "thermal");
    assert_string_equal(rig->row.series[1].device, "acpitz#2");
    tick_after(rig, 0, "41 52.125");
}

TEST(a_filesystem_counter_follows_gators_rules)
{
    struct rig *rig = *state;

    refuse(rig, "filesystem_x", "path");
    rig->request.path = "/x";
    refuse(rig, "filesystem_x", "cannot read");
    put(rig, "x", "");
    claim(rig, "filesystem_whole");
    rig->request.regex = "(";
    refuse(rig, "filesystem_x", "regex");
    rig->request.regex = "up";
    claim(rig, "filesystem_match");
    rig->request.regex = "n=([0-9]+)";
    rig->request.multiplier = 0.5;
    claim(rig, "filesystem_group");
    tick(rig, "x", "0x10\n", "16 0 0");
    tick(rig, "x", "up up n=7 8\n", "- 1 3.5");
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(activity_is_each_cpus_share_of_its_time),
        RIGGED(switches_are_for_the_whole_machine),
        RIGGED(contention_is_not_read_faster_than_the_kernel_counts_it),
        RIGGED(interrupts_follow_the_columns_names),
        RIGGED(an_offline_cpu_has_no_soft_interrupts_and_no_frequency),
        RIGGED(memory_keys_match_whole),
        RIGGED(disks_are_counted_once),
        RIGGED(a_reset_interface_is_a_gap_even_when_the_sum_rises),
        RIGGED(sensors_arrive_in_their_units),
        RIGGED(thermal_zones_of_one_type_stay_apart),
        RIGGED(a_filesystem_counter_follows_gators_rules),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
