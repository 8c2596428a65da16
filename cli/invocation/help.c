/* The help texts, from the command table. */
#include <string.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

enum {
    HELP_WIDTH = 80,
    OPTION_COLUMN = 26
};

static void print_lines(FILE *out, const char *first, const char *later, const char *text)
{
    const char *prefix = first;

    do {
        int length = (int)strcspn(text, "\n");

        fprintf(out, "%s%s%.*s\n", prefix, length ? " " : "", length, text);
        text += length + (text[length] == '\n');
        prefix = later;
    } while (*text);
}

static void print_option(FILE *out, const struct option_spec *spec)
{
    int column = spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "      ");

    column += fprintf(out, "--%s", spec->name);
    if (spec->value)
        column += fprintf(out, " %s", spec->value);
    if (column > OPTION_COLUMN - 2) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", OPTION_COLUMN - column, "");
    terminal_wrap(out, spec->help, OPTION_COLUMN, HELP_WIDTH);
}

void help_print_command(FILE *out, const struct command *command)
{
    struct option_spec *specs = options_list(command);
    char *first = xasprintf("Usage: pmudb %s", command->name);
    char *later = xasprintf("       pmudb %s", command->name);

    print_lines(out, first, later, command->usage ? command->usage : "");
    fprintf(out, "\n%s.\n", command->summary);
    if (command->details) {
        fputc('\n', out);
        terminal_wrap(out, command->details, 0, HELP_WIDTH);
    }
    fputs("\nOptions:\n", out);
    for (const struct option_spec *spec = specs; spec->name; spec++)
        print_option(out, spec);
    if (command->examples) {
        fputs("\nExamples:\n", out);
        print_lines(out, " ", " ", command->examples);
    }
    free(first);
    free(later);
    free(specs);
}

void help_print_overview(FILE *out)
{
    static const char *const headings[] = {
        [GROUP_CATALOGUES] = "What can be counted",
        [GROUP_RECORDING] = "Counting",
        [GROUP_CAPTURES] = "What was counted",
        [GROUP_DATABASE] = "The database",
    };

    fputs("Usage: pmudb COMMAND [OPTIONS]\n\n"
          "What a CPU can count, and what it did count, in one SQLite file.\n",
          out);
    for (size_t group = 0; group < COUNT_OF(headings); group++) {
        fprintf(out, "\n%s:\n", headings[group]);
        for (const struct command *const *command = commands; *command; command++)
            if ((size_t)(*command)->group == group)
                fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n`pmudb COMMAND --help` describes a command; `pmudb --version` gives the version.\n",
          out);
}
