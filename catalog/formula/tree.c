/* Building and evaluating a formula's nodes. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "catalog/formula/internal.h"
#include "common/base/base.h"

const struct infix formula_infixes[] = {
    {"|", NODE_OR, BINDS_OR},
    {"^", NODE_XOR, BINDS_XOR},
    {"&", NODE_AND, BINDS_AND},
    {"<=", NODE_LESS_EQUAL, BINDS_COMPARISON},
    {">=", NODE_GREATER_EQUAL, BINDS_COMPARISON},
    {"==", NODE_EQUAL, BINDS_COMPARISON},
    {"!=", NODE_NOT_EQUAL, BINDS_COMPARISON},
    {"<", NODE_LESS, BINDS_COMPARISON},
    {">", NODE_GREATER, BINDS_COMPARISON},
    {"+", NODE_ADD, BINDS_SUM},
    {"-", NODE_SUBTRACT, BINDS_SUM},
    {"*", NODE_MULTIPLY, BINDS_PRODUCT},
    {"/", NODE_DIVIDE, BINDS_PRODUCT},
    {"%", NODE_REMAINDER, BINDS_PRODUCT},
    {NULL, NODE_NUMBER, BINDS_ATOM},
};

const struct formula_function formula_functions[] = {
    {"min", NODE_MIN, 2},
    {"max", NODE_MAX, 2},
    {"d_ratio", NODE_DIVIDE, 2},
    {"abs", NODE_ABS, 1},
    {"has_event", NODE_HAS_EVENT, 0},
    {"strcmp_cpuid_str", NODE_IS_CPUID, 0},
    {NULL, NODE_NUMBER, 0},
};

int tree_add(struct formula *tree, struct node node, struct error *err)
{
    if (tree->node_count == FORMULA_MAX_NODES)
        return error_set(err, ERROR_LIMIT, "the formula has more than %d terms", FORMULA_MAX_NODES);
    node.height = 0;
    for (int k = 0; k < node.operand_count; k++)
        if (tree->nodes[node.operands[k]].height >= node.height)
            node.height = tree->nodes[node.operands[k]].height + 1;
    if (node.height > FORMULA_MAX_HEIGHT)
        return error_set(err, ERROR_LIMIT, "the formula chains more than %d operators",
                         FORMULA_MAX_HEIGHT);
    tree->nodes = array_grow(tree->nodes, (size_t)tree->node_count, sizeof node);
    tree->nodes[tree->node_count] = node;
    return tree->node_count++;
}

int tree_add_number(struct formula *tree, double number, struct error *err)
{
    return tree_add(tree, (struct node){.kind = NODE_NUMBER, .number = number}, err);
}

int tree_add_input(struct formula *tree, const char *name, struct error *err)
{
    size_t input = 0;

    while (input < tree->input_count && strcasecmp(tree->inputs[input], name) != 0)
        input++;
    if (input == tree->input_count)
        *ARRAY_PUSH(tree->inputs, tree->input_count) = xstrdup(name);
    return tree_add(tree, (struct node){.kind = NODE_INPUT, .input = input}, err);
}

int tree_add_word(struct formula *tree, enum node_kind kind, const char *word, struct error *err)
{
    int index = tree_add(tree, (struct node){.kind = kind}, err);

    if (index >= 0)
        tree->nodes[index].word = xstrdup(word);
    return index;
}

int tree_add_binary(struct formula *tree, enum node_kind kind, int left, int right,
                    struct error *err)
{
    if (left < 0 || right < 0)
        return -1;
    struct node node = {.kind = kind, .operand_count = 2, .operands = {left, right}};
    return tree_add(tree, node, err);
}

static double apply_to_numbers(enum node_kind kind, double a, double b)
{
    switch (kind) {
    case NODE_NEGATE:
        return 0 - a; /* never -0 */
    case NODE_ABS:
        return fabs(a);
    case NODE_MIN:
        return fmin(a, b);
    case NODE_MAX:
        return fmax(a, b);
    case NODE_OR:
        return a != 0 || b != 0;
    case NODE_XOR:
        return (a != 0) != (b != 0);
    case NODE_AND:
        return a != 0 && b != 0;
    case NODE_LESS_EQUAL:
        return a <= b;
    case NODE_GREATER_EQUAL:
        return a >= b;
    case NODE_EQUAL:
        return a == b;
    case NODE_NOT_EQUAL:
        return a != b;
    case NODE_LESS:
        return a < b;
    case NODE_GREATER:
        return a > b;
    case NODE_ADD:
        return a + b;
    case NODE_SUBTRACT:
        return a - b;
    case NODE_MULTIPLY:
        return a * b;
    case NODE_DIVIDE:
        return b != 0 ? a / b : NAN;
    case NODE_REMAINDER:
        return b != 0 ? fmod(a, b) : NAN;
    default:
        return NAN;
    }
}

double tree_apply(enum node_kind kind, const double operands[NODE_MAX_OPERANDS])
{
    if (isnan(operands[0]))
        return NAN;
    if (kind == NODE_IF)
        return operands[0] != 0 ? operands[1] : operands[2];
    if (isnan(operands[1]))
        return NAN;
    double value = apply_to_numbers(kind, operands[0], operands[1]);
    return isfinite(value) ? value : NAN;
}

static double leaf_value(const struct node *node, const double *inputs, double seconds)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return node->number;
    case NODE_INPUT:
        return isfinite(inputs[node->input]) ? inputs[node->input] : NAN;
    case NODE_DURATION:
        return seconds;
    default:
        return NAN;
    }
}

double formula_eval(const struct formula *formula, const double *inputs, double seconds)
{
    double values[FORMULA_MAX_NODES];
    double value = NAN;

    for (int i = 0; i < formula->node_count; i++) {
        const struct node *node = &formula->nodes[i];
        double operands[NODE_MAX_OPERANDS] = {0};

        for (int k = 0; k < node->operand_count; k++)
            operands[k] = values[node->operands[k]];
        value = node->operand_count ? tree_apply(node->kind, operands)
                                    : leaf_value(node, inputs, seconds);
        values[i] = value;
    }
    return value;
}

struct formula *formula_of_input(const char *name)
{
    struct formula *formula = xcalloc(1, sizeof *formula);
    struct error unused;

    tree_add_input(formula, name, &unused);
    return formula;
}

struct formula *formula_of_number(double number)
{
    struct formula *formula = xcalloc(1, sizeof *formula);
    struct error unused;

    tree_add_number(formula, number, &unused);
    return formula;
}

size_t formula_input_count(const struct formula *formula)
{
    return formula->input_count;
}

const char *formula_input(const struct formula *formula, size_t index)
{
    return formula->inputs[index];
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    for (int i = 0; i < formula->node_count; i++)
        free(formula->nodes[i].word);
    for (size_t i = 0; i < formula->input_count; i++)
        free(formula->inputs[i]);
    free(formula->nodes);
    free(formula->inputs);
    free(formula);
}
