/* Fills and copies, as kernels that a context keeps for the next call. */
#include "base/error.h"
#include "context/context.h"
#include "data/array.h"
#include "data/scalar.h"
#include "kernel/kernel.h"
#include "run/sequence.h"

#include <stdlib.h>

enum { MAX_KEPT = 64 };

/* A copy, or without `from` a fill. The latest used is first. */
typedef struct kwi_bulk {
    struct kwi_bulk *next;
    const kw_array *to, *from;
    kw_scalar *value;
    kw_kernel *kernel;
} job;

static void free_job(job **link)
{
    job *gone = *link;
    *link = gone->next;
    kw_kernel_free(gone->kernel);
    kw_scalar_free(gone->value);
    free(gone);
}

static void forget_array(kw_context *context, const kw_array *array)
{
    for (job **link = &context->bulk; *link;) {
        if (!array || (*link)->to == array || (*link)->from == array)
            free_job(link);
        else
            link = &(*link)->next;
    }
}

/* The value is `from`, or failing that `value`. */
static kw_kernel *assigning_kernel(kw_array *to, kw_array *from, kw_scalar *value)
{
    kw_context *context = to->symbol.context;
    kw_kernel *kernel = kw_kernel_new(context, from ? "copy" : "fill");
    if (!kernel || kw_scope_begin(context)) {
        kw_kernel_free(kernel);
        return NULL;
    }
    const kw_expr source = from ? kw_of_array(from) : kw_of_scalar(value);
    const kw_status status = kw_kernel_add(kernel, kw_assign(to, source));
    kw_scope_end(context);
    if (!status)
        return kernel;
    kw_kernel_free(kernel);
    return NULL;
}

static job *new_job(kw_array *to, kw_array *from)
{
    job *made = malloc(sizeof *made);
    if (!made) {
        kwi_out_of_memory();
        return NULL;
    }
    *made = (job){.to = to, .from = from};
    if (!from)
        made->value = kwi_scalar_new_unlisted(to->symbol.context, kwg_value_type(to->symbol.type));
    if (from || made->value)
        made->kernel = assigning_kernel(to, from, made->value);
    if (!made->kernel) {
        free_job(&made);
        return NULL;
    }
    return made;
}

static job *job_for(kw_array *to, kw_array *from)
{
    kw_context *context = to->symbol.context;
    job **link = &context->bulk;
    context->hooks.forget_array = forget_array;
    for (int kept = 1; *link && ((*link)->to != to || (*link)->from != from); kept++) {
        if (kept < MAX_KEPT)
            link = &(*link)->next;
        else
            free_job(link);
    }
    job *found = *link ? *link : new_job(to, from);
    if (!found)
        return NULL;
    *link = found->next;
    found->next = context->bulk;
    context->bulk = found;
    return found;
}

static kw_status enter_usable(const kw_array *array)
{
    if (kwi_array_enter(array) || kwi_array_check_cells(array))
        return kwi_last_status();
    return kwi_array_check_unmapped(array);
}

static bool is_empty(const kw_array *array)
{
    const int64_t *extent = array->symbol.shape.extent;
    return !extent[0] || !extent[1] || !extent[2];
}

kw_status kw_array_fill(kw_array *array, double value)
{
    if (enter_usable(array))
        return kwi_last_status();
    uint64_t bits = kwg_real_bits(value);
    if (!kwi_convert_exactly(&bits, KW_F64, array->symbol.type))
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot fill %s with %.17g: its type is %s",
                        array->label.text, value, kwg_type_name(array->symbol.type));
    if (is_empty(array))
        return KW_OK;
    const job *fill = job_for(array, NULL);
    if (!fill || kw_scalar_set(fill->value, value))
        return kwi_last_status();
    return kw_kernel_compute(fill->kernel);
}

kw_status kw_array_copy(kw_array *to, kw_array *from)
{
    if (!to || !from)
        return kwi_fail_null("array");
    if (kwi_array_check_pair(to, from, "copy", false) || enter_usable(to) || enter_usable(from))
        return kwi_last_status();
    if (to == from || is_empty(to))
        return KW_OK;
    const job *copy = job_for(to, from);
    const kw_status status = copy ? kw_kernel_compute(copy->kernel) : kwi_last_status();
    if (status == KW_ERROR_HAZARD)
        return kwi_fail(status, "cannot copy: %s and %s overlap; copy by way of a third array",
                        to->label.text, from->label.text);
    return status;
}

kw_status kw_sequence_copy(kw_sequence *sequence, kw_array *to, kw_array *from)
{
    if (kwi_sequence_enter_with(sequence, (kwi_symbol *)to, "array") ||
        kwi_sequence_enter_with(sequence, (kwi_symbol *)from, "array"))
        return kwi_last_status();
    kw_kernel *copy =
        kwi_array_check_pair(to, from, "copy", false) ? NULL : assigning_kernel(to, from, NULL);
    const kw_status status = copy ? kw_sequence_kernel(sequence, copy) : kwi_last_status();
    kw_kernel_free(copy);
    return kwi_sequence_fail(sequence, status);
}
