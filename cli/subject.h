/* The word after `export` and `remove`. */
#ifndef PMUDB_CLI_SUBJECT_H
#define PMUDB_CLI_SUBJECT_H

#include "common/error.h"

enum subject {
    SUBJECT_CAPTURE,
    SUBJECT_CATALOG,
};

int subject_parse(const char *word, enum subject *subject, struct error *err);

#endif
