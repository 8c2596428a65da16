/* A recording that is started as a service would start it: with no command line and no terminal. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "catalog/builtin/builtin.h"
#include "sampler/record/record.h"
#include "tests/sampler/scratch_root.h"

struct rig {
    char *root;
    struct store *store;
    struct params params;
    struct recording_control control;
    struct recording *recording;
    struct recording_outcome outcome;
    struct error err;
};

static int set_up(void **state)
{
    struct rig *rig = *state = xcalloc(1, sizeof(*rig));

    rig->root = root_create();
    root_write(rig->root, "proc/meminfo", "MemFree: 3 kB\n");
    params_add(&rig->params, "sysroot", rig->root);
    params_add(&rig->params, "event", "Linux_meminfo_memfree");
    rig->control = (struct recording_control){.stop_fd = eventfd(0, EFD_CLOEXEC), .context = rig};

    char *path = xasprintf("%s/test.db", rig->root);
    rig->store = store_open(path, STORE_CREATE, &rig->err);
    free(path);
    return rig->store ? builtin_install(rig->store, &rig->err) : -1;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;

    recording_free(rig->recording);
    store_close(rig->store);
    close(rig->control.stop_fd);
    params_free(&rig->params);
    root_destroy(rig->root);
    free(rig);
    return 0;
}

static int record(struct rig *rig, char *const *command)
{
    rig->recording = recording_new(&rig->params, command, NULL, &rig->err);
    assert_non_null(rig->recording);
    assert_int_equal(recording_prepare(rig->recording, rig->store, NULL, &rig->err), 0);
    return recording_run(rig->recording, &rig->control, &rig->outcome, &rig->err);
}

static void assert_selects(struct rig *rig, const char *sql, int64_t expected)
{
    struct scan scan = SCAN(rig->store, NULL, &rig->err, sql, "");

    assert_true(scan_next(&scan));
    assert_int_equal(scan_optional(&scan), expected);
    assert_false(scan_next(&scan));
}

static void stop_at_once(void *context, int64_t capture)
{
    struct rig *rig = context;

    assert_int_equal(capture, 1);
    assert_int_equal(eventfd_write(rig->control.stop_fd, 1), 0);
}

TEST(a_stop_completes_the_capture_and_ends_the_repeats)
{
    struct rig *rig = *state;

    params_add(&rig->params, "duration", "1h");
    params_add(&rig->params, "repeat", "3");
    rig->control.begun = stop_at_once;
    assert_int_equal(record(rig, NULL), 0);
    assert_true(rig->outcome.was_stopped);
    assert_string_equal(rig->outcome.name, "machine");
    assert_int_equal(rig->outcome.runs, 1);
    assert_int_equal(rig->outcome.runs_wanted, 3);
    assert_selects(rig, "SELECT id FROM captures WHERE state = 'complete'", rig->outcome.capture);
    assert_selects(rig, "SELECT value FROM samples", 3072);
}

TEST(a_command_that_fails_ends_the_repeats_with_its_status)
{
    struct rig *rig = *state;

    params_add(&rig->params, "repeat", "3");
    assert_int_equal(record(rig, (char *[]){(char[]){"false"}, NULL}), 0);
    assert_false(rig->outcome.was_stopped);
    assert_int_equal(rig->outcome.runs, 1);
    assert_int_equal(rig->outcome.status, 1);
}

TEST(a_command_that_cannot_run_leaves_no_capture)
{
    struct rig *rig = *state;

    assert_int_equal(record(rig, (char *[]){(char[]){"/no/such/program"}, NULL}), -1);
    assert_true(rig->outcome.cannot_run);
    assert_int_equal(rig->outcome.status, 127);
    assert_int_equal(rig->outcome.capture, 0);
    assert_selects(rig, "SELECT count(*) FROM captures", 0);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_stop_completes_the_capture_and_ends_the_repeats),
        RIGGED(a_command_that_fails_ends_the_repeats_with_its_status),
        RIGGED(a_command_that_cannot_run_leaves_no_capture),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
