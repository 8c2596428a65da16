/* Reading a request's target and body. */
#ifndef PMUDB_SERVICE_URL_H
#define PMUDB_SERVICE_URL_H

#include "common/params.h"

/* Appends the pairs of a query string or a form. A NUL, or too many pairs, is an error. */
int url_parse_query(const char *query, struct params *params, struct error *err);

/*
 * Matches a raw path, which ends at a `?`, to a pattern such as /cpuids/{cpuid}/events. On a match
 * it adds the placeholders to params. Segments are decoded after splitting, so one may hold %2F.
 */
bool url_match_path(const char *pattern, const char *path, struct params *params);

/* Appends what a POST body gives: a JSON object, a form, or else the bare text as `q`. */
int url_parse_body(const char *body, size_t size, struct params *params, struct error *err);

#endif
