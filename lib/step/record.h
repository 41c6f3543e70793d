/* What the formula parser needs of a sequence, beyond the public builders.
 *
 * Each statement is built in a new kernel, which may have a label and ranges by then, and which the
 * sequence keeps. A failure leaves its cause as that kernel's mistake or else as the thread's
 * error, and does not stick to the sequence. */
#ifndef KWI_STEP_RECORD_H
#define KWI_STEP_RECORD_H

#include "kernel/build.h"

/* Every call that appends statements starts with this. It gives the kernel without statements that
 * holds the sequence's names, or NULL after a failure, which has stuck. */
kw_kernel *kwi_steps_enter(kw_sequence *sequence);

kw_status kwi_steps_assign(kw_sequence *sequence, kw_kernel *kernel, kw_expr target, kw_expr value);
kw_status kwi_steps_block(kw_sequence *sequence, kw_kernel *kernel);
kw_status kwi_steps_until(kw_sequence *sequence, kw_kernel *kernel, kw_expr condition);
kw_status kwi_steps_swap(kw_sequence *sequence, kw_array *a, kw_array *b);
kw_status kwi_steps_name(kw_sequence *sequence, const char *name, kw_expr value);

/* The array that an expression is, whole and at the point; NULL for any other, and for a field. */
kw_array *kwi_steps_array(kw_expr e);

/* Whether all that was added to the kernel of names declares tables. */
bool kwi_steps_has_only_tables(const kw_kernel *scope);

/* A `variable` that is the same at all points can be assigned again. The name is for messages. */
kw_expr kwi_steps_field(kw_sequence *sequence, kw_kernel *kernel, const char *name, kw_expr value,
                        bool variable);

/* Fills those faces from `first` to `last` that have a halo, of which there must be one. */
kw_status kwi_steps_halo(kw_sequence *sequence, kw_array *array, kw_face first, kw_face last,
                         kw_boundary rule, kw_expr value);

/* constants.c: the value of a whole number that is made of literals and arrays' extents. */
kw_status kwi_steps_constant(const kw_sequence *sequence, kw_expr e, int64_t *value);

/* evaluations.c: runs a text once, with the sequence that `read` made of it now or earlier. */
typedef kw_status kwi_step_reader(kw_sequence *sequence, const char *text);
kw_status kwi_steps_evaluate(kw_context *context, const char *text, kwi_step_reader *read);

#endif
