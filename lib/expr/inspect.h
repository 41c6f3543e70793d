/* What the layers that are written on the public builders need to know of an expression. */
#ifndef KWI_INSPECT_H
#define KWI_INSPECT_H

#include "base/error.h"
#include "base/limits.h"

#include <kernweave.h>

/* Poison that carries the thread's last error; and both at once. */
kw_expr kwi_poison(void);
#define KWI_POISON(status, ...) (kwi_fail(status, __VA_ARGS__), kwi_poison())

/* Sets no error, unlike kw_expr_status. */
bool kwi_is_poison(kw_expr e);

/* The context of a valid expression; NULL for a literal. */
kw_context *kwi_expr_context(kw_expr e);

/* Of a valid single value. A literal without a type has the one it would take alone. */
kw_type kwi_expr_type(kw_expr e);
bool kwi_is_untyped(kw_expr e);

/* Whether `e` is a literal, with or without a type, and its value, rounded to a double. */
bool kwi_literal_value(kw_expr e, double *value);

/* kw_convert, where no cast is written: in a declaration, an argument or a function's result. */
kw_expr kwi_coerce(kw_type type, kw_expr x);

/* Writes the entries of a valid expression, row by row, and returns their number. */
int kwi_entries(kw_expr e, kw_expr entries[KWI_MAX_ENTRIES]);

/* The operator table. Every function of kernweave/operators.h that takes only expressions is in
 * it under its own name, less "kw_"; a binary operator is also there under its C spelling, with
 * C's precedence, from 1 (||) to 10 (*). Look-ups return NULL if there is none. */
typedef struct kwg_operator kwg_operator;
const kwg_operator *kwi_operator_named(const char *name);
const kwg_operator *kwi_operator_spelt(const char *symbol, int *precedence);
const char *kwi_operator_name(int index); /* to list them: NULL past the last */
int kwi_operator_arity(const kwg_operator *op);
kw_expr kwi_apply(const kwg_operator *op, const kw_expr *operands);

/* kw_sum and its like, by the kwg_op that combines. `context` may be NULL; it lets a literal's
 * reduction be used like any other. */
kw_expr kwi_reduce(kw_context *context, int op, kw_expr e);
kw_expr kwi_cumsum(kw_context *context, kw_expr e, int axis);

/* The shape of a private array, local array or table; false for any other expression. */
bool kwi_local_shape(kw_expr e, kw_shape *shape, bool *shared_by_group);

typedef enum kwi_lookup { KWI_UNKNOWN, KWI_LOCAL, KWI_BOUND, KWI_OBJECT, KWI_AMBIGUOUS } kwi_lookup;

/* The user's function of that name; `*function` is set for KWI_OBJECT. */
kwi_lookup kwi_function_lookup(kw_context *context, const char *name, kw_function **function);

/* kw_extent for an expression that is an array, or one of its components, at the point. */
kw_expr kwi_extent_of(kw_expr array, int axis);

/* The shape of an expression that is a whole array at the point; false for any other. */
bool kwi_shape_of(kw_expr array, kw_shape *shape);

#endif
