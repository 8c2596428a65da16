/* /proc/net/dev, summed over every interface of this network namespace, loopback included. */
#include <string.h>

#include "sampler/sources/internal.h"

/* After an interface's name come eight numbers for each direction, of which bytes are the first. */
#define TRANSMIT_BYTES 8

static const struct series counters[TRAFFIC_DIRECTIONS] = {
    [TRAFFIC_IN] = {.event = "Linux_net_rx",
                    .title = "Network",
                    .name = "Receive",
                    .unit = "B",
                    .cpu = SERIES_NO_CPU},
    [TRAFFIC_OUT] = {.event = "Linux_net_tx",
                     .title = "Network",
                     .name = "Transmit",
                     .unit = "B",
                     .cpu = SERIES_NO_CPU},
};

struct network {
    struct file_source source;
    struct traffic interfaces;
};

static enum source_claim network_claim(void **state, const struct source_request *request,
                                       struct row *row, struct error *err)
{
    int direction = series_index(counters, TRAFFIC_DIRECTIONS, request->name);
    struct network *network = *state;

    if (direction < 0)
        return SOURCE_NOT_MINE;
    if (!network)
        *state = network = file_source_open(sizeof(*network), request->host->root, "net/dev", err);
    if (!network)
        return SOURCE_FAILED;
    bindings_add(&network->source.bindings, row, &counters[direction], direction, -1);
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
    if (!scan_numbers(text, values, COUNT_OF(values)))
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
    for (const char *line = kernel_file_read(&network->source.file); line;
         line = scan_next_line(line))
        update_interface(&network->interfaces, line);
    for (size_t i = 0; i < network->source.bindings.count; i++) {
        const struct binding *binding = &network->source.bindings.items[i];
        int64_t bytes = sum_increases(&network->interfaces, binding->counter);

        if (bytes >= 0)
            row_set_int(row, binding->slot, bytes);
    }
    traffic_prune(&network->interfaces);
}

static void network_close(void *state)
{
    struct network *network = state;

    traffic_free(&network->interfaces);
    file_source_close(state);
}

const struct source network_source = {network_claim, network_read, network_close};
