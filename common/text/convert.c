/* iconv, in a file of its own so that a static build can do without it. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "common/text/text.h"

enum {
    PIECE_SIZE = 16384
};

static int convert(iconv_t converter, FILE *from, const char *encoding, FILE *to, struct error *err)
{
    char bytes[PIECE_SIZE], text[PIECE_SIZE];
    size_t left = 0;
    int fault = 0;

    while (fault == E2BIG || !feof(from)) {
        char *in = bytes, *out = text;
        size_t room = sizeof(text);

        left += fread(bytes + left, 1, sizeof(bytes) - left, from);
        if (ferror(from))
            return error_errno(err, "cannot read it");
        fault = iconv(converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
        if (fwrite(text, 1, sizeof(text) - room, to) < sizeof(text) - room || fflush(to) != 0)
            return error_errno(err, "cannot keep its text");
        if (fault == EILSEQ)
            return error_set(err, ERROR_INPUT, "invalid %s", encoding);
        memmove(bytes, in, left);
    }
    return left ? error_set(err, ERROR_INPUT, "invalid %s: it ends inside a character", encoding)
                : 0;
}

int text_convert(FILE *from, const char *encoding, FILE *to, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_USAGE, "unknown encoding '%s'; `iconv -l` lists them",
                         encoding);
    int rc = convert(converter, from, encoding, to, err);
    iconv_close(converter);
    return rc;
}
