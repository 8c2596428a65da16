/* shapes SHAPE MILLISECONDS: spends that much CPU time in call stacks that are known. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A frame of its own, which is neither inlined, cloned, merged with its like, nor left by a jump.
 */
#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif
#define STAY() __asm__ volatile("" ::: "memory")

enum {
    ROUNDS = 10,
    PAGES = 5000,
    NAPS = 50,
};

static double milliseconds;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

#define FOR(ms) for (double end = now() + (ms); now() < end;)

__attribute__((always_inline)) static inline void inlined(void)
{
    for (int i = 0; i < 50000; i++) /* the hot line */
        STAY();
}

FRAME void leaf(void)
{
    inlined(); /* the calling line */
}

FRAME void spin(double ms)
{
    FOR(ms)
    leaf();
    STAY();
}

#define PATH(name, share)                     \
    FRAME void name(void)                     \
    {                                         \
        spin(milliseconds *(share) / ROUNDS); \
        STAY();                               \
    }

static void cxx(void) __asm__("_ZN5outer5InnerIiE4workEPKci");
static void old_rust(void) __asm__("_ZN5crate4work17h0123456789abcdefE");
static void new_rust(void) __asm__("_RNvCs1234_7mycrate3foo");

PATH(sixty, 0.6)
PATH(thirty, 0.3)
PATH(ten, 0.1)
PATH(cxx, 3)
PATH(old_rust, 3)
PATH(new_rust, 3)

FRAME void paths(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        sixty();
        thirty();
        ten();
    }
    STAY();
}

FRAME void mangled(void)
{
    cxx();
    old_rust();
    new_rust();
    STAY();
}

FRAME void handler(int number)
{
    (void)number;
    spin(milliseconds);
    STAY();
}

FRAME void signalled(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    STAY();
}

FRAME void *worker(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    spin(milliseconds);
    return unused;
}

FRAME void threaded(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
}

FRAME void descend(int depth)
{
    volatile char room[2000] = {0};

    if (depth > 1)
        descend(depth - 1);
    else
        spin(milliseconds);
    room[1] = room[0];
}

/* 100 kB of stack. */
FRAME void deep(void)
{
    descend(50);
    STAY();
}

FRAME void timing(void)
{
    struct timespec time;

    FOR(milliseconds)
    for (int i = 0; i < 10000; i++)
        clock_gettime(CLOCK_MONOTONIC, &time);
}

FRAME void calling(void)
{
    FOR(milliseconds)
    for (int i = 0; i < 50000; i++)
        pthread_testcancel();
}

/* On some CPUs no timer ever interrupts a stub's one jump, so its page is dropped and faults. */
FRAME void dropping(void)
{
    extern char image[] __asm__("__executable_start");

    for (int i = 0; i < NAPS; i++) {
        madvise(image, (size_t)dropping - (size_t)image, MADV_DONTNEED);
        pthread_testcancel();
    }
}

FRAME void faulting(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *area =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)area, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        area[i * page] = 1;
}

FRAME void napping(void)
{
    for (int i = 0; i < NAPS; i++)
        usleep(1000);
    STAY();
}

/* Makes a frame, counts its argument down, and returns. Its map has a line that is out of date. */
FRAME void compiled(void)
{
#ifdef __aarch64__
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                    0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#else
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                         0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#endif
    char *area = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const char *format = getenv("MAP_LINE");
    char path[64];
    FILE *map;

    memcpy(area, code, sizeof(code));
    __builtin___clear_cache(area, area + sizeof(code));
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
    if (format && (map = fopen(path, "w"))) {
        fprintf(map, "%zx 100 replaced\nnonsense\n", (size_t)area);
        fprintf(map, format, (size_t)area, sizeof(code));
        if (getenv("MAP_OWNER") && fchown(fileno(map), 12345, 12345) < 0)
            exit(1);
        fclose(map);
        puts(path);
    }
    FOR(milliseconds)
    ((void (*)(long))(void *)area)(200000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {
        {"paths", paths},       {"mangled", mangled},   {"signalled", signalled},
        {"threaded", threaded}, {"deep", deep},         {"timing", timing},
        {"calling", calling},   {"faulting", faulting}, {"napping", napping},
        {"compiled", compiled}, {"dropping", dropping},
    };

    milliseconds = argc > 2 ? strtod(argv[2], NULL) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            shapes[i].run();
    if (getenv("LINGER"))
        getchar();
    return 0;
}
