/* One sampled name with an event for each cluster, as on big.LITTLE, against the real kernel. */
#include "tests/unit.h"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/text/text.h"
#include "sampler/stacks/stacks.h"
#include "sampler/symbols/symbols.h"

enum {
    CLUSTERS = 2,
    PAGES = 300,
};

struct cluster {
    int cpu;
    int64_t period, weight;
};

static int add_hit(void *context, const struct taken_hit *hit, struct error *err)
{
    struct cluster *cluster = context;

    (void)err;
    cluster += hit->cpu != cluster->cpu;
    assert_int_equal(hit->cpu, cluster->cpu);
    assert_int_equal(hit->event, 0);
    assert_int_equal(hit->weight, cluster->period);
    cluster->weight += hit->weight;
    return 0;
}

static void fault_on(int cpu)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *area =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    assert_int_equal(sched_setaffinity(0, sizeof only, &only), 0);
    madvise(area, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        ((volatile char *)area)[i * page] = 1;
    munmap(area, PAGES * page);
}

static bool may_count(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1, .exclude_hv = 1};
    long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

    return fd >= 0 && close((int)fd) == 0;
}

TEST(a_thread_is_sampled_by_the_event_of_the_cluster_that_it_is_on)
{
    struct error err;
    struct cluster clusters[CLUSTERS] = {{.period = 3}, {.period = 5}};
    pid_t tid = getpid();
    cpu_set_t allowed;

    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (CPU_COUNT(&allowed) < CLUSTERS || !may_count()) {
        print_message("it takes two CPUs, and permission to count\n");
        skip();
    }
    struct planned_event *events = xcalloc(CLUSTERS, sizeof *events);

    for (int i = 0, cpu = 0; i < CLUSTERS; i++, cpu++) {
        while (!CPU_ISSET(cpu, &allowed))
            cpu++;
        events[i] = (struct planned_event){
            .series.counter = "faults",
            .origin = ORIGIN_KERNEL,
            .type = PERF_TYPE_SOFTWARE,
            .config.word = {PERF_COUNT_SW_PAGE_FAULTS},
            .flags = EVENT_USER,
            .sampling = {.period = (uint64_t)clusters[i].period, .stacks = STACKS_NONE}};
        cpu_list_add(&events[i].cpus, clusters[i].cpu = cpu);
    }
    struct host *host = host_discover(NULL, &err);
    struct plan plan = {
        .host = host,
        .scope = {.kind = CAPTURE_SCOPE_THREAD, .pid = tid, .ids = &tid, .id_count = 1},
        .sampled = events,
        .sampled_count = CLUSTERS,
        .sampled_slots = 1};
    struct profiler *profiler = profiler_open(&plan, &err);

    if (!profiler)
        fail_msg("%s", err.message);
    assert_int_equal(profiler_start(profiler, &err), 0);
    fault_on(clusters[0].cpu);
    fault_on(clusters[1].cpu);
    profiler_stop(profiler);
    do
        poll(&(struct pollfd){.fd = profiler_fd(profiler), .events = POLLIN}, 1, -1);
    while (profiler_take(profiler, add_hit, clusters, &err) > 0);
    profiler_close(profiler);
    host_free(host);
    free(events);
    for (int i = 0; i < CLUSTERS; i++)
        assert_true(clusters[i].weight > PAGES - clusters[i].period);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_is_sampled_by_the_event_of_the_cluster_that_it_is_on)};

    /* A profiler starts its own program again to read symbols, and that must not run the test. */
    if (argc > 1 && text_equal(argv[1], SYMBOL_WORKER_COMMAND))
        symbol_worker_run();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
