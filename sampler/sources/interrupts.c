/* /proc/interrupts and /proc/softirqs, the unprivileged stand-ins for the irq tracepoints. */
#include <ctype.h>
#include <string.h>

#include "sampler/sources/internal.h"

enum {
    HARD,
    SOFT,
    KIND_COUNT
};

static const char *const paths[KIND_COUNT] = {[HARD] = "interrupts", [SOFT] = "softirqs"};

static const struct series counters[KIND_COUNT] = {
    [HARD] = {.event = "Linux_irq_irq", .title = "Interrupts", .name = "IRQ"},
    [SOFT] = {.event = "Linux_irq_softirq", .title = "Interrupts", .name = "SoftIRQ"},
};

/* Either file has a column for each CPU, named in its first line, and a line for each cause. */
struct matrix {
    struct kernel_file file; /* has no path unless its counter was claimed */
    struct odometer *cpus;   /* by CPU number */
};

struct interrupts {
    struct matrix matrices[KIND_COUNT];
    struct bindings bindings;
    size_t cpu_limit;
    struct kernel_file online;
};

struct cpu_column {
    uint64_t cpu;
    uint64_t sum;
};

static enum source_claim interrupts_claim(void **state, const struct source_request *request,
                                          struct row *row, struct error *err)
{
    int kind = series_index(counters, KIND_COUNT, request->name);
    struct interrupts *interrupts = *state;

    if (kind < 0)
        return SOURCE_NOT_MINE;
    if (!interrupts) {
        *state = interrupts = xcalloc(1, sizeof(*interrupts));
        interrupts->cpu_limit = host_cpu_limit(request->host);
        kernel_file_init(&interrupts->online, "%s" ONLINE_CPUS_PATH, request->host->root);
    }
    struct matrix *matrix = &interrupts->matrices[kind];
    if (!matrix->cpus) {
        kernel_file_init(&matrix->file, "%s/proc/%s", request->host->root, paths[kind]);
        if (kernel_file_check(&matrix->file, err) < 0)
            return SOURCE_FAILED;
        matrix->cpus = xcalloc(interrupts->cpu_limit, sizeof(*matrix->cpus));
    }
    bindings_add_cpus(&interrupts->bindings, row, &counters[kind], kind, request);
    return SOURCE_CLAIMED;
}

/*
 * The irq tracepoint sees the numbered lines and Arm's IPIs. It does not see x86's own vectors
 * (LOC, RES), and ERR is no CPU's.
 */
static bool is_handler(const char *label)
{
    label += strspn(label, " ");
    return isdigit((unsigned char)*label) || strncmp(label, "IPI", 3) == 0;
}

static size_t read_header(const char *text, struct cpu_column **columns)
{
    size_t count = 0;
    uint64_t cpu;

    for (text += strspn(text, " "); strncmp(text, "CPU", 3) == 0; text += strspn(text, " ")) {
        text += 3;
        if (!scan_number(&text, &cpu))
            break;
        ARRAY_PUSH(*columns, count)->cpu = cpu;
    }
    return count;
}

static void update_matrix(struct matrix *matrix, int kind, size_t cpu_limit)
{
    const char *line = kernel_file_read(&matrix->file);
    struct cpu_column *columns = NULL;
    size_t count = line ? read_header(line, &columns) : 0;

    while (line && (line = scan_next_line(line))) {
        const char *text = line + strcspn(line, ":\n");
        uint64_t value;

        if (*text++ != ':' || (kind == HARD && !is_handler(line)))
            continue;
        for (size_t i = 0; i < count && scan_number(&text, &value); i++)
            columns[i].sum += value;
    }
    for (size_t cpu = 0; cpu < cpu_limit; cpu++)
        odometer_begin(&matrix->cpus[cpu]);
    for (size_t i = 0; i < count; i++)
        if (columns[i].cpu < cpu_limit)
            odometer_update(&matrix->cpus[columns[i].cpu], columns[i].sum);
    free(columns);
}

static void interrupts_read(void *state, int64_t dt_ns, struct row *row)
{
    struct interrupts *interrupts = state;
    struct cpu_list online;

    (void)dt_ns;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (interrupts->matrices[kind].cpus)
            update_matrix(&interrupts->matrices[kind], kind, interrupts->cpu_limit);
    /* /proc/softirqs keeps the column of an offline CPU. */
    kernel_file_online_cpus(&interrupts->online, &online);
    for (size_t i = 0; i < interrupts->bindings.count; i++) {
        const struct binding *binding = &interrupts->bindings.items[i];
        const struct odometer *odometer =
            &interrupts->matrices[binding->counter].cpus[binding->part];

        if (odometer->measured && cpu_list_has(&online, binding->part))
            row_set_int(row, binding->slot, odometer->increase);
    }
}

static void interrupts_close(void *state)
{
    struct interrupts *interrupts = state;

    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (interrupts->matrices[kind].cpus)
            kernel_file_close(&interrupts->matrices[kind].file);
        free(interrupts->matrices[kind].cpus);
    }
    kernel_file_close(&interrupts->online);
    free(interrupts->bindings.items);
    free(interrupts);
}

const struct source interrupts_source = {interrupts_claim, interrupts_read, interrupts_close};
