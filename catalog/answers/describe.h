/* The JSON forms that several answers share. Each gives a new reference. */
#ifndef PMUDB_CATALOG_ANSWERS_DESCRIBE_H
#define PMUDB_CATALOG_ANSWERS_DESCRIBE_H

#include "catalog/lookup/internal.h"
#include "common/json.h"
#include "common/params.h"

/* null if it is absent, or negative. */
json_t *describe_code(bool has_code, uint64_t code);
json_t *describe_count(int64_t count);
json_t *describe_revision(int revision); /* "r0p4" */
/* Both give null for NULL. With `only`, the event lists that option alone. */
json_t *describe_option(const struct lookup_option *option);
json_t *describe_event(const struct lookup_event *event, const struct lookup_option *only);
json_t *describe_pmu(const struct lookup_pmu *pmu);
/* The start of an answer about a core: cpuid, pmu and others. */
json_t *describe_core(const struct lookup_pmu *core);

typedef json_t *lookup_answer_fn(struct lookup *lookup, const struct params *params,
                                 struct error *err);
/* Runs answer on a look-up that the parameter `catalog` confines. */
json_t *answer_with_lookup(lookup_answer_fn *answer, struct store *store,
                           const struct params *params, struct error *err);
/* The core that a parameter names. */
const struct lookup_pmu *param_core(struct lookup *lookup, const struct params *params,
                                    const char *name, struct error *err);
/* NULL, with ERROR_USAGE, if it is absent. */
const char *param_required(const struct params *params, const char *name, struct error *err);

/* Reads "0x61" or perf's "r61" as hex, and "97" as decimal. */
bool code_parse(const char *text, uint64_t *code);

/* {key: the page's part of items, total, next}. Releases items. */
json_t *describe_page(const char *key, json_t *items, const struct page *page);

#endif
