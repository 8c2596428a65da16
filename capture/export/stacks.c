/* A profile as folded stacks, or as pprof's gzipped protocol buffer. */
#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "capture/export/internal.h"
#include "capture/profile/profile.h"
#include "common/io/io.h"
#include "common/text/text.h"

struct stacks_export {
    struct call_tree tree;
    struct hit_tally tally;
    size_t next; /* call */
    z_stream zip;
    struct buffer plain; /* on its way to `zip` */
    struct map strings;
};

static int stacks_open(struct export_job *job, enum profile_by by, struct error *err)
{
    struct stacks_export *self = job->state = xcalloc(1, sizeof *self);
    json_t *notes = json_array();

    self->tree.by = by;

    int rc = hit_tally_load(job->store, job->capture, job->params, &self->tree, &self->tally, notes,
                            err);

    json_decref(notes);
    return rc;
}

static void stacks_close(void *state)
{
    struct stacks_export *self = state;

    deflateEnd(&self->zip);
    buffer_free(&self->plain);
    map_free(&self->strings);
    hit_tally_free(&self->tally);
    call_tree_free(&self->tree);
    free(self);
}

/* The places of the next call that has hits of its own, from the leaf. Gives 0 at the end. */
static size_t next_stack(struct stacks_export *self, uint32_t places[HIT_MAX_DEPTH],
                         struct amount *amount)
{
    size_t depth = 0;

    while (self->next < self->tally.count && self->tally.self[self->next].hits == 0)
        self->next++;
    if (self->next == self->tally.count)
        return 0;
    *amount = self->tally.self[self->next];
    for (size_t call = self->next++; call; call = self->tree.calls[call].caller)
        places[depth++] = self->tree.calls[call].place;
    return depth;
}

static int folded_open(struct export_job *job, struct error *err)
{
    return stacks_open(job, PROFILE_BY_FUNCTION, err);
}

/* The format has no escapes. */
static void add_folded_name(struct buffer *out, const char *name)
{
    size_t start = out->length;

    buffer_add_text(out, name);
    for (char *at = out->data + start; (at = strpbrk(at, ";\r\n")); at++)
        *at = *at == ';' ? ':' : ' ';
}

static int folded_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct stacks_export *self = job->state;
    uint32_t places[HIT_MAX_DEPTH];
    struct amount amount;
    size_t depth = next_stack(self, places, &amount);

    (void)err;
    if (depth == 0)
        return 0;
    while (depth-- > 0) {
        add_folded_name(out, self->tree.places[places[depth]].function);
        buffer_add_char(out, depth ? ';' : ' ');
    }
    buffer_add_int(out, amount.weight);
    buffer_add_char(out, '\n');
    return 1;
}

/* The numbers of fields, from pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    LOCATION_LINE = 4,
};

static void add_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

static void add_number(struct buffer *out, size_t field, uint64_t number)
{
    add_varint(out, field << 3);
    add_varint(out, number);
}

static void add_bytes(struct buffer *out, size_t field, const char *bytes, size_t size)
{
    add_varint(out, field << 3 | 2);
    add_varint(out, size);
    buffer_add(out, bytes, size);
}

/* Frees the message. */
static void add_message(struct buffer *out, size_t field, struct buffer message)
{
    add_bytes(out, field, buffer_text(&message), message.length);
    buffer_free(&message);
}

/* A message whose fields 1, 2 and so on are these numbers. */
static struct buffer message_of(const uint64_t *numbers, size_t count)
{
    struct buffer message = {0};

    for (size_t i = 0; i < count; i++)
        if (numbers[i])
            add_number(&message, i + 1, numbers[i]);
    return message;
}
#define MESSAGE(...) message_of((uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

/* Its index in the table of strings, which may be written in pieces among the other fields. */
static uint64_t string_index(struct stacks_export *self, const char *text)
{
    text = text ? text : "";

    void **slot = map_slot(&self->strings, text, strlen(text) + 1);

    if (!*slot) {
        *slot = arena_alloc(&self->tree.arena, sizeof(uint64_t));
        *(uint64_t *)*slot = self->strings.count - 1;
        add_bytes(&self->plain, PROFILE_STRING, text, strlen(text));
    }
    return *(uint64_t *)*slot;
}

static void add_type(struct stacks_export *self, const char *name, const char *unit)
{
    uint64_t type = string_index(self, name);

    add_message(&self->plain, PROFILE_SAMPLE_TYPE, MESSAGE(type, string_index(self, unit)));
}

/* A place is a location and a function, and a mapping's id is its name's index. */
static void add_places(struct stacks_export *self)
{
    struct map mappings = {0};

    for (size_t i = 0; i < self->tree.place_count; i++) {
        const struct place *place = &self->tree.places[i];
        uint64_t module = string_index(self, place->module);
        uint64_t name = string_index(self, place->function), file = string_index(self, place->file);
        void **mapping = map_slot(&mappings, &module, sizeof module);
        struct buffer location = MESSAGE(i + 1, module);

        /* It says that it has its names, so that pprof looks for no file. Empty ranges of their own
         * keep pprof from joining mappings. */
        if (module && !*mapping)
            add_message(&self->plain, PROFILE_MAPPING,
                        MESSAGE(module, module, module, 0, module, 0, true, true, true, true));
        *mapping = self;
        add_message(&self->plain, PROFILE_FUNCTION, MESSAGE(i + 1, name, 0, file));
        add_message(&location, LOCATION_LINE, MESSAGE(i + 1, (uint64_t)place->line));
        add_message(&self->plain, PROFILE_LOCATION, location);
    }
    map_free(&mappings);
}

static int pprof_open(struct export_job *job, struct error *err)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16
    };

    if (stacks_open(job, PROFILE_BY_LINE, err) < 0)
        return -1;

    struct stacks_export *self = job->state;
    const struct sampled_event *event = self->tally.event;
    struct buckets whole = range_buckets(job->capture, &self->tally.range, 1);

    if (deflateInit2(&self->zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_set(err, ERROR_FAILED, "cannot start compressing");
    string_index(self, "");
    if (!event->is_timeless)
        add_type(self, "hits", "count");
    add_type(self, event->name, text_equal(event->unit, "ns") ? "nanoseconds" : "count");
    add_number(&self->plain, PROFILE_TIME,
               (uint64_t)(capture_unix_ns(&job->capture->info, whole.from_ns + 1) - 1));
    add_number(&self->plain, PROFILE_DURATION, (uint64_t)(whole.to_ns - whole.from_ns));
    add_places(self);
    return 0;
}

static int pprof_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct stacks_export *self = job->state;
    struct buffer sample = {0}, locations = {0}, values = {0};
    uint32_t places[HIT_MAX_DEPTH];
    struct amount amount;
    size_t depth = next_stack(self, places, &amount);

    (void)err;
    if (depth > 0) {
        for (size_t i = 0; i < depth; i++)
            add_varint(&locations, places[i] + 1);
        if (!self->tally.event->is_timeless)
            add_varint(&values, (uint64_t)amount.hits);
        add_varint(&values, (uint64_t)amount.weight);
        add_message(&sample, SAMPLE_LOCATIONS, locations);
        add_message(&sample, SAMPLE_VALUES, values);
        add_message(&self->plain, PROFILE_SAMPLE, sample);
    }
    self->zip.next_in = (const Bytef *)self->plain.data;
    self->zip.avail_in = (uInt)self->plain.length;
    do {
        self->zip.next_out = (Bytef *)buffer_reserve(out, EXPORT_PIECE_SIZE);
        self->zip.avail_out = EXPORT_PIECE_SIZE;
        deflate(&self->zip, depth > 0 ? Z_NO_FLUSH : Z_FINISH);
        buffer_advance(out, EXPORT_PIECE_SIZE - self->zip.avail_out);
    } while (self->zip.avail_out == 0);
    buffer_truncate(&self->plain, 0);
    return depth > 0;
}

const struct export_format export_folded = {.name = "folded",
                                            .content_type = "text/plain; charset=utf-8",
                                            .extension = "folded",
                                            .opens_whole = true,
                                            .selects_hits = true,
                                            .open = folded_open,
                                            .next = folded_next,
                                            .close = stacks_close};

const struct export_format export_pprof = {.name = "pprof",
                                           .content_type = "application/octet-stream",
                                           .extension = "pprof",
                                           .opens_whole = true,
                                           .selects_hits = true,
                                           .open = pprof_open,
                                           .next = pprof_next,
                                           .close = stacks_close};
