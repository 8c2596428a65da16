/* Folded stacks: a line such as `main;parse;leaf 42` for each. */
#include <string.h>

#include "common/text/text.h"
#include "importer/stacks/internal.h"

/* Where the digits that end a line begin, if a space is before them; else NULL. */
static const char *find_count(const char *line)
{
    const char *end = line + strlen(line), *at;

    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    for (at = end; at > line && text_is_digit(at[-1]);)
        at--;
    return at < end && at > line && isblank((unsigned char)at[-1]) ? at : NULL;
}

/* A table with semicolons starts its rows with a number, and JSON with a quote or a brace. */
static enum resemblance recognise(const char *line)
{
    const char *count = find_count(line), *last = strrchr(line, ';');

    line = text_skip_spaces(line);
    return count && last && !strchr("\"{#;0123456789", *line) && text_skip_spaces(last + 1) < count
               ? RESEMBLES_CLOSELY
               : RESEMBLES_NOT;
}

/* FlameGraph's scripts end a name with _[k] for the kernel, and _[i] if it is inlined. */
static struct frame read_frame(char *text)
{
    char *name = text_trim(text);
    struct frame frame = {.function = name,
                          .is_kernel = text_ends_with(name, "_[k]"),
                          .is_inlined = text_ends_with(name, "_[i]")};

    if (frame.is_kernel || frame.is_inlined)
        name[strlen(name) - strlen("_[k]")] = '\0';
    return frame;
}

static int read_line(struct hit_import *import, char *line, bool *has_two, struct error *err)
{
    static const struct sampled_event event = {.name = "samples", .is_timeless = true};
    int64_t number = import->input->number;
    struct frame frames[HIT_MAX_DEPTH + 1];
    struct hit hit = {.cpu = -1, .task = -1, .frames = frames};
    const char *count = find_count(line);

    if (!count || !number_parse_int(count, &hit.weight))
        return job_error(import->job, number, err,
                         "a folded stack ends with a space and a whole number, as in "
                         "`main;parse 42`");
    line[count - line - 1] = '\0';
    *has_two = *has_two && find_count(line);
    for (char *start = NULL; start != line && hit.frame_count < COUNT_OF(frames);) {
        char *mark = strrchr(line, ';');

        if (mark)
            *mark = '\0';
        start = mark ? mark + 1 : line;
        frames[hit.frame_count++] = read_frame(start);
    }
    if (hit.weight == 0)
        return 0;
    if (hit_import_event(import, &event, number, err) < 0)
        return -1;
    return hit_import_add(import, hit, number, err);
}

static int read_lines(struct hit_import *import, struct error *err)
{
    bool has_two = true;
    int rc;

    while ((rc = text_input_next(import->input, err)) > 0) {
        char *line = text_trim(import->input->line);

        if (*line && *line != '#' && read_line(import, line, &has_two, err) < 0)
            return -1;
    }
    if (rc == 0 && has_two && import->event_count)
        return job_error(import->job, 0, err,
                         "every line ends with two numbers, as in a difference of two profiles; "
                         "import each, and compare them with `pmudb profile --base`");
    return rc;
}

static int read_folded(struct import_job *job, struct text_input *input, struct error *err)
{
    return hit_import_run(job, input, folded_format.name, read_lines, err);
}

const struct capture_format folded_format = {
    .name = "folded", .recognise = recognise, .read = read_folded};
