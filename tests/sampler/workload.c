/*
 * Work whose share for each task is known.
 *
 * - children N PAGES: N processes in turn; each touches up to twice PAGES pages. It prints their
 *   pids, their pages and all their faults
 * - threads PAGES: after a line of input, threads t1 to t3 touch 1 to 3 times PAGES; then a line
 * - switch N: two processes pass a byte back and forth N times
 * - idle N: N processes that sleep until the input ends
 * - loops N: on arm64, threads t1 and t2 retire N and 2 N instructions
 * - churn N: N threads in turn, which do nothing
 * - spin MS: computes for that long
 * - outlive MS: a thread computes for that long after the main one has ended, and awaits a line
 * - exec MS: computes for that long, and then a second thread runs `true`
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_THREADS = 3
};

static long amount;
static pthread_barrier_t barrier;

static void touch(long pages)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)pages * page;
    volatile char *area =
        pages ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;

    if (area == MAP_FAILED)
        err(1, "mmap");
    for (size_t at = 0; at < size; at += page)
        area[at] = 1;
}

static void children(long count, long least)
{
    for (long i = 0; i < count; i++) {
        long pages = least + least * (i % 11) / 10;
        struct rusage usage;
        pid_t child = fork();

        if (child == 0) {
            touch(pages);
            _exit(0);
        }
        if (wait4(child, NULL, 0, &usage) < 0)
            err(1, "fork");
        if (least)
            printf("%d %ld %ld\n", (int)child, pages, usage.ru_minflt + usage.ru_majflt);
    }
}

static long take_name(const void *rank)
{
    char name[16];

    snprintf(name, sizeof(name), "t%d", *(const int *)rank);
    prctl(PR_SET_NAME, name);
    return amount * *(const int *)rank;
}

static void *toucher(void *rank)
{
    long pages = take_name(rank);

    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    touch(pages);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void *looper(void *rank)
{
    long turns = take_name(rank) / 2;

    usleep(50000); /* an ordinary user's recorder needs a moment to find the thread */
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
    if (turns)
        errx(1, "only arm64 has the loop");
    return NULL;
}

static void say_and_wait(const char *word)
{
    pthread_barrier_wait(&barrier);
    puts(word);
    fflush(stdout);
    getchar();
    pthread_barrier_wait(&barrier);
}

static void threads(void *(*body)(void *), int count)
{
    static int ranks[MOST_THREADS] = {1, 2, 3};
    pthread_t ids[MOST_THREADS];

    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    for (int i = 0; i < count; i++)
        pthread_create(&ids[i], NULL, body, &ranks[i]);
    if (body == toucher) {
        say_and_wait("ready");
        say_and_wait("done");
    }
    for (int i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
}

static void pass_a_byte(long count)
{
    int there[2], back[2];
    char byte = 0;

    if (pipe(there) < 0 || pipe(back) < 0)
        err(1, "pipe");

    pid_t child = fork();

    for (long i = 0; i < count; i++)
        if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
                  : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
            err(1, "the pipe");
    wait(NULL);
}

static void idle(long count)
{
    for (long i = 1; i < count; i++)
        if (fork() == 0)
            _exit(getchar() != EOF);
    puts("ready");
    fflush(stdout);
    getchar();
    while (wait(NULL) > 0)
        continue;
}

static void spin(void)
{
    struct timespec used = {0};

    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < amount)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void *outlive(void *unused)
{
    spin();
    getchar();
    return unused;
}

static void *run_true(void *unused)
{
    (void)unused;
    execlp("true", "true", NULL);
    err(1, "true");
}

static void *nothing(void *unused)
{
    return unused;
}

static void churn(long count)
{
    pthread_t id;

    for (long i = 0; i < count; i++)
        if (pthread_create(&id, NULL, nothing, NULL) || pthread_join(id, NULL))
            errx(1, "a thread");
}

static void hand_over(void *(*body)(void *))
{
    pthread_t id;

    pthread_create(&id, NULL, body, NULL);
    if (body == run_true)
        pause();
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[1] : "";

    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "children") == 0 && argc > 3)
        children(amount, strtol(argv[3], NULL, 10));
    else if (strcmp(mode, "threads") == 0)
        threads(toucher, MOST_THREADS);
    else if (strcmp(mode, "loops") == 0)
        threads(looper, 2);
    else if (strcmp(mode, "switch") == 0)
        pass_a_byte(amount);
    else if (strcmp(mode, "idle") == 0)
        idle(amount);
    else if (strcmp(mode, "churn") == 0)
        churn(amount);
    else if (strcmp(mode, "spin") == 0)
        spin();
    else if (strcmp(mode, "outlive") == 0)
        hand_over(outlive);
    else if (strcmp(mode, "exec") == 0)
        spin(), hand_over(run_true);
    else
        errx(2, "see the top of workload.c");
    return 0;
}
