/* How an event's samples are combined and shown, from the attributes of any gator release. */
#ifndef PMUDB_CATALOG_PRESENTATION_H
#define PMUDB_CATALOG_PRESENTATION_H

#include "catalog/attributes.h"

struct presentation {
    const char *unit;            /* NULL if there is none */
    const char *class, *display; /* literals; see struct lookup_event */
    double multiplier;
};

struct presentation presentation_read(const struct attributes *attributes);

#endif
