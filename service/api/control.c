/* The routes of `serve --control`. Whatever writes is done by a child, never by the service. */
#include <inttypes.h>
#include <string.h>

#include "capture/report/report.h"
#include "common/text/text.h"
#include "service/api/internal.h"

static json_t *read_capture(struct service *service, struct request *request, struct error *err)
{
    struct turn turn;

    if (turn_begin(&turn, service->pool, request, service->config->query_timeout_ns, err) < 0)
        return NULL;

    json_t *capture = answer_run(capture_answer_one, turn.loan.store, &request->params, err);

    turn_end(&turn, NULL);
    return capture;
}

/* A name or `latest` may come to mean another capture while the request is under way. */
static int64_t pin_capture(struct request *request, const json_t *capture)
{
    int64_t id = json_get_integer(capture, "id");
    char text[NUMBER_TEXT_MAX];

    number_format_int(text, id);
    params_set(&request->params, "capture", text);
    return id;
}

/* Gives the id of the request's capture, or -1. */
static int64_t find_capture(struct service *service, struct request *request, bool *is_recording,
                            struct error *err)
{
    json_t *capture = read_capture(service, request, err);
    int64_t id = capture ? pin_capture(request, capture) : -1;

    *is_recording =
        text_equal(json_get_text(capture, "state"), capture_state_name(CAPTURE_RECORDING));
    json_decref(capture);
    return id;
}

static int start_reply(struct service *service, struct request *request, struct error *err)
{
    const char *name = params_get(&request->params, "name");

    if (name && name[0] == '-')
        return error_set(err, ERROR_USAGE,
                         "a name cannot start with -, which a command would take for an option");

    json_t *begun = children_run(service->children, request, CONTROL_RECORD, err);

    if (!begun)
        return -1;
    pin_capture(request, begun);

    /* It is recording, whether or not it can be described, and an error would deny that. */
    json_t *capture = read_capture(service, request, err);

    if (!capture)
        return reply_json(request, MHD_HTTP_CREATED, begun);
    json_object_update_new(capture, begun);
    return reply_json(request, MHD_HTTP_CREATED, capture);
}

static int stop_reply(struct service *service, struct request *request, struct error *err)
{
    bool is_recording;
    int64_t id = find_capture(service, request, &is_recording, err);
    int stopped = id < 0 ? -1 : children_stop(service->children, request, id, err);

    if (stopped == 0) {
        error_set(err, ERROR_USAGE, "capture %" PRId64 " %s", id,
                  is_recording ? "was not started by this service; stop its own recorder"
                               : "has already ended");
        return reply_error(request, MHD_HTTP_CONFLICT, err);
    }

    json_t *capture = stopped < 0 ? NULL : read_capture(service, request, err);

    return capture ? reply_json(request, MHD_HTTP_OK, capture) : -1;
}

static int mark_reply(struct service *service, struct request *request, struct error *err)
{
    json_t *mark = children_run(service->children, request, CONTROL_MARK, err);

    return mark ? reply_json(request, MHD_HTTP_CREATED, mark) : -1;
}

static int remove_reply(struct service *service, struct request *request, struct error *err)
{
    bool is_recording;
    int64_t id = find_capture(service, request, &is_recording, err);

    if (is_recording) {
        error_set(err, ERROR_USAGE, "capture %" PRId64 " is still being recorded; stop it first",
                  id);
        return reply_error(request, MHD_HTTP_CONFLICT, err);
    }

    json_t *removed = id < 0 ? NULL : children_run(service->children, request, CONTROL_REMOVE, err);

    return removed ? reply_json(request, MHD_HTTP_OK, removed) : -1;
}

int control_state_reply(struct service *service, struct request *request, struct error *err)
{
    bool is_on = service->children != NULL;

    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{sb sb so si}", "enabled", is_on, "authorized",
                                is_on && guard_control_token(request, err) == 0, "recordings",
                                is_on ? children_list(service->children) : json_array(),
                                "most_recordings", LIMIT_RECORDINGS));
}

/* All that a request can tell the recorder: nothing here is a program or a file. */
static const struct field start_fields[] = {
    {"name", "name", FIELD_TEXT, "By default the scope's, such as `machine`"},
    {"events", "event", FIELD_TEXTS, "As `pmudb record -e` takes them; by default its default set"},
    {"metrics", "metric", FIELD_TEXTS, "Metrics or groups of them, as `-M` takes them"},
    {"interval", "interval", FIELD_TIME, "Such as 10ms. A bare number is in milliseconds"},
    {"duration", "duration", FIELD_TIME, "Such as 5m. A bare number is in seconds"},
    {"keep", "keep", FIELD_TIME, "Drop samples older than this"},
    {"cpus", "cpu", FIELD_NUMBERS, "Only these CPUs, such as \"0-3,8\""},
    {"pid", "pid", FIELD_NUMBERS, "Only these running processes"},
    {"cgroup", "cgroup", FIELD_TEXT, "Only the tasks of this cgroup"},
    {"tasks", "tasks", FIELD_FLAG, "Also record what each process and thread did"},
    {"profile", "profile", FIELD_FLAG, "Also sample stacks"},
    {"labels", "label", FIELD_PAIRS, "The capture's labels"},
    {0},
};

static const struct field mark_fields[] = {
    {"text", "text", FIELD_TEXT, "The mark's text, which must be given"},
    {"at", "at", FIELD_TIME, "A time as `from` takes it; by default now, or the capture's end"},
    {0},
};

const struct control_route control_routes[] = {
    {"POST", API "/captures", "startRecording",
     "Start a recording. It answers once that is counting, or else with the recorder's refusal",
     start_fields, MHD_HTTP_CREATED, "StartedCapture", start_reply},
    {"POST", API "/captures/{capture}/stop", "stopRecording",
     "End a recording that this service started; 409 for any other capture", NULL, MHD_HTTP_OK,
     "CaptureDetail", stop_reply},
    {"POST", API "/captures/{capture}/marks", "addMark", "Mark a moment of a capture", mark_fields,
     MHD_HTTP_CREATED, "AddedMark", mark_reply},
    {"DELETE", API "/captures/{capture}", "removeCapture",
     "Remove a capture, and give what it was; 409 while it is being recorded", NULL, MHD_HTTP_OK,
     "Capture", remove_reply},
    {0},
};

int control_reply(struct service *service, const struct control_route *route,
                  struct request *request, struct error *err)
{
    if (guard_origin(request, err) < 0)
        return reply_error(request, MHD_HTTP_FORBIDDEN, err);
    if (guard_control_token(request, err) < 0)
        return reply_error(request, MHD_HTTP_UNAUTHORIZED, err);
    if (guard_json_body(request, err) < 0)
        return reply_error(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err);
    if (strchr(request->target, '?'))
        return error_set(err, ERROR_USAGE, "%s %s takes no parameters in its URL", route->method,
                         route->path);
    if (control_body_parse(route->fields, &request->content, &request->params, err) < 0)
        return -1;
    return route->handle(service, request, err);
}
