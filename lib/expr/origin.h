/* What a value was computed from, where its type does not tell and a slip may follow.
 *
 * The / of bare integers is real, but C's truncates. So such a quotient, and what is computed from
 * it and from integers alone, is marked until it meets a real number. The / of typed integers does
 * truncate, so one that looks like a fraction is marked until it meets another integer. A mark is
 * in a literal's `aux`, an operator's `bits` or a symbol, and changes no value. */
#ifndef KWI_ORIGIN_H
#define KWI_ORIGIN_H

#include "ir/operators.h"

typedef enum kwi_origin {
    KWI_UNMARKED,
    KWI_EXACT_QUOTIENT, /* C has the same value, as an integer */
    KWI_QUOTIENT,       /* C has this value, truncated */
    KWI_FROM_QUOTIENT,  /* C has another value */
    KWI_TRUTH,          /* 1 or 0, from a comparison */
    KWI_STAIRS,         /* i/8: only setup can tell whether the domain has a second step */
    KWI_FRACTION,       /* i/nx or sum(n)/count, which nobody wants truncated in a real */
    KWI_RECIPROCAL      /* 1/nx, likewise, whatever integers it meets on the way */
} kwi_origin;

/* Of a single value. */
kwi_origin kwi_origin_of(kw_expr e);

/* The mark for an operator's result; and `result` with that mark. */
kwi_origin kwi_result_origin(kwg_op op, const kw_expr *operands);
kw_expr kwi_marked(kw_expr result, kwi_origin origin);

/* Lets the variables among a target's entries remember the origins of their new values. A variable
 * that has a type of its own makes a quotient a real number. */
void kwi_note_origins(kw_expr target, kw_expr value, bool has_type);

static inline bool kwi_differs_from_c(kwi_origin origin)
{
    return origin == KWI_QUOTIENT || origin == KWI_FROM_QUOTIENT;
}

static inline bool kwi_is_truncated(kwi_origin origin)
{
    return origin >= KWI_STAIRS;
}

/* Poison, for a real quotient that is used as an integer, and for the reverse. */
kw_expr kwi_ambiguous_quotient(void);
kw_expr kwi_truncated_fraction(void);

#endif
