/* Files that people take for captures, and that are not read: what each is, and what to do. */
#ifndef PMUDB_IMPORTER_FOREIGN_FOREIGN_H
#define PMUDB_IMPORTER_FOREIGN_FOREIGN_H

#include "importer/staging/staging.h"

/* Its reader always refuses. */
extern const struct capture_format foreign_format;

/* Whether a file's first bytes, which end with a NUL, are those of a binary one. */
bool foreign_is_binary(const char *head);

#endif
