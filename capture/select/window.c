/* The part of a capture that a report covers. */
#include "capture/report/report.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/text/text.h"

struct window {
    const struct capture *capture;
    struct mark *marks;
    size_t mark_count;
};

/* Of several marks with one text, the first after `after_ns` is taken, so that one text can both
 * open and close a range. */
static int read_bound(const struct window *window, const char *name, const char *text,
                      int64_t after_ns, int64_t *t_ns, struct error *err)
{
    bool found = false;

    if (range_parse_time(window->capture, name, text, t_ns, err) == 0)
        return 0;
    for (size_t i = 0; i < window->mark_count && !(found && *t_ns > after_ns); i++) {
        if (text_equal(window->marks[i].text, text)) {
            *t_ns = window->marks[i].t_ns;
            found = true;
        }
    }
    if (found)
        return 0;
    error_set(err, ERROR_USAGE,
              "%s: '%.100s' is no mark of capture %lld, and no time such as 90, 1.5m or -30s", name,
              text, (long long)window->capture->id);
    for (size_t i = 0; i < window->mark_count; i++)
        error_add_near(err, "%s", window->marks[i].text);
    return -1;
}

static int read_buckets(const struct window *window, const struct params *params, size_t points,
                        struct buckets *buckets, struct error *err)
{
    const char *from = params_get(params, "from"), *to = params_get(params, "to");
    int64_t first_ns = window->capture->info.kept_from_ns, last_ns = window->capture->duration_ns;
    int64_t from_ns = first_ns, to_ns = last_ns;

    if ((from && read_bound(window, "from", from, -1, &from_ns, err) < 0) ||
        (to && read_bound(window, "to", to, from ? from_ns : -1, &to_ns, err) < 0))
        return -1;
    if (from && to && from_ns >= to_ns)
        return error_set(err, ERROR_USAGE, "from (%.100s) must be before to (%.100s)", from, to);

    bool closed = !from || from_ns < first_ns;
    from_ns = from_ns < first_ns ? first_ns : from_ns;
    to_ns = to_ns > last_ns ? last_ns : to_ns;
    *buckets = buckets_over(from_ns, to_ns < from_ns ? from_ns : to_ns, points);
    buckets->closed = closed && to_ns >= from_ns;
    return 0;
}

json_t *window_read(struct store *store, const struct capture *capture, const struct params *params,
                    size_t points, struct buckets *buckets, struct error *err)
{
    struct window window = {.capture = capture};

    if (capture_read_marks(store, capture->id, &window.marks, &window.mark_count, err) < 0)
        return NULL;

    json_t *marks = read_buckets(&window, params, points, buckets, err) == 0 ? json_array() : NULL;
    for (size_t i = 0; marks && i < window.mark_count; i++) {
        const struct mark *mark = &window.marks[i];

        if (mark->t_ns >= buckets->from_ns &&
            (mark->t_ns <= buckets->to_ns || buckets->to_ns == capture->duration_ns))
            json_array_append_new(marks, json_pack("{so so}", "t", seconds_json(mark->t_ns), "text",
                                                   json_text(mark->text)));
    }
    marks_free(window.marks, window.mark_count);
    return marks;
}
