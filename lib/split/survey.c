/* What the passes over a split sequence share: the compiler's view of its kernels on the whole
 * grid, refusals, and the objects that a plan makes for itself. */
#include "kernel/copy.h"
#include "split/split.h"

#include <stdarg.h>
#include <stdio.h>

void kwi_split_check(const kwi_split *split, bool succeeded)
{
    if (!succeeded)
        kwg_refuse(kwi_split_arena(split)->escape, kwi_last_status(), "%s", "");
}

void kwi_split_refuse(const kwi_split *split, const kwg_kernel *kernel,
                      const kwg_statement *statement, const char *format, ...)
{
    char cause[KWG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    kwg_refuse_kernel(kwi_split_arena(split)->escape, KW_ERROR_SHAPE, kernel, statement,
                      "it cannot be split over ranks: %s", cause);
}

bool kwi_is_spread(const kwi_split *split, const kwi_symbol *symbol)
{
    if (symbol->kind != KWG_ARRAY)
        return false;
    const kw_array *array = (const kw_array *)symbol;
    return array->temporary ? kwg_map_find(&split->plan->spread, (uintptr_t)array) != NULL
                            : kwi_is_part(split->partition, &symbol->shape);
}

int kwi_part_index(kwi_split *split, kw_array *array)
{
    kwi_split_plan *plan = split->plan;
    if (!array || array->temporary || !kwi_is_spread(split, &array->symbol))
        return -1;
    for (int n = 0; n < plan->parts.count; n++)
        if (plan->parts.at[n].array == array->root)
            return n;
    KWG_PUSH(kwi_split_arena(split), plan->parts)->array = array->root;
    return plan->parts.count - 1;
}

static void check_view(const kwi_split *split, const kw_kernel *kernel, const kw_array *view)
{
    const bool of_part = kwi_is_part(split->partition, &view->root->symbol.shape);
    bool whole = of_part == kwi_is_part(split->partition, &view->symbol.shape);
    for (int axis = 0; axis < 3 && of_part; axis++)
        whole &= !view->first[axis] && view->step[axis] == 1;
    if (!whole)
        kwi_split_refuse(split, &kernel->ir, NULL,
                         "the view %s %s; use the array itself, with a range or subscripts",
                         view->label.text,
                         of_part ? "has only some cells of a block"
                                 : "has the block's extents, but its array has not");
}

static bool is_plain(const kwg_statement *statement)
{
    return statement->verb <= KWG_DO_RETURN && !statement->folds && !statement->yield;
}

/* A kernel that names no part and no temporary runs as it is, whatever it holds. Of the others,
 * only what is known to mean the same on a block gets through. */
static bool can_be_analysed(const kwi_split *split, const kw_kernel *kernel)
{
    bool is_local = false;
    for (int n = 0; n < kernel->symbols.count; n++) {
        const kwi_symbol *symbol = kernel->symbols.at[n];
        if (symbol->kind != KWG_ARRAY)
            continue;
        check_view(split, kernel, (const kw_array *)symbol);
        is_local |= ((const kw_array *)symbol)->temporary || kwi_is_spread(split, symbol);
    }
    if (is_local && kernel->ir.domain.kind > KWG_SHAPED)
        kwi_split_refuse(split, &kernel->ir, NULL,
                         "an index list or work-groups belong to one block; use a mask and if");
    for (int n = 0; n < kernel->ir.statement_count; n++) {
        if (is_plain(&kernel->ir.statements[n]))
            continue;
        if (is_local)
            kwi_split_refuse(split, &kernel->ir, &kernel->ir.statements[n],
                             "the ranks combine only sums, products, minima and maxima of all "
                             "points");
        return false;
    }
    return true;
}

kwg_footprint *kwi_split_survey(kwi_split *split, kwi_compiled *compiled, const kwi_step *steps,
                                int count)
{
    kwg_arena *arena = kwi_split_arena(split);
    kwi_executable *kernels = KWG_NEW(arena, kwi_executable, 1);
    kernels->context = compiled->context = split->partition->context;
    kernels->partition = split->partition;
    kernels->steps = KWG_NEW(arena, kwi_step, count + 1);
    for (int n = 0; n < count; n++)
        if (steps[n].kind == KWI_KERNEL)
            kernels->steps[kernels->step_count++] = steps[n];
    kwi_gather_unit(compiled, kernels, &split->plan->scratch);
    kwg_footprint *footprints = KWG_NEW(arena, kwg_footprint, count + 1);
    for (int n = 0, kernel = 0; n < count; kernel += steps[n++].kind == KWI_KERNEL)
        if (steps[n].kind == KWI_KERNEL && can_be_analysed(split, steps[n].kernel))
            kwg_analyse(&compiled->unit, kernel, &footprints[n], arena, &split->plan->scratch);
    return footprints;
}

kw_kernel *kwi_split_copy(kwi_split *split, const kw_kernel *kernel)
{
    kwi_split_plan *plan = split->plan;
    (void)KWG_RESERVE(kwi_split_arena(split), plan->kernels);
    kw_kernel *copy = kwi_kernel_copy(kernel, 0, NULL, NULL);
    kwi_split_check(split, copy);
    return plan->kernels.at[plan->kernels.count++] = copy;
}

static void *keep(kwi_split *split, kwi_symbol *symbol)
{
    kwi_split_check(split, symbol);
    return split->plan->hidden.at[split->plan->hidden.count++] = symbol;
}

kw_scalar *kwi_split_scalar(kwi_split *split, kw_type type)
{
    (void)KWG_RESERVE(kwi_split_arena(split), split->plan->hidden);
    return keep(split, (kwi_symbol *)kwi_scalar_new_unlisted(split->partition->context, type));
}

kw_array *kwi_split_array(kwi_split *split, kw_type type, kw_shape shape)
{
    (void)KWG_RESERVE(kwi_split_arena(split), split->plan->hidden);
    return keep(split, (kwi_symbol *)kw_array_new(split->partition->context, NULL, type, shape));
}

void kwi_split_pin(kw_kernel *kernel, int rank, const kwg_box *box)
{
    kwg_domain *domain = &kernel->ir.domain;
    if (domain->kind > KWG_SHAPED || !rank)
        return;
    kernel->draft.placed = true;
    domain->kind = KWG_SHAPED;
    domain->rank = rank;
    for (int axis = 0; axis < 3; axis++) {
        domain->begin[axis] = box->begin[axis];
        domain->end[axis] =
            box->begin[axis] + kwg_max(0, (box->count[axis] - 1) * box->step[axis] + 1);
        domain->ranged[axis] |= box->begin[axis] != 0;
    }
}
