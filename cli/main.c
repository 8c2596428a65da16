/* Finds the command, runs it, and turns its result into an exit status. */
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/schema.h"

enum {
    EXIT_USAGE = 2
};

static const struct command *find_command(const char *name, struct error *err)
{
    struct near near = {.wanted = name};

    for (const struct command *const *command = commands; *command; command++) {
        if (text_equal((*command)->name, name))
            return *command;
        if ((*command)->group != GROUP_HIDDEN)
            near_offer(&near, (*command)->name, NULL);
    }
    error_set(err, ERROR_USAGE, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
    near_report(&near, err);
    return NULL;
}

static int fail(const struct command *command, const struct error *err)
{
    terminal_error(err);
    if (err->kind != ERROR_USAGE)
        return EXIT_FAILURE;
    fprintf(stderr, "See `pmudb %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}

static int run_command(int argc, char **argv, bool only_help)
{
    struct invocation call = {0};
    struct error err = {0};
    const struct command *command = find_command(argv[0], &err);

    if (!command)
        return fail(NULL, &err);
    if (!command->run) {
        error_format(&err, ERROR_FAILED, "%s", command->details);
        return fail(command, &err);
    }
    int status = only_help ? 1 : options_parse(command, argc, argv, &call, &err);
    if (status > 0) {
        help_print_command(stdout, command);
        status = EXIT_SUCCESS;
    } else if (status == 0) {
        status = command->run(&call, &err);
    }
    invocation_free(&call);
    return status < 0 ? fail(command, &err) : status;
}

/* Lets --db come before the command too, by moving the command's name to the front. */
static void hoist_command(int argc, char **argv)
{
    int at = text_equal(argv[0], "--db") ? 2 : text_starts_with(argv[0], "--db=");

    if (at && at < argc) {
        char *name = argv[at];

        memmove(argv + 1, argv, (size_t)at * sizeof(char *));
        argv[0] = name;
    }
}

static int dispatch(int argc, char **argv)
{
    if (argc <= 0) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    hoist_command(argc, argv);
    if (text_equal(argv[0], "--version") || text_equal(argv[0], "-V")) {
        printf("pmudb " PMUDB_VERSION " (database format %d)\n", store_format_version());
        return EXIT_SUCCESS;
    }
    if (!text_equal(argv[0], "--help") && !text_equal(argv[0], "-h") &&
        !text_equal(argv[0], "help"))
        return run_command(argc, argv, false);
    if (argc > 1)
        return run_command(1, argv + 1, true);
    help_print_overview(stdout);
    return EXIT_SUCCESS;
}

/* A writer gets here with its work done, and then ends as any other command would have. */
static void end_if_reader_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};

    if (poll(&output, 1, 0) > 0 && output.revents & POLLERR) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
}

int main(int argc, char **argv)
{
    struct error err;

    /* For the width of text only: numbers stay in the C locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* SQLite would take one global lock for every allocation, only to count the bytes. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    store_reporter = &terminal_reporter;
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends a command quietly, whatever our parent set */
    signal_survive(SIGXFSZ);
    int status = dispatch(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        error_errno(&err, "cannot write the output");
        end_if_reader_left();
        status = fail(NULL, &err);
    }
    return status;
}
