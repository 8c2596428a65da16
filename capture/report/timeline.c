/* The answer that describes a timeline. */
#include "capture/report/report.h"
#include "capture/select/select.h"
#include "common/json/json.h"

static json_t *pieces_json(const struct timeline *timeline)
{
    json_t *pieces = json_array();

    for (size_t i = 0; i < timeline->piece_count; i++) {
        const struct timeline_piece *piece = &timeline->pieces[i];

        json_array_append_new(pieces, json_pack("{sI so so so}", "capture",
                                                (json_int_t)timeline->captures[piece->member]->id,
                                                "from", seconds_json(piece->from_ns), "to",
                                                seconds_json(piece->to_ns), "offset",
                                                seconds_json(piece->offset_ns)));
    }
    return pieces;
}

static json_t *timeline_json(const struct timeline *timeline, const struct mark *marks,
                             size_t mark_count)
{
    const struct capture *whole = timeline->whole;
    json_t *captures = json_array(), *mark_list = json_array();

    for (size_t i = 0; i < timeline->count; i++)
        json_array_append_new(captures, capture_json(timeline->captures[i]));
    for (size_t i = 0; i < mark_count; i++)
        json_array_append_new(mark_list, mark_json(&marks[i]));
    return json_pack("{so sb so so so so so}", "name", json_text(whole->info.name), "recording",
                     whole->state == CAPTURE_RECORDING, "from",
                     seconds_json(whole->info.kept_from_ns), "to", seconds_json(whole->duration_ns),
                     "captures", captures, "pieces", pieces_json(timeline), "marks", mark_list);
}

json_t *timeline_answer(struct store *store, const struct params *params, struct error *err)
{
    struct timeline *timeline = timeline_open(store, params_get(params, "name"), err);
    struct mark *marks = NULL;
    size_t count = 0;
    json_t *body = timeline && timeline_read_marks(store, timeline, &marks, &count, err) == 0
                       ? timeline_json(timeline, marks, count)
                       : NULL;

    marks_free(marks, count);
    timeline_free(timeline);
    return body;
}
