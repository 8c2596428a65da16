/* The release. The Makefile reads it from here for the package. */
#ifndef PMUDB_COMMON_VERSION_H
#define PMUDB_COMMON_VERSION_H

#define PMUDB_VERSION "1.0.0"

#endif
