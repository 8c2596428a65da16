/* A formula as text, with no more brackets than it needs. */
#include <strings.h>

#include "catalog/formula/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"

static void write_node(struct buffer *out, const struct formula *formula, int index,
                       enum precedence at_least);

static const struct infix *find_infix(enum node_kind kind)
{
    const struct infix *infix = formula_infixes;

    while (infix->symbol && infix->kind != kind)
        infix++;
    return infix;
}

static bool needs_quotes(const char *name)
{
    static const char *const keywords[] = {"if", "else", "duration", "duration_time"};

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasecmp(name, keywords[i]) == 0)
            return true;
    for (const char *c = name; *c; c++)
        if (!name_continues_with(*c))
            return true;
    return !name_starts_with(*name);
}

static void write_name(struct buffer *out, const char *name)
{
    const char *quote = needs_quotes(name) ? "\"" : "";

    buffer_add_text(out, quote);
    for (; *name; name++)
        buffer_printf(out, "%s%c", *name == '"' || *name == '\\' ? "\\" : "", *name);
    buffer_add_text(out, quote);
}

static void write_call(struct buffer *out, const struct formula *formula, const char *function,
                       const struct node *node)
{
    buffer_printf(out, "%s(", function);
    if (node->word)
        write_name(out, node->word);
    for (int k = 0; k < node->operand_count; k++) {
        buffer_add_text(out, k ? ", " : "");
        write_node(out, formula, node->operands[k], BINDS_IF);
    }
    buffer_add_text(out, ")");
}

static void write_unbracketed(struct buffer *out, const struct formula *formula,
                              const struct node *node)
{
    const struct infix *infix = find_infix(node->kind);
    const struct formula_function *function = formula_functions;

    while (function->name && function->kind != node->kind)
        function++;
    if (infix->symbol) {
        write_node(out, formula, node->operands[0], infix->precedence);
        buffer_printf(out, " %s ", infix->symbol);
        write_node(out, formula, node->operands[1], infix->precedence + 1);
    } else if (function->name) {
        write_call(out, formula, function->name, node);
    } else if (node->kind == NODE_IF) {
        write_node(out, formula, node->operands[1], BINDS_OR);
        buffer_add_text(out, " if ");
        write_node(out, formula, node->operands[0], BINDS_OR);
        buffer_add_text(out, " else ");
        write_node(out, formula, node->operands[2], BINDS_IF);
    } else if (node->kind == NODE_NEGATE) {
        buffer_add_text(out, "-");
        write_node(out, formula, node->operands[0], BINDS_SIGN);
    } else if (node->kind == NODE_NUMBER) {
        buffer_add_real(out, node->number);
    } else if (node->kind == NODE_INPUT) {
        write_name(out, formula->inputs[node->input]);
    } else if (node->kind == NODE_CONSTANT) {
        buffer_printf(out, "#%s", node->word);
    } else {
        buffer_add_text(out, "duration");
    }
}

static void write_node(struct buffer *out, const struct formula *formula, int index,
                       enum precedence at_least)
{
    const struct node *node = &formula->nodes[index];
    enum precedence own = node->kind == NODE_IF ? BINDS_IF : find_infix(node->kind)->precedence;

    buffer_add_text(out, own < at_least ? "(" : "");
    write_unbracketed(out, formula, node);
    buffer_add_text(out, own < at_least ? ")" : "");
}

char *formula_text(const struct formula *formula)
{
    struct buffer out = {0};

    write_node(&out, formula, formula->node_count - 1, BINDS_IF);
    return buffer_take(&out);
}
