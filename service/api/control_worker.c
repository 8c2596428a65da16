/*
 * The process that does one job of control. The job is JSON on stdin, so no text of a request is
 * ever an argument. The answer is a line of JSON on stdout; a recorder goes on after giving it.
 */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/report/report.h"
#include "capture/select/select.h"
#include "sampler/record/record.h"
#include "service/api/internal.h"

json_t *control_job_json(enum control_action action, const struct params *params)
{
    json_t *pairs = json_array();

    for (size_t i = 0; i < params->count; i++)
        json_array_append_new(
            pairs, json_pack("[so]", params->items[i].name, json_text(params->items[i].value)));
    return json_pack("{si si so}", "action", (int)action, "service", (int)getpid(), "params",
                     pairs);
}

json_t *control_answer_parse(const char *line, struct error *err)
{
    json_t *answer = json_loads(line, 0, NULL), *body = json_object_get(answer, "body"), *near;
    const char *message = json_get_text(answer, "message");
    size_t i;

    error_set(err, (enum error_kind)json_get_integer(answer, "kind"), "%s",
              message ? message : "the process for this request gave no answer");
    json_array_foreach(json_object_get(answer, "near"), i, near)
        error_add_near(err, "%s", json_string_value(near));
    json_incref(body);
    json_decref(answer);
    return body;
}

struct control_job {
    const struct control_setting *setting;
    struct params params;
    struct store *store;
    json_t *notes; /* the warnings so far; NULL once it has answered */
    struct reporter reporter;
    const struct recording *recording;
};

static void note_warning(void *context, const char *message)
{
    struct control_job *job = context;

    if (job->notes)
        notes_add(job->notes, "%s", message);
    else
        reporter_warn(job->setting->reporter, "%s", message);
}

/* Takes over the body, which is NULL for a failure. */
static void send_answer(struct control_job *job, json_t *body, const struct error *err)
{
    struct buffer line = {0};
    json_t *near = json_array();

    for (int i = 0; !body && i < err->n_near; i++)
        json_array_append_new(near, json_text(err->near[i]));
    if (body)
        json_object_set(body, "notes", job->notes);
    reply_write_json(&line, body ? json_pack("{so}", "body", body)
                                 : json_pack("{si so sO}", "kind", (int)err->kind, "message",
                                             json_text(err->message), "near", near));
    /* If nobody listens any more, a signal to stop is on its way. */
    file_write_all(STDOUT_FILENO, line.data, line.length);
    buffer_free(&line);
    json_decref(near);
    json_decref(job->notes);
    job->notes = NULL;
}

/* The store is the recorder's by now, so the service reads the capture itself. */
static void answer_begun(void *context, int64_t capture)
{
    struct control_job *job = context;
    const struct plan *plan = recording_plan(job->recording);

    for (size_t i = 0; i < plan->omission_count; i++)
        if (plan->omissions[i].reason)
            notes_add(job->notes, "left out %s (%s)", plan->omissions[i].counter,
                      plan->omissions[i].reason);
    send_answer(job, json_pack("{sI}", "id", (json_int_t)capture), NULL);
}

static int record(struct control_job *job, struct error *err)
{
    const struct recording_control control = {
        .stop_fd = job->setting->stop_fd, .begun = answer_begun, .context = job};
    struct recording_outcome outcome;

    params_set(&job->params, RECORDING_CONFINED, "true");

    struct recording *recording = recording_new(&job->params, NULL, &job->reporter, err);
    int rc = recording ? recording_prepare(recording, job->store, NULL, err) : -1;

    job->recording = recording;
    if (rc == 0)
        rc = recording_run(recording, &control, &outcome, err);
    recording_free(recording);
    return rc;
}

static json_t *mark(struct control_job *job, const struct capture *capture, struct error *err)
{
    struct mark added = {.text = (char *)params_get(&job->params, "text")};

    if (capture_check_mark(0, added.text, err) < 0 ||
        recording_time_mark(job->store, capture, params_get(&job->params, "at"), &job->reporter,
                            &added.t_ns, err) < 0 ||
        capture_add_mark(job->store, capture->id, added.t_ns, added.text, err) < 0)
        return NULL;
    return added_mark_json(capture->id, &added);
}

static int change(struct control_job *job, enum control_action action, struct error *err)
{
    int64_t id = capture_resolve(job->store, params_get(&job->params, "capture"), err);
    struct capture *capture = id < 0 ? NULL : capture_load_header(job->store, id, err);
    json_t *body = NULL;

    if (capture && action == CONTROL_MARK)
        body = mark(job, capture, err);
    else if (capture && capture_remove(job->store, id, err) == 0)
        body = capture_json(capture);
    capture_free(capture);
    if (!body)
        return -1;
    send_answer(job, body, NULL);
    return 0;
}

/* Gives the action, or -1. From here on, the service's death is a signal to stop. */
static int take_job(struct params *params, struct error *err)
{
    json_t *job = json_loadfd(STDIN_FILENO, 0, NULL), *pair;
    int action = (int)json_get_integer(job, "action");
    const char *name, *value;
    size_t i;

    json_array_foreach(json_object_get(job, "params"), i, pair)
        if (json_unpack(pair, "[ss]", &name, &value) == 0)
            params_add(params, name, value);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != json_get_integer(job, "service") ||
        action < CONTROL_RECORD || action > CONTROL_REMOVE)
        action = error_set(err, ERROR_USAGE, "this command is only for a running service");
    json_decref(job);
    return action;
}

int control_worker_run(const struct control_setting *setting, struct error *err)
{
    struct control_job job = {.setting = setting,
                              .notes = json_array(),
                              .reporter = {.warn = note_warning, .context = &job}};
    int action = take_job(&job.params, err), rc = -1;

    if (action >= 0 && (job.store = setting->open(setting->context, err)))
        rc = action == CONTROL_RECORD ? record(&job, err)
                                      : change(&job, (enum control_action)action, err);
    /* A refusal is the client's to hear. A later failure has only the service's log. */
    if (action >= 0 && job.notes) {
        send_answer(&job, NULL, err);
        rc = 0;
    }
    store_close(job.store);
    params_free(&job.params);
    json_decref(job.notes);
    return rc;
}
