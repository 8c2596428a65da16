/* The guide's slow program. One thread totals orders, and the other matches them to customers.
 * With -DBISECT it finds each customer by bisection, and not by a scan. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

enum {
    CUSTOMERS = 20000,
    ORDERS = 20000,
    ITEMS = 400
};

static unsigned customers[CUSTOMERS];

static unsigned find_customer(unsigned id)
{
    unsigned low = 0;

#ifdef BISECT
    for (unsigned high = CUSTOMERS - 1; low < high;) {
        unsigned middle = (low + high) / 2;

        if (customers[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
#else
    while (customers[low] < id)
        low++;
#endif
    return low;
}

static void *match_orders(void *result)
{
    unsigned long sum = 0;

    prctl(PR_SET_NAME, "matcher");
    for (unsigned order = 0; order < ORDERS; order++)
        sum += find_customer(order * 7919 % CUSTOMERS * 3);
    *(unsigned long *)result = sum;
    return NULL;
}

static unsigned long total_orders(void)
{
    unsigned long sum = 0;

    for (unsigned item = 0; item < ORDERS * ITEMS; item++)
        sum += (sum + item) % 97;
    return sum;
}

int main(void)
{
    pthread_t matcher;
    unsigned long matched, total;

    for (unsigned i = 0; i < CUSTOMERS; i++)
        customers[i] = i * 3;
    if (pthread_create(&matcher, NULL, match_orders, &matched) != 0)
        return 1;
    total = total_orders();
    pthread_join(matcher, NULL);
    printf("%lu %lu\n", matched, total);
    return 0;
}
