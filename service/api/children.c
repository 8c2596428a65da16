/*
 * The processes that write for the service. Each has a thread that starts it and waits for it: so
 * none stays a zombie, and its parent-death signal, which follows a thread, comes only if the
 * service dies.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "service/api/internal.h"

enum {
    POLL_MS = 10,
    READ_BYTES = 4096,
};

struct child {
    struct children *children;
    uint64_t serial;   /* 0 in a free place */
    struct gate *gate; /* left when it ends */
    int input, output; /* its thread closes them */
    pid_t pid;         /* 0 until it has started */
    bool is_unwanted;
    int64_t capture; /* that it is recording, or 0 */
};

struct children {
    const struct service_config *config;
    pthread_mutex_t mutex;
    struct gate recordings, changes;
    struct child places[LIMIT_RECORDINGS + LIMIT_CHANGES];
    uint64_t last_serial;
    int64_t own_capture; /* of `serve --record`, or 0 */
    int own_stop_fd;
};

struct children *children_new(const struct service_config *config)
{
    struct children *children = xcalloc(1, sizeof *children);

    children->config = config;
    pthread_mutex_init(&children->mutex, NULL);
    gate_init(&children->recordings, LIMIT_RECORDINGS, "recordings");
    gate_init(&children->changes, LIMIT_CHANGES, "marks and removals");
    return children;
}

/* With the mutex held, so that the pid is not yet another process's. */
static void dismiss(struct child *child, int signal_number)
{
    child->is_unwanted = true;
    if (child->pid > 0) {
        kill(child->pid, signal_number);
        kill(child->pid, SIGCONT);
    }
}

static void vacate(struct child *child)
{
    gate_leave(child->gate);
    *child = (struct child){0};
}

static void *mind_child(void *argument)
{
    struct child *child = argument;
    struct children *children = child->children;
    const struct service_config *config = children->config;
    siginfo_t end = {0};
    pid_t pid = worker_spawn(CONTROL_WORKER_COMMAND, config->database, child->input, child->output);

    if (pid < 0)
        reporter_warn(config->http.reporter, "cannot start a process: %s", strerror(errno));
    close(child->input);
    close(child->output);
    pthread_mutex_lock(&children->mutex);
    child->pid = pid;
    if (child->is_unwanted)
        dismiss(child, SIGTERM);
    pthread_mutex_unlock(&children->mutex);

    if (pid > 0)
        waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT);
    pthread_mutex_lock(&children->mutex);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    if (child->capture && end.si_code != CLD_EXITED)
        reporter_warn(config->http.reporter,
                      "the recorder of capture %" PRId64 " was ended by signal %d", child->capture,
                      end.si_status);
    vacate(child);
    pthread_mutex_unlock(&children->mutex);
    return NULL;
}

static struct child *find_serial(struct children *children, uint64_t serial)
{
    for (size_t i = 0; i < COUNT_OF(children->places); i++)
        if (children->places[i].serial == serial)
            return &children->places[i];
    return NULL;
}

/* Takes over the descriptors and the place at the gate. Gives its serial, or 0 with errno set. */
static uint64_t launch(struct children *children, struct gate *gate, int input, int output)
{
    pthread_t thread;

    pthread_mutex_lock(&children->mutex);
    struct child *child = find_serial(children, 0);
    uint64_t serial = ++children->last_serial;

    *child = (struct child){
        .children = children, .serial = serial, .gate = gate, .input = input, .output = output};
    int failure = pthread_create(&thread, NULL, mind_child, child);
    if (failure) {
        close(input);
        close(output);
        vacate(child);
    } else {
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&children->mutex);
    errno = failure;
    return failure ? 0 : serial;
}

/* Gives the descriptor on which the child answers, or -1. */
static int start_job(struct children *children, struct gate *gate, const json_t *job,
                     uint64_t *serial, struct error *err)
{
    int input = memfd_create("control-job", MFD_CLOEXEC), ends[2];

    if (input < 0 || json_dumpfd(job, input, JSON_COMPACT) < 0 || lseek(input, 0, SEEK_SET) < 0 ||
        pipe2(ends, O_CLOEXEC) < 0) {
        error_errno(err, "cannot start a process");
        descriptor_close(&input);
        gate_leave(gate);
        return -1;
    }
    if ((*serial = launch(children, gate, input, ends[1])) == 0) {
        error_errno(err, "cannot start a process");
        descriptor_close(&ends[0]);
    }
    return ends[0];
}

static json_t *read_answer(struct request *request, int fd, struct error *err)
{
    struct pollfd wait = {.fd = fd, .events = POLLIN};
    struct buffer line = {0};
    json_t *answer = NULL;

    while (request_check_wanted(request, err) == 0) {
        if (poll(&wait, 1, POLL_MS) <= 0)
            continue;
        ssize_t got = read(fd, buffer_reserve(&line, READ_BYTES), READ_BYTES);
        if (got <= 0) {
            error_set(err, ERROR_FAILED, "the process for this request ended without an answer");
            break;
        }
        buffer_advance(&line, (size_t)got);
        if (line.data[line.length - 1] == '\n') {
            answer = control_answer_parse(line.data, err);
            break;
        }
    }
    buffer_free(&line);
    return answer;
}

json_t *children_run(struct children *children, struct request *request, enum control_action action,
                     struct error *err)
{
    bool records = action == CONTROL_RECORD;
    struct gate *gate = records ? &children->recordings : &children->changes;
    uint64_t serial = 0;

    /* A second is for a recorder that is about to end. */
    if (gate_enter(gate, request, records ? 1 : LIMIT_WAIT_SECONDS, err) < 0)
        return NULL;

    json_t *job = control_job_json(action, &request->params);
    int fd = start_job(children, gate, job, &serial, err);

    json_decref(job);
    if (fd < 0)
        return NULL;

    json_t *answer = read_answer(request, fd, err);

    close(fd);
    pthread_mutex_lock(&children->mutex);
    struct child *child = find_serial(children, serial);
    if (child && !answer)
        dismiss(child, SIGTERM);
    else if (child && records)
        child->capture = json_get_integer(answer, "id");
    pthread_mutex_unlock(&children->mutex);
    return answer;
}

void children_adopt(struct children *children, int64_t capture, int stop_fd)
{
    pthread_mutex_lock(&children->mutex);
    children->own_capture = capture;
    children->own_stop_fd = stop_fd;
    pthread_mutex_unlock(&children->mutex);
}

json_t *children_list(struct children *children)
{
    json_t *ids = json_array();

    pthread_mutex_lock(&children->mutex);
    if (children->own_capture)
        json_array_append_new(ids, json_integer(children->own_capture));
    for (size_t i = 0; i < COUNT_OF(children->places); i++)
        if (children->places[i].capture)
            json_array_append_new(ids, json_integer(children->places[i].capture));
    pthread_mutex_unlock(&children->mutex);
    return ids;
}

static bool find_recorder(struct children *children, int64_t capture, bool stops)
{
    pthread_mutex_lock(&children->mutex);
    bool found = capture == children->own_capture;

    if (found && stops)
        eventfd_write(children->own_stop_fd, 1);
    for (size_t i = 0; !found && i < COUNT_OF(children->places); i++)
        if ((found = children->places[i].capture == capture) && stops)
            dismiss(&children->places[i], SIGTERM);
    pthread_mutex_unlock(&children->mutex);
    return found;
}

int children_stop(struct children *children, struct request *request, int64_t capture,
                  struct error *err)
{
    if (!find_recorder(children, capture, true))
        return 0;
    for (int waited_ms = 0; find_recorder(children, capture, false); waited_ms += POLL_MS) {
        if (request_check_wanted(request, err) < 0)
            return -1;
        if (waited_ms > LIMIT_STOP_SECONDS * 1000)
            return error_set(err, ERROR_BUSY,
                             "the recorder of capture %" PRId64
                             " was told to stop, and has not ended yet",
                             capture);
        clock_sleep_ns(POLL_MS * NS_PER_MS);
    }
    return 1;
}

/* Gives whether there are any. A signal of 0 only looks. */
static bool signal_all(struct children *children, int signal_number)
{
    bool any = false;

    pthread_mutex_lock(&children->mutex);
    for (size_t i = 0; i < COUNT_OF(children->places); i++) {
        if (children->places[i].serial && signal_number)
            dismiss(&children->places[i], signal_number);
        any = any || children->places[i].serial;
    }
    pthread_mutex_unlock(&children->mutex);
    return any;
}

void children_free(struct children *children)
{
    if (!children)
        return;
    signal_all(children, SIGTERM);
    for (int waited_ms = 0;
         signal_all(children, waited_ms > LIMIT_STOP_SECONDS * 1000 ? SIGKILL : 0);
         waited_ms += POLL_MS)
        clock_sleep_ns(POLL_MS * NS_PER_MS);
    pthread_mutex_destroy(&children->mutex);
    free(children);
}
