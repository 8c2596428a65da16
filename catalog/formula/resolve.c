/* Fitting a formula to a scope: a copy with references expanded and constants worked out. */
#include <math.h>
#include <stdlib.h>

#include "catalog/formula/internal.h"
#include "common/base/base.h"

struct formula_copy {
    const struct formula *from;
    const struct formula_scope *scope;
    struct formula *to;
    struct error *err;
};

static int copy_node(const struct formula_copy *copy, int index);

static int copy_input(const struct formula_copy *copy, const char *name)
{
    static const struct formula_scope verbatim = {.keep_unknown = true};
    const struct formula_scope *scope = copy->scope;
    struct formula *meaning = NULL;

    if (scope->expand && scope->expand(scope->context, name, &meaning, copy->err) < 0)
        return -1;
    if (!meaning)
        return tree_add_input(copy->to, name, copy->err);

    struct formula_copy inner = {meaning, &verbatim, copy->to, copy->err};
    int node = copy_node(&inner, meaning->node_count - 1);
    formula_free(meaning);
    return node;
}

static int copy_constant(const struct formula_copy *copy, const struct node *node)
{
    const struct formula_scope *scope = copy->scope;
    double (*ask)(void *, const char *) = node->kind == NODE_CONSTANT    ? scope->constant
                                          : node->kind == NODE_HAS_EVENT ? scope->has_event
                                                                         : scope->is_cpuid;
    double value = ask ? ask(scope->context, node->word) : NAN;

    if (!isnan(value))
        return tree_add_number(copy->to, value, copy->err);
    if (scope->keep_unknown)
        return tree_add_word(copy->to, node->kind, node->word, copy->err);
    if (node->kind == NODE_CONSTANT)
        return error_set(copy->err, ERROR_INPUT, "#%s is not known here", node->word);
    if (node->kind == NODE_HAS_EVENT)
        return error_set(copy->err, ERROR_INPUT, "has_event(%s) is not known here", node->word);
    return error_set(copy->err, ERROR_INPUT, "the core's revision is not known here");
}

/* Appends an operator, or its value when its operands, the last nodes, are all numbers. */
static int add_folded(struct formula *to, struct node node, struct error *err)
{
    double operands[NODE_MAX_OPERANDS] = {0};

    for (int k = 0; k < node.operand_count; k++) {
        if (to->nodes[node.operands[k]].kind != NODE_NUMBER)
            return tree_add(to, node, err);
        operands[k] = to->nodes[node.operands[k]].number;
    }
    double value = tree_apply(node.kind, operands);
    if (isnan(value))
        return tree_add(to, node, err);
    to->node_count -= node.operand_count;
    return tree_add_number(to, value, err);
}

static int copy_operator(const struct formula_copy *copy, const struct node *original)
{
    struct node node = *original;

    for (int k = 0; k < node.operand_count; k++) {
        node.operands[k] = copy_node(copy, original->operands[k]);
        if (node.operands[k] < 0)
            return -1;

        const struct node *operand = &copy->to->nodes[node.operands[k]];
        if (node.kind == NODE_IF && k == 0 && operand->kind == NODE_NUMBER) {
            int taken = original->operands[operand->number != 0 ? 1 : 2];

            copy->to->node_count--;
            return copy_node(copy, taken);
        }
    }
    return add_folded(copy->to, node, copy->err);
}

static int copy_node(const struct formula_copy *copy, int index)
{
    const struct node *node = &copy->from->nodes[index];

    if (node->kind == NODE_INPUT)
        return copy_input(copy, copy->from->inputs[node->input]);
    if (node->word)
        return copy_constant(copy, node);
    if (node->operand_count == 0)
        return tree_add(copy->to, *node, copy->err);
    return copy_operator(copy, node);
}

struct formula *formula_resolve(const struct formula *formula, const struct formula_scope *scope,
                                double scale, struct error *err)
{
    struct formula_copy copy = {formula, scope, xcalloc(1, sizeof *copy.to), err};
    int root = copy_node(&copy, formula->node_count - 1);

    if (root >= 0 && scale != 1) {
        int factor = tree_add_number(copy.to, scale, err);

        root = tree_add_binary(copy.to, NODE_MULTIPLY, root, factor, err);
    }
    if (root >= 0)
        return copy.to;
    formula_free(copy.to);
    return NULL;
}
