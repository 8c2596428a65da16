/* /proc/net/dev, summed over every interface of this network namespace, loopback included. */
#include <string.h>

#include "sampler/sources/internal.h"

/* After an interface's name come eight numbers for each direction, of which bytes are the first. */
#define TRANSMIT_BYTES 8

static const struct counter counters[TRAFFIC_DIRECTIONS] = {
    [TRAFFIC_IN] = {.series = {.event = "Linux_net_rx",
                               .title = "Network",
                               .name = "Receive",
                               .description = "Bytes received by all interfaces",
                               .unit = "B",
                               .cpu = -1}},
    [TRAFFIC_OUT] = {.series = {.event = "Linux_net_tx",
                                .title = "Network",
                                .name = "Transmit",
                                .description = "Bytes sent by all interfaces",
                                .unit = "B",
                                .cpu = -1}},
};

struct network {
    struct kernel_file file;
    struct bindings bindings;
    struct traffic interfaces;
};

static enum source_claim network_claim(void **state, const struct source_request *request,
                                       struct row *row, struct error *err)
{
    int direction = counter_find(counters, TRAFFIC_DIRECTIONS, request->name);
    struct network *network = *state;

    if (direction < 0)
        return SOURCE_NOT_MINE;
    if (!network) {
        struct kernel_file file;

        kernel_file_init(&file, "%s/proc/net/dev", request->root);
        if (kernel_file_check(&file, err) < 0)
            return SOURCE_FAILED;
        *state = network = xcalloc(1, sizeof(*network));
        network->file = file;
    }
    bindings_add(&network->bindings, row, &counters[direction].series, direction, -1);
    return SOURCE_CLAIMED;
}

static void update_interface(struct traffic *interfaces, const char *line)
{
    const char *name = line + strspn(line, " ");
    size_t length = strcspn(name, ":\n");
    const char *text = name + length;
    uint64_t values[TRANSMIT_BYTES + 1];

    if (*text++ != ':')
        return;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!scan_number(&text, &values[i]))
            return;
    traffic_device_update(traffic_get(interfaces, name, length), values[0], values[TRANSMIT_BYTES]);
}

/* -1 if some interface's part is unknown: it was reset, or came or went with traffic. */
static int64_t sum_increases(const struct traffic *interfaces, int direction)
{
    bool measured = false;
    int64_t sum = 0;

    for (size_t i = 0; i < interfaces->count; i++) {
        const struct odometer *odometer = &interfaces->devices[i].totals[direction];

        if (!odometer->measured && (odometer->total > 0 || (odometer->baseline && odometer->seen)))
            return -1;
        measured |= odometer->measured;
        sum += odometer->increase;
    }
    return measured ? sum : -1;
}

static void network_read(void *state, int64_t dt_ns, struct row *row)
{
    struct network *network = state;

    (void)dt_ns;
    traffic_begin(&network->interfaces);
    for (const char *line = kernel_file_read(&network->file); line; line = scan_next_line(line))
        update_interface(&network->interfaces, line);
    for (size_t i = 0; i < network->bindings.count; i++) {
        const struct binding *binding = &network->bindings.items[i];
        int64_t bytes = sum_increases(&network->interfaces, binding->counter);

        if (bytes >= 0)
            row_set_int(row, binding->slot, bytes);
    }
    traffic_prune(&network->interfaces);
}

static void network_close(void *state)
{
    struct network *network = state;

    kernel_file_close(&network->file);
    traffic_free(&network->interfaces);
    free(network->bindings.items);
    free(network);
}

const struct source network_source = {"network", network_claim, network_read, network_close};
