/* Operators on literals. */
#ifndef KWI_FOLD_H
#define KWI_FOLD_H

#include "expr/value.h"

/* Applies an operator that is neither composite, logic nor a select, working in `type`. Bare
 * integers combine exactly, and give poison where the result passes 64 bits. No integer divisor is
 * zero. */
kw_expr kwi_fold(kwg_op op, unsigned type, const kw_expr *literals);

/* Whether an integer literal has a value of an integer type. */
bool kwi_fits(kw_expr literal, kw_type type);

#endif
