/*
 * What a static pmudb has in place of the service, libxml2 and iconv. It is linked before
 * libpmudb.a, so the linker never takes the files that define these names there.
 */
#include "catalog/export/export.h"
#include "cli/invocation/invocation.h"
#include "common/text/text.h"
#include "importer/gator/internal.h"

#define LEFT_OUT(what) "this static build of pmudb leaves out " what
#define NO_XML LEFT_OUT("gator's XML; use a full build for that")
#define SERVICE_COMMAND(its_name, its_group)                                             \
    {                                                                                    \
        .name = (its_name), .group = (its_group),                                        \
        .summary = "Left out of this static build, as is gator's XML",                   \
        .details = LEFT_OUT("`serve`; copy the database to a machine with a full build") \
    }

const struct command cmd_serve = SERVICE_COMMAND("serve", GROUP_DATABASE);
const struct command cmd_sql_worker = SERVICE_COMMAND("sql-worker", GROUP_HIDDEN);
const struct command cmd_control_worker = SERVICE_COMMAND("control-worker", GROUP_HIDDEN);

struct xml_node *xml_parse(const struct document *document, struct arena *arena, size_t *count,
                           struct error *err)
{
    (void)arena;
    *count = 0;
    error_format(err, ERROR_FAILED, "%s: " NO_XML, document->path);
    return NULL;
}

json_t *gator_export(const struct catalog *catalog, const char *folder, struct error *err)
{
    (void)catalog, (void)folder;
    error_format(err, ERROR_FAILED, NO_XML);
    return NULL;
}

struct stream *gator_configuration_xml(const struct configuration *configuration, struct error *err)
{
    (void)configuration;
    error_format(err, ERROR_FAILED, NO_XML);
    return NULL;
}

/* glibc's iconv would load the board's own modules, if it has any. */
int text_convert(FILE *from, const char *encoding, FILE *to, struct error *err)
{
    (void)from, (void)to;
    return error_set(err, ERROR_FAILED, LEFT_OUT("%s; save the file as UTF-8"), encoding);
}

/* For SQLite's extensions, which pmudb never allows. */
void *never_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *never_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}
