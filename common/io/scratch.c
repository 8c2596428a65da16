/* Room on disk for work that does not fit in memory. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/io/io.h"

const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

int scratch_open(const char *beside, struct error *err)
{
    char *path = beside ? xasprintf("%s-scratch-XXXXXX", beside)
                        : xasprintf("%s/pmudb-scratch-XXXXXX", scratch_folder());
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        error_format_errno(err, "cannot create the temporary file %s", path);
    else
        unlink(path);
    free(path);
    return fd;
}
