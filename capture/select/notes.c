/* The notes of an answer. */
#include "capture/select/select.h"
#include "common/json/json.h"

void notes_add(json_t *notes, const char *format, ...)
{
    va_list args;
    json_t *earlier;
    size_t i;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);

    json_t *note = json_text(text);
    bool is_new = true;

    json_array_foreach(notes, i, earlier)
        is_new = is_new && !json_equal(earlier, note);
    if (is_new)
        json_array_append(notes, note);
    json_decref(note);
    free(text);
}
