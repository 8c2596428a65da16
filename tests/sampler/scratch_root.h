/* A temporary folder that stands in for /, with two CPUs. */
#ifndef PMUDB_TESTS_SCRATCH_ROOT_H
#define PMUDB_TESTS_SCRATCH_ROOT_H

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/io/io.h"
#include "tests/unit.h"

/* Rewrites a file in place, so that an open descriptor sees the change, as in procfs. */
static inline void root_write(const char *root, const char *name, const char *text)
{
    char *path = xasprintf("%s/%s", root, name);
    struct error err;

    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    assert_int_equal(file_write(path, text, strlen(text), &err), 0);
    free(path);
}

static inline char *root_create(void)
{
    char *root = xstrdup("/tmp/pmudb-root-XXXXXX");

    assert_non_null(mkdtemp(root));
    root_write(root, "proc/cpuinfo", "processor : 0\n\nprocessor : 1\n");
    return root;
}

static inline int root_remove_entry(const char *path, const struct stat *status, int type,
                                    struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline void root_destroy(char *root)
{
    assert_int_equal(nftw(root, root_remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    free(root);
}

#endif
