/* The word after `export` and `remove`. */
#include "cli/invocation/invocation.h"
#include "common/text/text.h"

int subject_parse(const char *word, enum subject *subject, struct error *err)
{
    if (text_equal(word, "capture"))
        *subject = SUBJECT_CAPTURE;
    else if (text_equal(word, "catalog") || text_equal(word, "catalogue"))
        *subject = SUBJECT_CATALOG;
    else
        return error_set(err, ERROR_USAGE, "expected 'capture' or 'catalog', not '%s'", word);
    return 0;
}
