/* The parts of a machine's description that `host` and `doctor` print alike. */
#include "cli/print/print.h"
#include "common/json/json.h"

void findings_print_wrapped(const char *label, const char *text)
{
    char *clean = terminal_clean(text);

    fputs(label, stdout);
    terminal_wrap(stdout, clean, terminal_text_width(label), terminal_width(stdout));
    free(clean);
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
