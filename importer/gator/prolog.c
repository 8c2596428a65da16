/* What comes before an XML file's content. Recognising a file needs this, but no parser. */
#include <string.h>

#include "common/text/text.h"
#include "importer/gator/internal.h"

const char *xml_skip_remark(const char *text)
{
    bool is_comment = text_starts_with(text, "<!--");
    const char *close = is_comment ? "-->" : "?>";
    const char *end = is_comment || text_starts_with(text, "<?") ? strstr(text + 2, close) : NULL;

    return end ? end + strlen(close) : NULL;
}

const char *xml_skip_prolog(const char *text)
{
    for (const char *end = text; end; end = xml_skip_remark(text))
        text = text_skip_spaces(end);
    return text;
}
