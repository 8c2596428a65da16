/* A formula's representation, private to the files of this folder. */
#ifndef PMUDB_CATALOG_FORMULA_INTERNAL_H
#define PMUDB_CATALOG_FORMULA_INTERNAL_H

#include "catalog/formula/formula.h"

enum node_kind {
    NODE_NUMBER,
    NODE_INPUT,
    NODE_DURATION,
    NODE_CONSTANT,
    NODE_HAS_EVENT,
    NODE_IS_CPUID,
    NODE_NEGATE,
    NODE_ABS,
    NODE_MIN,
    NODE_MAX,
    NODE_IF, /* operands: the condition, the value if true, the value if false */
    NODE_OR,
    NODE_XOR,
    NODE_AND,
    NODE_LESS_EQUAL,
    NODE_GREATER_EQUAL,
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_LESS,
    NODE_GREATER,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_REMAINDER,
};

#define NODE_MAX_OPERANDS 3

struct node {
    enum node_kind kind;
    int height; /* set by tree_add; limited, since copying and printing recurse */
    int operand_count;
    int operands[NODE_MAX_OPERANDS];
    double number; /* NODE_NUMBER */
    size_t input;  /* NODE_INPUT */
    char *word;    /* NODE_CONSTANT, NODE_HAS_EVENT and NODE_IS_CPUID */
};

/* Operands come before the node that uses them, so the last node is the root, and evaluating is one
 * pass with no recursion. */
struct formula {
    struct node *nodes;
    int node_count;
    char **inputs;
    size_t input_count;
};

/* How tightly each construct binds. The order is that of Linux's MetricExpr. */
enum precedence {
    BINDS_IF,
    BINDS_OR,
    BINDS_XOR,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_ATOM,
};

struct infix {
    const char *symbol;
    enum node_kind kind;
    enum precedence precedence;
};

/* Ends with a NULL symbol. A symbol comes before any that is its prefix. */
extern const struct infix formula_infixes[];

struct formula_function {
    const char *name;
    enum node_kind kind;
    int operand_count; /* 0: it takes one name */
};

/* Ends with a NULL name. */
extern const struct formula_function formula_functions[];

/* Each appends a node and returns its index, or -1 past a limit. Text is copied. */
int tree_add(struct formula *tree, struct node node, struct error *err);
int tree_add_number(struct formula *tree, double number, struct error *err);
int tree_add_input(struct formula *tree, const char *name, struct error *err);
int tree_add_word(struct formula *tree, enum node_kind kind, const char *word, struct error *err);
int tree_add_binary(struct formula *tree, enum node_kind kind, int left, int right,
                    struct error *err);

/* An operator's value for its operands' values; NaN if it has none. */
double tree_apply(enum node_kind kind, const double operands[NODE_MAX_OPERANDS]);

/* Whether a name may start with, or hold, this character without quotes. */
bool name_starts_with(char c);
bool name_continues_with(char c);

/* Reads a quoted or bare name at *cursor and moves past it. Returns it as `record -e` spells it,
 * for the caller to free, or NULL if a quote or an '@' is not closed or the name is empty. */
char *name_scan(const char **cursor);

#endif
