/* Adding, replacing and removing catalogues, and keeping the tables that link them true. */
#ifndef PMUDB_CATALOG_CHANGE_CHANGE_H
#define PMUDB_CATALOG_CHANGE_CHANGE_H

#include "catalog/model/model.h"
#include "schema/schema.h"

enum {
    CATALOG_MAX_NAME = 200,
    CATALOG_MAX_PMUS = 4096, /* and as many cpuids, in one catalogue */
    CATALOG_MAX_RECORDED_CPUIDS = 64,
    CATALOG_MAX_LINKS = 1000000, /* pairs of a core and an event, in one database */
};

/* ERROR_USAGE unless it is UTF-8 text of a fit length. name may be NULL. */
int catalog_check_name(const char *name, struct error *err);
/*
 * Stores the catalogue as the newest (the oldest, if it is named CATALOG_BUILTIN), in place of
 * any of the same name. It takes the write lock for one transaction of its own; on failure
 * nothing has changed.
 */
int catalog_save(struct store *store, const struct catalog *catalog, struct error *err);
/* One transaction of its own. The built-in catalogue is refused. */
int catalog_remove(struct store *store, const char *name, struct error *err);
/*
 * Gives an x86, RISC-V or POWER id rows in `cpu_events`, now and after every import, so that a
 * series of that CPU joins to them. Any other text, and NULL, is ignored. The caller has a
 * transaction open.
 */
int catalog_note_cpuid(struct store *store, const char *cpuid, struct error *err);

#endif
