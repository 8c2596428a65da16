/* The parser:
 *
 *   formula := infix ["if" infix "else" formula]
 *   infix   := signed {OPERATOR signed}, by precedence
 *   signed  := ("-" | "+") signed | NUMBER | #CONSTANT | NAME | NAME "(" ... ")" | "(" formula ")"
 *
 * Each function returns the index of the node that it read, or -1. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "catalog/formula/internal.h"
#include "common/base/base.h"

struct formula_parser {
    const char *text;
    const char *at;
    int depth;
    struct formula *tree;
    struct error *err;
};

static const char *const constants[] = {
    "slots",           "smt_on",    "core_wide", "target_cpu",   "num_cpus",
    "num_cpus_online", "num_cores", "num_dies",  "num_packages", "has_pmem",
};

static int parse_formula(struct formula_parser *p);
static int parse_signed(struct formula_parser *p);

static char peek(struct formula_parser *p)
{
    p->at += strspn(p->at, " \t\r\n");
    return *p->at;
}

static int expected(struct formula_parser *p, const char *what)
{
    if (!peek(p))
        return error_set(p->err, ERROR_INPUT, "expected %s at the end of the formula", what);
    return error_set(p->err, ERROR_INPUT, "expected %s at column %td of the formula", what,
                     p->at - p->text + 1);
}

static bool take(struct formula_parser *p, char c)
{
    if (peek(p) != c)
        return false;
    p->at++;
    return true;
}

static bool at_keyword(struct formula_parser *p, const char *word)
{
    size_t length = strlen(word);

    peek(p);
    return strncasecmp(p->at, word, length) == 0 && !name_continues_with(p->at[length]) &&
           p->at[length] != '\\' && p->at[length] != '@';
}

static bool take_keyword(struct formula_parser *p, const char *word)
{
    if (!at_keyword(p, word))
        return false;
    p->at += strlen(word);
    return true;
}

/* All recursion of unbounded depth passes through here. */
static int nested(struct formula_parser *p, int (*parse)(struct formula_parser *))
{
    if (p->depth == FORMULA_MAX_DEPTH)
        return error_set(p->err, ERROR_LIMIT, "the formula is nested more than %d deep",
                         FORMULA_MAX_DEPTH);
    p->depth++;
    int node = parse(p);
    p->depth--;
    return node;
}

static char *parse_name(struct formula_parser *p)
{
    peek(p);
    const char *start = p->at;
    char *name = name_scan(&p->at);

    if (!name) {
        p->at = start;
        expected(p, "a name, with any quote or '@' closed,");
    }
    return name;
}

static int parse_constant(struct formula_parser *p)
{
    char *name = parse_name(p);

    if (!name)
        return -1;
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (strcasecmp(name, constants[i]) == 0) {
            free(name);
            return tree_add_word(p->tree, NODE_CONSTANT, constants[i], p->err);
        }
    }
    error_set(p->err, ERROR_INPUT, "the constant #%s is not known", name);
    free(name);
    return -1;
}

static int parse_operands(struct formula_parser *p, const struct formula_function *function)
{
    struct node node = {.kind = function->kind, .operand_count = function->operand_count};

    for (int i = 0; i < node.operand_count; i++) {
        if (i > 0 && !take(p, ','))
            return expected(p, "','");
        node.operands[i] = nested(p, parse_formula);
        if (node.operands[i] < 0)
            return -1;
    }
    return tree_add(p->tree, node, p->err);
}

static int parse_word_operand(struct formula_parser *p, const struct formula_function *function)
{
    char *word = parse_name(p);
    int node = word ? tree_add_word(p->tree, function->kind, word, p->err) : -1;

    free(word);
    return node;
}

static int parse_call(struct formula_parser *p, const char *name)
{
    for (const struct formula_function *function = formula_functions; function->name; function++) {
        if (strcasecmp(name, function->name) != 0)
            continue;
        int node =
            function->operand_count ? parse_operands(p, function) : parse_word_operand(p, function);
        return node < 0 || take(p, ')') ? node : expected(p, "')'");
    }
    return error_set(p->err, ERROR_INPUT, "the function %s() is not known", name);
}

static int parse_input_or_call(struct formula_parser *p)
{
    bool quoted = peek(p) == '"';
    char *name = parse_name(p);

    if (!name)
        return -1;
    int node =
        !quoted && take(p, '(') ? parse_call(p, name) : tree_add_input(p->tree, name, p->err);
    free(name);
    return node;
}

static int parse_number(struct formula_parser *p)
{
    char *end;
    double number = strtod(p->at, &end);

    if (end == p->at || name_continues_with(*end))
        return expected(p, "a number (quote a name that starts with a digit)");
    if (!isfinite(number))
        return expected(p, "a smaller number");
    p->at = end;
    return tree_add_number(p->tree, number, p->err);
}

static int parse_signed(struct formula_parser *p)
{
    if (take(p, '+'))
        return nested(p, parse_signed);
    if (take(p, '-')) {
        struct node node = {.kind = NODE_NEGATE, .operand_count = 1};

        node.operands[0] = nested(p, parse_signed);
        return node.operands[0] < 0 ? -1 : tree_add(p->tree, node, p->err);
    }
    if (take(p, '(')) {
        int node = nested(p, parse_formula);

        return node < 0 || take(p, ')') ? node : expected(p, "')'");
    }
    if (take(p, '#'))
        return parse_constant(p);
    if (take_keyword(p, "duration_time") || take_keyword(p, "duration"))
        return tree_add(p->tree, (struct node){.kind = NODE_DURATION}, p->err);

    char c = peek(p);
    if (isdigit((unsigned char)c) || c == '.')
        return parse_number(p);
    if ((name_starts_with(c) || c == '"') && !at_keyword(p, "if") && !at_keyword(p, "else"))
        return parse_input_or_call(p);
    return expected(p, "a number, a name or '('");
}

static const struct infix *take_infix(struct formula_parser *p, enum precedence at_least)
{
    peek(p);
    for (const struct infix *infix = formula_infixes; infix->symbol; infix++) {
        size_t length = strlen(infix->symbol);

        if (infix->precedence >= at_least && strncmp(p->at, infix->symbol, length) == 0) {
            p->at += length;
            return infix;
        }
    }
    return NULL;
}

static int parse_infix(struct formula_parser *p, enum precedence at_least)
{
    int left = parse_signed(p);
    const struct infix *infix;

    while (left >= 0 && (infix = take_infix(p, at_least))) {
        int right = parse_infix(p, infix->precedence + 1);

        left = tree_add_binary(p->tree, infix->kind, left, right, p->err);
    }
    return left;
}

static int parse_formula(struct formula_parser *p)
{
    int value = parse_infix(p, BINDS_OR);

    if (value < 0 || !take_keyword(p, "if"))
        return value;
    int condition = parse_infix(p, BINDS_OR);
    if (condition < 0)
        return -1;
    if (!take_keyword(p, "else"))
        return expected(p, "'else'");
    int otherwise = nested(p, parse_formula);
    if (otherwise < 0)
        return -1;
    struct node node = {
        .kind = NODE_IF, .operand_count = 3, .operands = {condition, value, otherwise}};
    return tree_add(p->tree, node, p->err);
}

struct formula *formula_parse(const char *text, struct error *err)
{
    if (strlen(text) > FORMULA_MAX_LENGTH) {
        error_set(err, ERROR_LIMIT, "the formula is longer than %d bytes", FORMULA_MAX_LENGTH);
        return NULL;
    }
    struct formula_parser p = {
        .text = text, .at = text, .tree = xcalloc(1, sizeof *p.tree), .err = err};
    int root = parse_formula(&p);

    if (root >= 0 && peek(&p))
        root = expected(&p, "an operator");
    if (root >= 0)
        return p.tree;
    formula_free(p.tree);
    return NULL;
}
