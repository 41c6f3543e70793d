/* Step formulas: a whole time step as array statements, and a builder for each kind.
 *
 * A statement ends before the next begins, and reads its whole right side before it writes. The
 * calls below append to a sequence, and can be mixed with those of kernweave/sequence.h. The
 * sequence keeps the first mistake until kw_sequence_clear. Shapes, halos and hazards are judged at
 * setup. */
#ifndef KERNWEAVE_STEP_H
#define KERNWEAVE_STEP_H

#include "base.h"
#include "halo.h"

KW_BEGIN

/* Appends the statements of a step formula. Names are resolved now: those of the sequence's
 * bindings, fields and earlier formulas, then the context's arrays and scalars. */
KW_API kw_status kw_sequence_formula(kw_sequence *sequence, const char *text);

/* Names an array, scalar or any expression for the sequence's later formulas. */
KW_API kw_status kw_sequence_bind(kw_sequence *sequence, const char *name, kw_expr value);

/* Runs a step formula once. Like kw_kernel_compute, it may return before the device is done. What
 * was built for the latest 32 texts is kept, until a name in one means another object. For a
 * field on several ranks, see kw_mpi_evaluate. */
KW_API kw_status kw_evaluate(kw_context *context, const char *text);

/* target = value. `like` may be NULL; otherwise it is a kernel without statements, whose domain,
 * ranges, strides, sweeps and options the statement takes. */
KW_API kw_status kw_sequence_assign(kw_sequence *sequence, kw_expr target, kw_expr value,
                                    kw_kernel *like);

/* Returns the value as it is at this step, computed at every point where the sequence's later
 * statements read it. Later formulas see it under `name`, which may be NULL. */
KW_API kw_expr kw_sequence_field(kw_sequence *sequence, const char *name, kw_expr value);

/* Appends a copy of a kernel, which runs point by point. Unlike one that is given to
 * kw_sequence_kernel, it may read the sequence's fields. */
KW_API kw_status kw_sequence_block(kw_sequence *sequence, kw_kernel *kernel);

/* Fills every face of the array that has a halo, as kw_halo_kernel does one. */
KW_API kw_status kw_sequence_halo(kw_sequence *sequence, kw_array *array, kw_boundary rule,
                                  kw_expr value);

/* Ends the run at this step when the condition holds. It may have reductions. */
KW_API kw_status kw_sequence_until(kw_sequence *sequence, kw_expr condition);

KW_END

#endif
