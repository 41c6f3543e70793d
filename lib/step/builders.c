/* The public builders of statements, whose failures stick to the sequence. */
#include "kernel/edit.h"
#include "step/state.h"

/* Frees the statement's kernel, whose name would say nothing in a message. */
static kw_status conclude(kw_sequence *sequence, kw_kernel *kernel, kw_status status)
{
    if (status && kernel && kwi_kernel_mistake(kernel))
        kwi_fail(status, "%s", kwi_kernel_mistake(kernel));
    kw_kernel_free(kernel);
    return kwi_sequence_fail(sequence, status);
}

static kw_kernel *new_kernel(kw_sequence *sequence)
{
    return kwi_steps_enter(sequence) ? kw_kernel_new(sequence->executable.context, NULL) : NULL;
}

static kw_kernel *copy_of(kw_sequence *sequence, kw_kernel *kernel)
{
    if (!kwi_steps_enter(sequence) || kwi_executable_admit_kernel(&sequence->executable, kernel))
        return NULL;
    return kwi_kernel_copy(kernel, 0, NULL, NULL);
}

kw_status(kw_sequence_bind)(kw_sequence *sequence, const char *name, kw_expr value)
{
    return kwi_sequence_fail(sequence, kwi_steps_enter(sequence)
                                           ? kwi_steps_name(sequence, name, value)
                                           : kwi_last_status());
}

kw_status(kw_sequence_assign)(kw_sequence *sequence, kw_expr target, kw_expr value, kw_kernel *like)
{
    kw_kernel *kernel = like ? copy_of(sequence, like) : new_kernel(sequence);
    if (kernel && kernel->ir.statement_count)
        return conclude(sequence, kernel,
                        kwi_fail(KW_ERROR_ARGUMENT,
                                 "the kernel that gives a statement its domain must be empty"));
    return conclude(sequence, kernel,
                    kernel ? kwi_steps_assign(sequence, kernel, target, value) : kwi_last_status());
}

kw_expr(kw_sequence_field)(kw_sequence *sequence, const char *name, kw_expr value)
{
    kw_kernel *kernel = new_kernel(sequence);
    if (!kernel)
        return conclude(sequence, NULL, kwi_last_status()), kwi_poison();
    const kw_expr field = kwi_steps_field(sequence, kernel, name, value, false);
    kw_status status = kw_expr_status(field);
    if (!status && name)
        status = kwi_steps_name(sequence, name, field);
    return conclude(sequence, kernel, status) ? kwi_poison() : field;
}

kw_status kw_sequence_block(kw_sequence *sequence, kw_kernel *kernel)
{
    kw_kernel *copy = copy_of(sequence, kernel);
    return conclude(sequence, copy, copy ? kwi_steps_block(sequence, copy) : kwi_last_status());
}

kw_status(kw_sequence_halo)(kw_sequence *sequence, kw_array *array, kw_boundary rule, kw_expr value)
{
    if (!kwi_steps_enter(sequence) ||
        kwi_sequence_enter_with(sequence, (kwi_symbol *)array, "array"))
        return kwi_last_status();
    return kwi_sequence_fail(sequence,
                             kwi_steps_halo(sequence, array, KW_I_LOW, KW_K_HIGH, rule, value));
}

kw_status(kw_sequence_until)(kw_sequence *sequence, kw_expr condition)
{
    kw_kernel *kernel = new_kernel(sequence);
    return conclude(sequence, kernel,
                    kernel ? kwi_steps_until(sequence, kernel, condition) : kwi_last_status());
}
