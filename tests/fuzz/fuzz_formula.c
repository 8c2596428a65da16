/* Any text is parsed or refused; a formula prints as text with the same value; and resolving it
 * changes nothing but its constants. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "catalog/formula/formula.h"
#include "common/base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each input's value follows from its name, since resolving may drop or reorder inputs. */
static double value_of(const struct formula *formula)
{
    size_t count = formula_input_count(formula);
    double *inputs = xcalloc(count, sizeof *inputs);

    for (size_t i = 0; i < count; i++)
        inputs[i] = (double)strlen(formula_input(formula, i)) - 1;
    double value = formula_eval(formula, inputs, 2);
    free(inputs);
    return value;
}

/* Only a limit may refuse a copy: printing adds spaces. */
static void check_copy(struct formula *copy, double expected, const struct error *err)
{
    if (!copy && err->kind == ERROR_LIMIT)
        return;
    if (!copy || (value_of(copy) != expected && !(isnan(value_of(copy)) && isnan(expected))))
        abort();
    formula_free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct formula_scope verbatim = {.keep_unknown = true};
    char *text = xstrndup((const char *)data, size);
    struct error err;
    struct formula *formula = formula_parse(text, &err);

    if (formula) {
        char *printed = formula_text(formula);

        check_copy(formula_parse(printed, &err), value_of(formula), &err);
        check_copy(formula_resolve(formula, &verbatim, 1, &err), value_of(formula), &err);
        free(printed);
    }
    formula_free(formula);
    free(text);
    return 0;
}
