/* What the files that edit a kernel share. A failure here sticks to the kernel. */
#ifndef KWI_EDIT_H
#define KWI_EDIT_H

#include "context/context.h"
#include "expr/value.h"
#include "kernel/build.h"
#include "kernel/kernel.h"

#define KWI_MISTAKE(kernel, status, ...) kwi_kernel_fail(kernel, kwi_fail(status, __VA_ARGS__))

/* Like kwi_kernel_fail, but it leaves the thread's message as it is. */
kw_status kwi_kernel_blame(kw_kernel *kernel, kw_status status);

/* Makes poison's cause the kernel's mistake; KW_OK for any other expression. */
kw_status kwi_kernel_take(kw_kernel *kernel, kw_expr e);

/* Runs work that allocates in the draft's arena, and may refuse through that arena's escape. */
kw_status kwi_kernel_attempt(kw_kernel *kernel, void (*work)(void *data), void *data);

/* Inside an attempt. The first keeps a symbol alive; the second also gives it its index. */
void kwi_kernel_hold(kw_kernel *kernel, kwi_symbol *symbol);
int kwi_kernel_index(kw_kernel *kernel, kwi_symbol *symbol);

/* Inside an attempt: the symbol that a node of the context names, if the kernel may use it. */
kwi_symbol *kwi_kernel_symbol(kw_kernel *kernel, const kwg_node *node);

/* Inside an attempt: visits the nodes under `root`, and returns the root's result. */
kwg_id kwi_kernel_walk(kw_kernel *kernel, const kwg_graph *graph, kwg_id root,
                       int64_t (*visit)(kwg_walk *walk, kwg_id id));

/* Appends a statement over copies of a target and a value, each of which may be NULL or poison. */
kw_status kwi_kernel_append(kw_kernel *kernel, kwg_statement statement, const kw_expr *target,
                            const kw_expr *value);

/* Lets formulas find a local until its block ends. A NULL name does nothing. */
kw_status kwi_kernel_name_local(kw_kernel *kernel, const char *name, kw_expr value);

/* Ends the locals and their names that came after the first `locals` and `names`. */
void kwi_kernel_end_locals(kw_kernel *kernel, int locals, int names);

static inline kwi_pool *kwi_kernel_pool(const kw_kernel *kernel)
{
    return &kernel->context->pool;
}

#endif
