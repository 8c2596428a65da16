/* Reads a host from procfs and sysfs. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

/* A board's cpuinfo is often pasted into an editor, so it is decoded as a user's file is. */
static int read_text(const char *path, struct buffer *text, struct error *err)
{
    if (file_read(path, SYSROOT_FILE_LIMIT, text, err) < 0)
        return err->kind == ERROR_LIMIT
                   ? -1
                   : error_set(err, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (text_decode(text, NULL, err) < 0)
        return error_prefix(err, "%s", path);
    /* NULs at the very end are only padding. */
    for (size_t i = strlen(text->data); i < text->length; i++)
        if (text->data[i] && !isspace((unsigned char)text->data[i]))
            return error_set(err, ERROR_INPUT, "%s holds NUL bytes; save it as UTF-8 text", path);
    return 0;
}

static char *read_kernel_release(const char *root)
{
    char *version = sysroot_read("%s/proc/version", root);
    char release[128];
    bool found = version && sscanf(version, "Linux version %127s", release) == 1;

    free(version);
    return found ? xstrdup(release) : NULL;
}

static char *read_board(const char *root, const struct cpuinfo *info)
{
    char *board = sysroot_read("%s/sys/firmware/devicetree/base/model", root);

    if (!board && info->board)
        board = xstrdup(info->board);
    if (!board)
        board = sysroot_read("%s/sys/class/dmi/id/product_name", root);
    return board;
}

static int discover(struct host *host, const char *path, struct buffer *text, struct cpuinfo *info,
                    struct error *err)
{
    if (read_text(path, text, err) < 0 || cpuinfo_parse(text_trim(text->data), path, info, err) < 0)
        return -1;
    cpus_enumerate(host, info);
    if (host->cpu_count == 0)
        return error_set(err, ERROR_INPUT, "%s lists no processor", path);
    pmu_devices_read(host);
    cpus_identify(host, info);
    host->name = sysroot_read("%s/proc/sys/kernel/hostname", host->root);
    host->kernel = read_kernel_release(host->root);
    host->board = read_board(host->root, info);
    return 0;
}

struct host *host_discover(const char *sysroot, struct error *err)
{
    struct host *host = xcalloc(1, sizeof(*host));
    struct buffer text = {0};
    struct cpuinfo info = {0};

    host->root = xstrdup(sysroot ? sysroot : "");
    for (size_t end = strlen(host->root); end > 0 && host->root[end - 1] == '/'; end--)
        host->root[end - 1] = '\0';

    char *path = xasprintf("%s/proc/cpuinfo", host->root);
    if (discover(host, path, &text, &info, err) < 0) {
        host_free(host);
        host = NULL;
    }
    cpuinfo_free(&info);
    buffer_free(&text);
    free(path);
    return host;
}

void host_free(struct host *host)
{
    if (!host)
        return;
    free(host->kinds);
    free(host->clusters);
    free(host->cpus);
    free(host->board);
    free(host->kernel);
    free(host->name);
    free(host->root);
    arena_free(&host->arena);
    free(host);
}
