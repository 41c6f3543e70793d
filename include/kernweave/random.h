/* Counter-based random numbers. A value is set by the seed, the step and the point alone, so it is
 * the same at every width and thread count. For several draws at a point, use several steps. */
#ifndef KERNWEAVE_RANDOM_H
#define KERNWEAVE_RANDOM_H

#include "base.h"

KW_BEGIN

/* Philox4x32-10: four KW_U32 values from a counter of four and a key of two. */
KW_API kw_expr kw_philox(kw_expr counter, kw_expr key);

/* A KW_F32 or KW_F64 in [0, 1), and one from the standard normal distribution. `seed` and `step`
 * are integers. */
KW_API kw_expr kw_uniform(kw_context *context, kw_type type, kw_expr seed, kw_expr step);
KW_API kw_expr kw_normal(kw_context *context, kw_type type, kw_expr seed, kw_expr step);

KW_END

#endif
