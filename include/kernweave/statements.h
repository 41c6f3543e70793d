/* Statements, locals and control flow, for kernels made with builders. Conditions may differ from
 * point to point. A local belongs to its kernel, from its declaration to the end of its block, and
 * the kernel's later formulas see it by name. */
#ifndef KERNWEAVE_STATEMENTS_H
#define KERNWEAVE_STATEMENTS_H

#include "base.h"

KW_BEGIN

/* target = value, for kw_kernel_add. The target is a cell, a scalar, a local, or a vector of
 * those; the whole right side is read first. */
KW_API kw_expr kw_assign(kw_expr target, kw_expr value);

/* Declares a local that holds `value` as it is now, and returns it. It has the value's type and
 * can be assigned again, unless the value is a literal without a type, which stays one. */
KW_API kw_expr kw_let(kw_kernel *kernel, const char *name, kw_expr value);

/* Declares `length` zeros for each point, to be subscripted with kw_at1. */
KW_API kw_expr kw_private_array(kw_kernel *kernel, const char *name, kw_type type, int64_t length);

/* Declares a constant table from `length` values of the type, which are copied into the source. */
KW_API kw_expr kw_table(kw_kernel *kernel, const char *name, kw_type type, const void *values,
                        int64_t length);

/* Each kw_kernel_if, kw_kernel_while and kw_kernel_for opens a block that kw_kernel_end closes. */
KW_API kw_status kw_kernel_if(kw_kernel *kernel, kw_expr condition);
KW_API kw_status kw_kernel_else(kw_kernel *kernel);
KW_API kw_status kw_kernel_while(kw_kernel *kernel, kw_expr condition);

/* Returns a KW_I64 counter that runs from `begin` up to `end`, which is evaluated at each trip. */
KW_API kw_expr kw_kernel_for(kw_kernel *kernel, const char *name, kw_expr begin, kw_expr end);

/* Starts a loop's last part, where kw_kernel_continue lands: the third clause of C's for. */
KW_API kw_status kw_kernel_step(kw_kernel *kernel);
KW_API kw_status kw_kernel_end(kw_kernel *kernel);

KW_API kw_status kw_kernel_break(kw_kernel *kernel);
KW_API kw_status kw_kernel_continue(kw_kernel *kernel);

/* Ends the kernel at this point. The point takes no part in later reductions. */
KW_API kw_status kw_kernel_return(kw_kernel *kernel);

typedef enum kw_atomic_op {
    KW_ATOMIC_ADD = 0,
    KW_ATOMIC_SUB = 1,
    KW_ATOMIC_EXCHANGE = 2,
    KW_ATOMIC_MIN = 3,
    KW_ATOMIC_MAX = 4
} kw_atomic_op;

/* Updates a 32- or 64-bit cell of an array or local array atomically, and returns a local with its
 * former value. Floats take KW_ATOMIC_ADD and KW_ATOMIC_SUB only. */
KW_API kw_expr kw_atomic(kw_kernel *kernel, kw_atomic_op op, kw_expr cell, kw_expr value);

/* Prints to standard output at each point, for debugging. `format` is printf's, with d, i, u, x,
 * X, o, e, f and g conversions of at most 16 values; sizes such as the l of %ld are not needed. */
KW_API kw_status kw_kernel_print(kw_kernel *kernel, const char *format, const kw_expr *values,
                                 int count);

KW_END

#endif
