/* Ending a read whose answer nobody waits for. */
#include "common/number/number.h"
#include "schema/internal.h"

#define PAUSE_NS (10 * NS_PER_MS) /* between questions, which may cost a system call */

enum {
    STEPS_BETWEEN_CHECKS = 2000
};

static bool is_unwanted(struct store *store)
{
    struct wanted *wanted = &store->wanted;

    if (wanted->ask && !wanted->refused && clock_monotonic_ns() >= wanted->next_ns) {
        wanted->refused = wanted->ask(wanted->context, &wanted->why) < 0;
        wanted->next_ns = clock_monotonic_ns() + PAUSE_NS;
    }
    return wanted->refused;
}

/* The statement that ends a snapshot must run whatever happens. */
static int interrupts(void *context)
{
    struct store *store = context;

    return store->read_depth > 0 && is_unwanted(store);
}

void store_set_wanted(struct store *store, wanted_fn *ask, void *context)
{
    store->wanted.ask = ask;
    store->wanted.context = context;
    store->wanted.refused = false;
    store->wanted.next_ns = clock_monotonic_ns() + PAUSE_NS;
    sqlite3_progress_handler(store->db, STEPS_BETWEEN_CHECKS, ask ? interrupts : NULL, store);
}

int store_check_wanted(struct store *store, struct error *err)
{
    if (!is_unwanted(store))
        return 0;
    *err = store->wanted.why;
    return -1;
}
