/* The statements of a function, which owe nothing to the kernel that they were written in. */
#ifndef KWI_BODY_H
#define KWI_BODY_H

#include "expr/function.h"
#include "kernel/edit.h"

/* An array, scalar or OpenCL function that the body keeps alive, or the description of a local. */
typedef struct kwi_body_symbol {
    kwi_symbol *object;
    kwi_symbol local;
    int parameter; /* plus one */
    bool is_assigned;
} kwi_body_symbol;

/* Symbols in the graph are indices of `symbols`. The last statement is no part of the body: its
 * value is the result. */
typedef struct kwi_body {
    kwg_arena arena;
    kwg_graph graph;
    kwg_statement *statements;
    kwi_body_symbol *symbols;
    int statement_count, symbol_count;
    bool returns_early;
} kwi_body;

/* kw_function_define, for a function that formulas do not find in the context. The caller releases
 * its symbol. NULL on failure, which is then the kernel's mistake. */
kw_function *kwi_function_of_kernel(kw_kernel *kernel, const char *name, const kw_expr *parameters,
                                    int count, kw_expr result, bool listed);

/* Declares a private array or table like `model`, which may be of another kernel. */
kw_expr kwi_declare_like(kw_kernel *kernel, const char *name, const kwi_symbol *model);

/* Appends the statements of the functions that a statement calls, and puts their results in place
 * of the calls. The statement is over the context's nodes. */
kw_status kwi_inline_calls(kw_kernel *kernel, kwg_statement *statement);

#endif
