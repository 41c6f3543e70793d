/* A vector or matrix taken apart, for the algebra that is written on the builders. */
#ifndef KWI_ALGEBRA_H
#define KWI_ALGEBRA_H

#include "expr/inspect.h"

typedef struct kwi_matrix {
    kw_context *context; /* NULL for a single literal */
    int rows, columns;
    kw_expr at[KWI_MAX_ENTRIES]; /* row by row */
} kwi_matrix;

/* These are false for poison, or a matrix that is not square, and set the error. */
bool kwi_unpack(kw_expr e, kwi_matrix *m);
bool kwi_unpack_square(const char *function, kw_expr e, kwi_matrix *m);

kw_expr kwi_pack(const kwi_matrix *m);

/* Single values make a vector, and vectors the rows of a matrix. */
kw_expr kwi_stack(kw_context *context, const kw_expr *items, int count);

/* Poison: "`function` takes `expected`", and the sizes that it was given. `b` may be NULL. */
kw_expr kwi_mismatch(const char *function, const char *expected, const kwi_matrix *a,
                     const kwi_matrix *b);

/* The widest float type among the entries that have one; without any, KW_F64. `b` may be NULL. */
kw_type kwi_real_type(const kwi_matrix *a, const kwi_matrix *b);

/* Whether all entries are literals without a type, and whether any is real. */
bool kwi_is_bare(const kwi_matrix *m);
bool kwi_has_floats(const kwi_matrix *m);

/* Converts the entries to a float type. Bare literals alone stay so, and become real. */
void kwi_make_real(kwi_matrix *m, kw_type type);

static inline int kwi_entry_count(const kwi_matrix *m)
{
    return m->rows * m->columns;
}

#endif
