/* Puts rows in time order with a fixed amount of memory. */
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "importer/staging/staging.h"

enum {
    PACKED_ROW_MAX = 64,
    WRITE_SIZE = 256 * 1024,
    READ_BUDGET = 2 * 1024 * 1024, /* shared among the runs */
    READ_SIZE_MIN = 512,
};

/* A packed row starts with its slot, these flags and its value's type. */
enum {
    TYPE_MASK = 3,
    HAS_COVERAGE = 4,
    HAS_DT = 8,
    FLAG_BITS = 4
};

struct sorted_run {
    int64_t offset, end; /* in the file */
    uint8_t *data;
    size_t at, size;
    struct staged_row
        head; /* while writing, the last row: times and lines are packed as differences */
};

struct sorter {
    char *beside;
    int fd;
    int64_t file_size;
    struct staged_row *rows, *spare;
    size_t count, capacity;
    struct sorted_run *runs;
    size_t run_count, read_size;
    struct sorted_run **heap; /* the runs that have a head, earliest first */
    size_t heap_count;
};

struct sorter *sorter_new(const char *beside, size_t run_rows)
{
    struct sorter *sorter = xmalloc(sizeof(*sorter));

    *sorter = (struct sorter){.beside = xstrdup(beside),
                              .fd = -1,
                              .rows = xrealloc(NULL, run_rows, sizeof(struct staged_row)),
                              .spare = xrealloc(NULL, run_rows, sizeof(struct staged_row)),
                              .capacity = run_rows};
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    if (sorter->fd >= 0)
        close(sorter->fd);
    for (size_t i = 0; i < sorter->run_count; i++)
        free(sorter->runs[i].data);
    free(sorter->runs);
    free((void *)sorter->heap);
    free(sorter->rows);
    free(sorter->spare);
    free(sorter->beside);
    free(sorter);
}

/* The file is our own, so each number in it is whole. */
static inline int64_t unpack_int(const uint8_t **p)
{
    int64_t value = 0;

    varint_get(p, *p + VARINT_MAX_BYTES, &value);
    return value;
}

static uint8_t *pack_row(uint8_t *p, const struct staged_row *row,
                         const struct staged_row *previous)
{
    enum value_type type = row->sample.value.type;
    uint32_t flags = type | (row->sample.coverage != (type != VALUE_NULL) ? HAS_COVERAGE : 0) |
                     (row->dt_ns != ROW_NO_DT ? HAS_DT : 0);

    p = varint_put(p, row->slot << FLAG_BITS | flags);
    p = varint_put(p, row->t_ns - previous->t_ns);
    p = varint_put(p, row->line - previous->line);
    p = varint_put(p, row->sample.value.integer); /* which carries the bits of a real too */
    if (flags & HAS_DT)
        p = varint_put(p, row->dt_ns);
    return flags & HAS_COVERAGE ? mempcpy(p, &row->sample.coverage, sizeof(double)) : p;
}

/* `row` holds the previous row. */
static const uint8_t *unpack_row(const uint8_t *p, struct staged_row *row)
{
    uint32_t flags = (uint32_t)unpack_int(&p);

    row->slot = flags >> FLAG_BITS;
    row->t_ns += unpack_int(&p);
    row->line += unpack_int(&p);
    row->sample.value.type = (enum value_type)(flags & TYPE_MASK);
    row->sample.value.integer = unpack_int(&p);
    row->dt_ns = flags & HAS_DT ? unpack_int(&p) : ROW_NO_DT;
    row->sample.coverage = row->sample.value.type != VALUE_NULL;
    if (!(flags & HAS_COVERAGE))
        return p;
    memcpy(&row->sample.coverage, p, sizeof(double));
    return p + sizeof(double);
}

static const struct staged_row *end_of_order(const struct staged_row *row,
                                             const struct staged_row *end)
{
    while (row < end && ++row < end && row[-1].t_ns <= row->t_ns)
        continue;
    return row;
}

/* A merge sort of the stretches that are in order already: qsort() would not use those. */
static void sort_rows(struct sorter *sorter)
{
    for (;;) {
        const struct staged_row *end = sorter->rows + sorter->count;
        struct staged_row *out = sorter->spare;

        for (const struct staged_row *a = sorter->rows; a < end;) {
            const struct staged_row *a_end = end_of_order(a, end);
            if (a == sorter->rows && a_end == end)
                return;
            const struct staged_row *b = a_end;
            const struct staged_row *b_end = end_of_order(b, end);
            while (a < a_end || b < b_end)
                *out++ = b == b_end || (a < a_end && a->t_ns <= b->t_ns) ? *a++ : *b++;
            a = b_end;
        }
        out = sorter->spare;
        sorter->spare = sorter->rows;
        sorter->rows = out;
    }
}

/* Writes the rows in memory, which are not none, as a run or as the rest of the last run. */
static int spill(struct sorter *sorter, struct error *err)
{
    if (sorter->fd < 0 && (sorter->fd = scratch_open(sorter->beside, err)) < 0)
        return -1;
    sort_rows(sorter);
    if (sorter->run_count == 0 ||
        sorter->runs[sorter->run_count - 1].head.t_ns > sorter->rows[0].t_ns)
        ARRAY_PUSH(sorter->runs, sorter->run_count)->offset = sorter->file_size;

    struct sorted_run *run = &sorter->runs[sorter->run_count - 1];
    const struct staged_row *previous = &run->head;
    uint8_t *packed = xmalloc(WRITE_SIZE + PACKED_ROW_MAX);
    int rc = 0;
    for (size_t i = 0; i < sorter->count && rc == 0;) {
        uint8_t *p = packed;
        for (; i < sorter->count && p < packed + WRITE_SIZE; previous = &sorter->rows[i++])
            p = pack_row(p, &sorter->rows[i], previous);
        if (file_write_all(sorter->fd, packed, (size_t)(p - packed)) < 0)
            rc = error_errno(err, "cannot write a temporary file beside the database");
        sorter->file_size += p - packed;
    }
    free(packed);
    run->head = sorter->rows[sorter->count - 1];
    run->end = sorter->file_size;
    sorter->count = 0;
    return rc;
}

int sorter_add(struct sorter *sorter, const struct staged_row *row, struct error *err)
{
    sorter->rows[sorter->count++] = *row;
    return sorter->count == sorter->capacity ? spill(sorter, err) : 0;
}

/* Reads the run's next row into its head. Gives 1, 0 at its end, or -1. */
static int advance(const struct sorter *sorter, struct sorted_run *run, struct error *err)
{
    if (run->size - run->at < PACKED_ROW_MAX && run->offset < run->end) {
        run->size -= run->at;
        memmove(run->data, run->data + run->at, run->size);
        run->at = 0;
        size_t wanted = sorter->read_size - run->size;
        if ((int64_t)wanted > run->end - run->offset)
            wanted = (size_t)(run->end - run->offset);
        if (pread(sorter->fd, run->data + run->size, wanted, run->offset) != (ssize_t)wanted)
            return error_errno(err, "cannot read a temporary file");
        run->size += wanted;
        run->offset += (int64_t)wanted;
    }
    if (run->at == run->size)
        return 0;
    run->at = (size_t)(unpack_row(run->data + run->at, &run->head) - run->data);
    return 1;
}

static bool comes_first(const struct sorted_run *a, const struct sorted_run *b)
{
    return a->head.t_ns != b->head.t_ns ? a->head.t_ns < b->head.t_ns : a < b;
}

static void sift_down(struct sorter *sorter, size_t i)
{
    struct sorted_run **heap = sorter->heap;

    for (size_t child = 2 * i + 1; child < sorter->heap_count; i = child, child = 2 * i + 1) {
        child += child + 1 < sorter->heap_count && comes_first(heap[child + 1], heap[child]);
        if (comes_first(heap[i], heap[child]))
            return;
        struct sorted_run *later = heap[i];
        heap[i] = heap[child];
        heap[child] = later;
    }
}

int sorter_finish(struct sorter *sorter, struct error *err)
{
    if (sorter->count > 0 && spill(sorter, err) < 0)
        return -1;
    free(sorter->rows);
    free(sorter->spare);
    sorter->rows = sorter->spare = NULL;
    sorter->read_size = READ_SIZE_MIN + READ_BUDGET / (sorter->run_count + 1);
    sorter->heap = (struct sorted_run **)xcalloc(sorter->run_count, sizeof(struct sorted_run *));
    for (size_t i = 0; i < sorter->run_count; i++) {
        struct sorted_run *run = &sorter->runs[i];
        run->data = xmalloc(sorter->read_size + VARINT_MAX_BYTES);
        run->head = (struct staged_row){0};
        if (advance(sorter, run, err) < 0)
            return -1;
        sorter->heap[sorter->heap_count++] = run;
    }
    for (size_t i = sorter->heap_count / 2; i-- > 0;)
        sift_down(sorter, i);
    return 0;
}

int sorter_next(struct sorter *sorter, struct staged_row *row, struct error *err)
{
    if (sorter->heap_count == 0)
        return 0;
    *row = sorter->heap[0]->head;
    int rc = advance(sorter, sorter->heap[0], err);
    if (rc < 0)
        return -1;
    if (rc == 0)
        sorter->heap[0] = sorter->heap[--sorter->heap_count];
    sift_down(sorter, 0);
    return 1;
}
