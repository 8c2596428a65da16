/* The formula language of metrics and of users' expressions; docs/metrics.md has its grammar.
 *
 * A formula is immutable, so threads may share one. NaN stands for NULL throughout. */
#ifndef PMUDB_CATALOG_FORMULA_FORMULA_H
#define PMUDB_CATALOG_FORMULA_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/base.h"

#define FORMULA_MAX_LENGTH 8192 /* bytes of text */
#define FORMULA_MAX_DEPTH 64    /* nested brackets, signs, calls and conditionals */
#define FORMULA_MAX_HEIGHT 256  /* operators applied one to another, as in a long sum */
#define FORMULA_MAX_NODES 8192  /* numbers, names and operators, with references expanded */

struct formula;

/* Returns NULL with ERROR_INPUT (the message gives the cause and the column) or ERROR_LIMIT.
 * A function or #constant outside the language fails, and the message suits an "unsupported"
 * reason. Names are not looked up here: see formula_resolve. */
struct formula *formula_parse(const char *text, struct error *err);
void formula_free(struct formula *formula); /* accepts NULL */

/* The distinct names that the formula reads, in order of first use; letter case does not make two
 * differ. They are spelt as `record -e` takes them: msr@tsc@ is "msr/tsc/". */
size_t formula_input_count(const struct formula *formula);
const char *formula_input(const struct formula *formula, size_t index);

/* The value for one number per input, over an interval of `seconds`. NaN if an input that it needs
 * is NaN, on division by zero, on overflow, and for a constant that has not been resolved. */
double formula_eval(const struct formula *formula, const double *inputs, double seconds);

/* The formula as text in the same language. The caller frees it. */
char *formula_text(const struct formula *formula);

/* What a formula's names and constants mean on one core or in one capture. */
struct formula_scope {
    void *context;
    /* Sets *out to a formula that takes the name's place, which the caller frees, or leaves it NULL
     * to keep the name as an input. Returns 0, or -1 to fail. May be NULL. */
    int (*expand)(void *context, const char *name, struct formula **out, struct error *err);
    /* A constant, named in lower case without its '#'. NaN if unknown. May be NULL. */
    double (*constant)(void *context, const char *name);
    /* has_event(NAME) and strcmp_cpuid_str(ID): 1, 0, or NaN if unknown. Either may be NULL. */
    double (*has_event)(void *context, const char *name);
    double (*is_cpuid)(void *context, const char *id);
    /* Leaves an unknown constant in the formula instead of failing. */
    bool keep_unknown;
};

/* A new formula, times `scale`, with references and constants replaced and without the branches
 * that the constants rule out, so that its inputs are just the events needed. Returns NULL if it
 * still needs a constant that is unknown (ERROR_INPUT) or grows too large (ERROR_LIMIT). */
struct formula *formula_resolve(const struct formula *formula, const struct formula_scope *scope,
                                double scale, struct error *err);

/* A formula that is just one input, or one number. */
struct formula *formula_of_input(const char *name);
struct formula *formula_of_number(double number);

#endif
