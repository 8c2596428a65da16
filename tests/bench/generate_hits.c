/*
 * generate_hits DATABASE COUNT
 * Records COUNT hits as 8 busy CPUs would give them: stacks of 12 to 43 frames, drawn from a graph
 * of 5,000 functions, which share little but their trunks. Prints the sum of their weights.
 */
#include <inttypes.h>
#include <stdio.h>

#include "capture/storage/storage.h"
#include "common/number/number.h"
#include "schema/schema.h"

enum {
    CPUS = 8,
    FUNCTIONS = 5000,
    HITS_PER_TICK = 100 * CPUS,
};

#define TICK_NS (100 * NS_PER_MS)

static uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 33;
}

/* Most calls go to a function's usual callee. */
static size_t draw_stack(struct frame *frames)
{
    static char names[FUNCTIONS][40];
    size_t function = 0, trunk = next_random() % 32, depth = 12 + trunk;

    for (size_t i = depth; i-- > 0;) {
        if (!*names[function])
            snprintf(names[function], sizeof *names, "library::component::step_%zu", function);
        frames[i] = (struct frame){.function = names[function], .module = "server"};

        size_t callee = i > 8 ? trunk : next_random() % 10 < 7 ? 0 : 1 + next_random() % 3;

        function = (function * 31 + callee * 977 + 1) % FUNCTIONS;
    }
    return depth;
}

static int write_hits(struct capture_writer *writer, int64_t count, struct error *err)
{
    struct frame frames[64];
    int64_t sum = 0;

    if (capture_writer_add_sampled_event(writer, &(struct sampled_event){.name = "cycles"}, err) <
        0)
        return -1;
    for (int cpu = 0; cpu < CPUS; cpu++)
        capture_writer_put_task(
            writer,
            &(struct task){
                .number = cpu, .pid = 1, .tid = 1 + cpu, .comm = "server", .retired_ns = -1});
    for (int64_t i = 1; i <= count; i++) {
        struct hit hit = {.t_ns = i * TICK_NS / HITS_PER_TICK,
                          .cpu = (int)(i % CPUS),
                          .task = i % CPUS,
                          .weight = 2500000 + (int64_t)(next_random() % 1000000),
                          .frames = frames};

        hit.frame_count = draw_stack(frames);
        sum += hit.weight;
        if (capture_writer_add_hit(writer, &hit, err) < 0)
            return -1;
        if (i % HITS_PER_TICK == 0 &&
            (capture_writer_append(writer, hit.t_ns, TICK_NS, NULL, 0, err) < 0 ||
             (hit.t_ns % NS_PER_S == 0 && capture_writer_commit(writer, err) < 0)))
            return -1;
    }
    printf("%" PRId64 "\n", sum);
    return capture_writer_finish(writer, CAPTURE_COMPLETE, NULL, err);
}

int main(int argc, char **argv)
{
    struct capture_info info = {.name = "hits", .interval_ns = TICK_NS};
    struct error err;
    int64_t count;

    if (argc != 3 || !number_parse_int(argv[2], &count)) {
        fputs("usage: generate_hits DATABASE COUNT\n", stderr);
        return 2;
    }

    struct store *store = store_open(argv[1], STORE_CREATE, &err);
    struct capture_writer *writer =
        store ? capture_writer_open(store, &info, WRITER_LIVE, &err) : NULL;
    bool failed = !writer || write_hits(writer, count, &err) < 0;

    if (failed)
        fprintf(stderr, "%s\n", err.message);
    capture_writer_close(writer);
    store_close(store);
    return failed;
}
