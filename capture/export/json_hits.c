/* A capture's hits and their stacks as JSON, with the ids that the views give. */
#include "capture/export/internal.h"
#include "capture/profile/profile.h"
#include "common/json/json.h"

struct hit_text {
    const struct export_job *job;
    struct json_lists *lists;
    struct sampled_events events;
    struct stack_set set;
};

static json_t *known_json(int64_t number)
{
    return number < 0 ? json_null() : json_integer(number);
}

/* Gives 1 for the first run of a set, which it reads; else 0 or -1. */
static int enter_set(struct hit_text *out, const struct hit_run *run, struct error *err)
{
    if (out->set.id == run->set)
        return 0;
    return stack_set_cover(out->job->store, &out->set, run, err) < 0 ? -1 : 1;
}

static int add_frames(void *context, const struct hit_run *run, struct error *err)
{
    struct hit_text *out = context;
    int rc = enter_set(out, run, err);

    for (size_t i = 0, count = rc > 0 ? out->set.frame_count : 0; rc >= 0 && i < count; i++) {
        const struct frame *frame = &out->set.frames[i];

        rc = json_list_add(out->lists,
                           json_pack("{sI so so so so sb sb}", "id",
                                     (json_int_t)set_item_id(run->set, i + 1), "function",
                                     json_text(frame->function), "module", json_text(frame->module),
                                     "file", json_text(frame->file), "line",
                                     known_json(frame->line ? frame->line : -1), "inlined",
                                     frame->is_inlined, "kernel", frame->is_kernel),
                           err);
    }
    return rc;
}

static int add_stacks(void *context, const struct hit_run *run, struct error *err)
{
    struct hit_text *out = context;
    const struct stack_set *set = &out->set;
    int rc = enter_set(out, run, err);

    for (size_t i = 0, count = rc > 0 ? set->stack_count : 0; rc >= 0 && i < count; i++) {
        json_t *frames = json_array();

        for (uint32_t node = set->stacks[i].leaf; node != NO_NODE; node = set->nodes[node].caller)
            json_array_append_new(frames,
                                  json_integer(set_item_id(set->id, set->nodes[node].frame + 1)));
        rc = json_list_add(out->lists,
                           json_pack("{sI so so}", "id", (json_int_t)set_item_id(set->id, i + 1),
                                     "frames", frames, "cut",
                                     out->events.items->is_imported
                                         ? json_null()
                                         : json_boolean(set->stacks[i].is_cut)),
                           err);
    }
    return rc;
}

static int add_hits(void *context, const struct hit_run *run, struct error *err)
{
    struct hit_text *out = context;
    int rc = 0;

    for (const struct stored_hit *hit = run->hits; rc == 0 && hit < run->hits + run->count; hit++) {
        const struct sampled_event *event = &out->events.items[hit->event];

        rc = json_list_add(
            out->lists,
            json_pack("{so so so so sI sI}", "event", json_text(event->name), "t_ns",
                      known_json(event->is_timeless ? -1 : hit->t_ns), "cpu", known_json(hit->cpu),
                      "task",
                      known_json(hit->task < 0 ? -1 : task_id(out->job->capture->id, hit->task)),
                      "weight", (json_int_t)hit->weight, "stack",
                      (json_int_t)set_item_id(run->set, hit->stack)),
            err);
    }
    return rc;
}

static int add_losses(struct hit_text *out, struct error *err)
{
    struct hit_loss *losses = NULL;
    size_t count = 0;
    int rc = capture_read_losses(out->job->store, out->job->capture->id, -1, INT64_MAX, &losses,
                                 &count, err);

    json_list_begin(out->lists, "lost_hits");
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (losses[i].event < out->events.count)
            rc = json_list_add(out->lists,
                               json_pack("{so sI sI sI}", "event",
                                         json_text(out->events.items[losses[i].event].name), "t_ns",
                                         (json_int_t)losses[i].t_ns, "lost",
                                         (json_int_t)losses[i].lost, "throttled",
                                         (json_int_t)losses[i].throttled),
                               err);
    free(losses);
    return rc;
}

static int write_members(struct hit_text *out, struct error *err)
{
    static const struct {
        const char *key;
        hit_run_fn *add;
    } lists[] = {{"frames", add_frames}, {"stacks", add_stacks}, {"hits", add_hits}};
    struct hit_range all = {-1, INT64_MAX, UINT64_MAX >> (CAPTURE_MAX_SAMPLED - out->events.count)};
    int rc = 0;

    json_list_begin(out->lists, "sampled_events");
    for (size_t i = 0; rc == 0 && i < out->events.count; i++)
        rc = json_list_add(out->lists, sampled_event_json(&out->events.items[i]), err);
    for (size_t i = 0; rc == 0 && i < COUNT_OF(lists); i++) {
        json_list_begin(out->lists, lists[i].key);
        rc = capture_walk_hits(out->job->store, out->job->capture, all, lists[i].add, out, err);
        stack_set_free(&out->set);
    }
    return rc < 0 ? -1 : add_losses(out, err);
}

int json_add_hits(const struct export_job *job, struct json_lists *lists, struct error *err)
{
    struct hit_text out = {.job = job, .lists = lists};
    struct arena arena = {0};
    int rc = capture_read_sampled_events(job->store, job->capture->id, &arena, &out.events, err);

    if (rc == 0 && out.events.count)
        rc = write_members(&out, err);
    arena_free(&arena);
    return rc;
}
