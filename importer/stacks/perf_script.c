/*
 * The output of `perf script`. A hit is a heading, `comm [pid/]tid [[cpu]] time: [period] event:`,
 * and then either its one frame, or a line for each of its frames from the leaf.
 */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "importer/stacks/internal.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
#define KERNEL_ADDRESSES UINT64_C(0xff00000000000000)

enum {
    MAX_WORDS = 24 /* before the end of a heading; a comm has at most 15 bytes */
};

struct heading {
    const char *comm, *event; /* event may be NULL */
    int pid, tid, cpu;
    int64_t t_ns, period; /* each -1 if absent */
    char *rest;
};

/* A line's first words. Reading one changes nothing. */
struct words {
    struct word {
        char *text;
        size_t length;
    } items[MAX_WORDS];
    int count;
};

static bool word_number(struct word word, const char *before, const char *after, int64_t *number)
{
    size_t skip = strlen(before),
           digits = strspn(word.text + (skip <= word.length ? skip : 0), DIGITS);

    if (skip + digits + strlen(after) != word.length || digits == 0 || digits > 18 ||
        !text_starts_with(word.text, before) || !text_starts_with(word.text + skip + digits, after))
        return false;
    *number = strtoll(word.text + skip, NULL, 10);
    return true;
}

static bool word_time(struct word word, int64_t *t_ns)
{
    char text[NUMBER_TEXT_MAX] = "";
    size_t whole = strspn(word.text, DIGITS);

    if (whole == 0 || word.length >= sizeof text || word.text[whole] != '.' ||
        whole + strspn(word.text + whole + 1, DIGITS) + 2 != word.length ||
        word.text[word.length - 1] != ':')
        return false;
    memcpy(text, word.text, word.length - 1);
    return seconds_parse(text, t_ns);
}

/* perf writes -1 for a task that it does not know. */
static bool word_id(struct word word, int *id)
{
    int64_t number = -1;

    if (!(word.length == 2 && text_starts_with(word.text, "-1")) &&
        !(word_number(word, "", "", &number) && number <= INT32_MAX))
        return false;
    *id = (int)number;
    return true;
}

static bool word_ids(struct word word, struct heading *heading)
{
    char *slash = memchr(word.text, '/', word.length);
    size_t first = slash ? (size_t)(slash - word.text) : 0;

    if (!slash)
        return word_id(word, &heading->tid);
    return word_id((struct word){word.text, first}, &heading->pid) &&
           word_id((struct word){slash + 1, word.length - first - 1}, &heading->tid);
}

static bool word_is_event(struct word word)
{
    return word.length > 1 && word.text[word.length - 1] == ':';
}

/* Reads backwards from the word before the time. Gives where the comm ends, or NULL. */
static char *read_task(const struct words *words, int at, struct heading *heading)
{
    int64_t cpu;

    if (at > 0 && strspn(words->items[at].text, "KUHGgMESp") == words->items[at].length)
        at--; /* -F +misc */
    if (at >= 0 && word_number(words->items[at], "[", "]", &cpu) && cpu <= SERIES_TABLE_MAX_CPU) {
        heading->cpu = (int)cpu;
        at--;
    }
    if (at < 0 || !word_ids(words->items[at], heading))
        return NULL;
    return at > 0 ? words->items[at - 1].text + words->items[at - 1].length : words->items[0].text;
}

/* The index of the time; or, as after --per-thread there is none, of a period before an event. */
static int find_anchor(const struct words *words, struct heading *heading)
{
    int64_t period;

    for (int at = 1; at < words->count; at++)
        if (word_time(words->items[at], &heading->t_ns))
            return at;
    for (int at = 2; at + 1 < words->count; at++)
        if (word_number(words->items[at], "", "", &period) && word_is_event(words->items[at + 1]))
            return at;
    return -1;
}

/* Changes the line only if it is a heading. */
static bool read_heading(char *line, struct heading *heading)
{
    struct words words = {.count = 0};

    *heading = (struct heading){.pid = -1, .tid = -1, .cpu = -1, .t_ns = -1, .period = -1};
    for (char *at = line; words.count < MAX_WORDS && *(at += strspn(at, BLANKS));
         at += words.items[words.count++].length)
        words.items[words.count] = (struct word){at, strcspn(at, BLANKS)};

    int at = find_anchor(&words, heading);
    char *comm_end = at < 0 ? NULL : read_task(&words, at - 1, heading);

    if (!comm_end)
        return false;
    at += heading->t_ns >= 0;
    /* Without an event after it, a number could be an address. */
    if (at < words.count && (at + 1 == words.count || word_is_event(words.items[at + 1])))
        at += word_number(words.items[at], "", "", &heading->period);
    if (at < words.count && word_is_event(words.items[at])) {
        heading->event = words.items[at].text;
        words.items[at].text[words.items[at].length - 1] = '\0';
        at++;
    }
    heading->rest = words.items[at - 1].text + words.items[at - 1].length;
    heading->comm = words.items[0].text;
    *comm_end = '\0';
    return true;
}

static enum resemblance recognise(const char *line)
{
    char *copy = xstrdup(line);
    struct heading heading;
    bool found = *line != '#' && read_heading(copy, &heading);

    free(copy);
    /* Never surely: perf stat may have run the program that printed it. */
    return !found ? RESEMBLES_NOT : heading.t_ns >= 0 ? RESEMBLES_CLOSELY : RESEMBLES_FAINTLY;
}

/* The hit being read. */
struct script {
    struct hit_import *import;
    struct hit hit;
    int64_t line; /* of its heading; 0 if there is none */
    struct frame frames[HIT_MAX_DEPTH + 1];
    uint64_t addresses[HIT_MAX_DEPTH + 1];
    struct arena arena;
    bool is_own_line; /* its one frame was on its heading's line */
    bool in_record;   /* the last heading was of something else than a hit */
};

/* Cuts off the ` (module)` that ends a frame. A path may have brackets of its own. */
static char *cut_module(char *text)
{
    char *end = text + strlen(text);
    int depth = 0;

    if (end == text || end[-1] != ')')
        return NULL;
    for (char *at = end - 1; at >= text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth > 0)
            continue;
        if (at > text && at[-1] != ' ')
            return NULL;
        *at = end[-1] = '\0';
        return at + 1;
    }
    return NULL;
}

static void cut_suffix(char *text, const char *suffix)
{
    if (text_ends_with(text, suffix))
        text[strlen(text) - strlen(suffix)] = '\0';
}

/* Modules go by their file's name, as in a recording. */
static const char *module_name(char *path)
{
    if (!path || text_equal(path, "[unknown]") || text_equal(path, "unknown"))
        return NULL;
    cut_suffix(path, " (deleted)");
    return text_equal(path, "[kernel.kallsyms]") ? "[kernel]" : path_base(path);
}

/* `address [symbol[+0xoffset]] [(module)]`. False if the text is no frame. */
static bool read_frame(struct script *script, const char *text, bool is_own_line)
{
    size_t digits = strspn(text = text_skip_spaces(text), DIGITS "abcdef");

    if (digits == 0 || digits > 16 || (text[digits] && !isblank((unsigned char)text[digits])))
        return false;
    if (script->is_own_line && !is_own_line)
        script->hit.frame_count = 0;
    script->is_own_line = is_own_line;
    if (script->hit.frame_count == COUNT_OF(script->frames))
        return true;

    uint64_t address = strtoull(text, NULL, 16);
    char *symbol = text_trim(arena_strdup(&script->arena, text + digits));
    char *module = cut_module(symbol), *offset = strrchr(symbol = text_trim(symbol), '+');
    struct frame frame = {.function = symbol,
                          .offset = address,
                          .is_inlined = text_equal(module, "inlined"),
                          .is_kernel = address >= KERNEL_ADDRESSES};

    if (offset && text_starts_with(offset, "+0x"))
        *offset = '\0';
    frame.module = frame.is_inlined ? NULL : module_name(module);
    /* Only in a call chain is an address an offset in its module. */
    if (!*symbol || text_equal(symbol, FRAME_UNKNOWN))
        frame.function = is_own_line || frame.is_kernel ? FRAME_UNKNOWN : NULL;
    /* What was inlined is in the module of the frame that has its address. */
    for (size_t i = script->hit.frame_count;
         i-- > 0 && script->frames[i].is_inlined && script->addresses[i] == address;)
        script->frames[i].module = frame.module;
    script->addresses[script->hit.frame_count] = address;
    script->frames[script->hit.frame_count++] = frame;
    return true;
}

/* -F +srcline follows a frame with `file:line`, or with `module[address]` if it has none. */
static bool read_source(struct script *script, char *text)
{
    if (script->hit.frame_count == 0)
        return false;

    struct frame *frame = &script->frames[script->hit.frame_count - 1];
    bool is_inlined = text_ends_with(text, " (inlined)");
    int64_t line;

    cut_suffix(text, " (inlined)");

    char *colon = strrchr(text, ':');

    frame->is_inlined |= is_inlined;
    if (!colon || !number_parse_int(colon + 1, &line))
        return text_ends_with(text, "]");
    *colon = '\0';
    if (*text && !text_equal(text, "??")) {
        frame->file = arena_strdup(&script->arena, text);
        frame->line = line;
    }
    return true;
}

static int end_hit(struct script *script, struct error *err)
{
    int rc = script->line ? hit_import_add(script->import, script->hit, script->line, err) : 0;

    script->line = 0;
    script->hit.frame_count = 0;
    script->is_own_line = false;
    arena_free(&script->arena);
    return rc;
}

/* perf does not say which event lost them, so they go to the one before. */
static int read_record(struct script *script, const struct heading *heading, const char *record,
                       struct error *err)
{
    static const char lost[] = "PERF_RECORD_LOST lost ";
    struct hit_loss loss = {.event = script->hit.event, .t_ns = heading->t_ns};

    script->in_record = true;
    if (!text_starts_with(record, lost) || !number_parse_int(record + strlen(lost), &loss.lost) ||
        loss.lost <= 0 || loss.lost > INT32_MAX)
        return 0;
    return hit_import_add_loss(script->import, loss, err);
}

static int begin_hit(struct script *script, const struct heading *heading, struct error *err)
{
    struct hit_import *import = script->import;
    struct sampled_event event = {.name = heading->event ? heading->event : "samples",
                                  .is_timeless = heading->t_ns < 0};
    char *canonical = perf_spelling_event(event.name, &event.user_only);

    if (heading->period < 0)
        event.unit = "hits";
    else if (text_equal(canonical, "cpu-clock") || text_equal(canonical, "task-clock"))
        event.unit = "ns";
    free(canonical);

    int slot = hit_import_event(import, &event, import->input->number, err);

    if (slot < 0)
        return -1;
    script->line = import->input->number;
    script->in_record = false;
    script->hit =
        (struct hit){.event = (size_t)slot,
                     .t_ns = event.is_timeless ? 0 : heading->t_ns,
                     .cpu = heading->cpu,
                     .task = hit_import_task(import, heading->pid, heading->tid, heading->comm),
                     .weight = heading->period < 0 ? 1 : heading->period,
                     .frames = script->frames};
    /* A tracepoint's fields come here too, and may begin with a number; a frame names a module. */
    if (strstr(heading->rest, " (/") || strstr(heading->rest, " ([") || !heading->event ||
        heading->period >= 0)
        read_frame(script, heading->rest, true);
    return 0;
}

static void read_comment(struct hit_import *import, const char *line)
{
    if (text_starts_with(line, "# hostname : "))
        import->info.host = arena_strdup(&import->arena, strchr(line, ':') + 2);
    else if (text_starts_with(line, "# cmdline : "))
        import->info.command = arena_strdup(&import->arena, strchr(line, ':') + 2);
}

static int read_line(struct script *script, struct error *err)
{
    struct text_input *input = script->import->input;
    bool is_indented = isblank((unsigned char)*input->line);
    char *line = text_trim(input->line);
    struct heading heading;

    if (!*line || (*line == '#' && !is_indented)) {
        read_comment(script->import, line);
        return 0;
    }
    if (*input->line != '\t' && read_heading(line, &heading)) {
        const char *record = heading.event ? heading.event : text_skip_spaces(heading.rest);

        if (end_hit(script, err) < 0)
            return -1;
        return text_starts_with(record, "PERF_RECORD_") ? read_record(script, &heading, record, err)
                                                        : begin_hit(script, &heading, err);
    }
    if (text_starts_with(line, "PERF_RECORD_") || (script->in_record && is_indented) ||
        (script->line && (read_frame(script, line, false) || read_source(script, line))) ||
        script->import->writer)
        return 0;
    return job_warn(script->import->job, input->number, err,
                    "passed over a line that is no hit or frame of `perf script`: %.60s", line);
}

static int read_lines(struct hit_import *import, struct error *err)
{
    struct script *script = xcalloc(1, sizeof *script);
    int rc;

    script->import = import;
    while ((rc = text_input_next(import->input, err)) > 0 && (rc = read_line(script, err)) == 0)
        continue;
    if (rc == 0)
        rc = end_hit(script, err);
    arena_free(&script->arena);
    free(script);
    return rc;
}

static int read_script(struct import_job *job, struct text_input *input, struct error *err)
{
    return hit_import_run(job, input, perf_script_format.name, read_lines, err);
}

const struct capture_format perf_script_format = {
    .name = "perf-script", .recognise = recognise, .read = read_script};
