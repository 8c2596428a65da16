/* The parts of a machine's description that `host` and `doctor` print alike. */
#include <string.h>

#include "cli/print/print.h"
#include "common/json/json.h"

/* Narrower than this, wrapping would help nobody. */
#define NARROWEST_WRAP 20

void findings_print_wrapped(const char *label, const char *text)
{
    int indent = terminal_text_width(label);
    int width = terminal_width(stdout) - indent;
    struct buffer clean = {0};

    terminal_clean(&clean, text);
    const char *rest = buffer_text(&clean);
    fputs(label, stdout);
    while (width >= NARROWEST_WRAP && terminal_text_width(rest) > width) {
        const char *space = memrchr(rest, ' ', terminal_text_fit(rest, width) + 1);

        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - rest), rest, indent, "");
        rest = space + 1;
    }
    puts(rest);
    buffer_free(&clean);
}

void findings_print_abilities(const json_t *abilities)
{
    const json_t *ability;
    size_t i;

    json_array_foreach(abilities, i, ability) {
        const char *cause = json_get_text(ability, "cause");
        char *line = xasprintf("%s%s%s", json_get_text(ability, "title"), cause ? ": " : "",
                               cause ? cause : "");

        findings_print_wrapped(cause ? "cannot count " : "can count    ", line);
        free(line);
    }
}
