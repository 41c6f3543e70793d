/* What the passes over a split sequence share: the compiler's view of its kernels on the whole
 * grid, refusals, and the objects that a plan makes for itself. */
#include "base/shape.h"
#include "kernel/copy.h"
#include "run/merger.h"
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

/* Why the statement cannot run on a block, or NULL. */
static const char *objection(const kwi_split *split, const kwg_statement *statement)
{
    const int along = statement->yield - KWG_YIELD_RUNNING;
    if (along >= 0 && along < 3)
        return kwi_has_ghosts(split, along)
                   ? "a running sum cannot cross a cut, or follow a periodic axis"
                   : NULL;
    return statement->verb > KWG_DO_RETURN || statement->yield
               ? "the ranks combine sums, products, minima and maxima, but not their places"
               : NULL;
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
        const kwg_statement *statement = &kernel->ir.statements[n];
        if (!is_local && (statement->folds || statement->yield))
            return false;
        if (is_local && objection(split, statement))
            kwi_split_refuse(split, &kernel->ir, statement, "%s", objection(split, statement));
        if (statement->folds && n + 1 < kernel->ir.statement_count)
            kwi_split_refuse(split, &kernel->ir, statement,
                             "a reduction into an array must be the last statement of its kernel");
    }
    return true;
}

/* The terms of a reduction along axes give the points, and its assignment has others. */
static void analyse(kwi_split *split, kwg_unit *unit, int index, kwg_footprint *footprint)
{
    kwg_kernel *kernel = &unit->kernels.at[index];
    const bool folds = kwi_folding_statement(kernel);
    kernel->statement_count -= folds;
    kwg_analyse(unit, index, footprint, kwi_split_arena(split), &split->plan->scratch);
    kernel->statement_count += folds;
}

/* Gathers the kernels among the steps, and analyses them. The footprints are by step. */
static kwg_footprint *survey(kwi_split *split, kwi_compiled *compiled, const kwi_step *steps,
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
            analyse(split, &compiled->unit, kernel, &footprints[n]);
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
    return keep(split, (kwi_symbol *)kw_array_new(split->partition->context, NULL, type,
                                                  kwi_shared_shape(shape)));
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

static void note_inputs(const kwi_split *split, const kwg_footprint *footprint, kwg_map *seen)
{
    kwi_split_plan *plan = split->plan;
    for (int n = 0; n < footprint->scalars.count; n++) {
        const kwg_scalar_access *access = &footprint->scalars.at[n];
        if (access->uses != KWG_ASSIGNED && !kwg_map_find(seen, (uint64_t)access->object))
            *KWG_PUSH(kwi_split_arena(split), plan->inputs) =
                (kw_scalar *)plan->recorded.symbols.at[access->object];
        kwg_map_put(seen, (uint64_t)access->object, 1);
    }
}

static void check_swap(const kwi_split *split, const kwi_step *swap)
{
    const kw_array *pair[] = {swap->array, swap->other};
    for (int n = 0; n < 2; n++)
        if (kwi_is_spread(split, &pair[n]->symbol) && !kwi_is_spread(split, &pair[!n]->symbol))
            kwg_refuse(
                kwi_split_arena(split)->escape, KW_ERROR_SHAPE,
                "%s is a part of a field and %s is not, so they cannot be swapped; make both "
                "from kw_mpi_shape",
                pair[n]->label.text, pair[!n]->label.text);
}

typedef KWG_LIST(kwi_step) step_list;

static void flatten(const kwi_split *split, const kwi_executable *list, step_list *steps)
{
    kwg_arena *arena = kwi_split_arena(split);
    *KWG_PUSH(arena, split->plan->recorded.watches) = (kwi_watch){&list->revision, list->revision};
    for (const kwi_step *step = list->steps; step < list->steps + list->step_count; step++) {
        switch (step->kind) {
        case KWI_MERGER:
            flatten(split, &step->merger->executable, steps);
            break;
        case KWI_SWAP:
            check_swap(split, step);
            *KWG_PUSH(arena, *steps) = *step;
            break;
        case KWI_SPLIT:
        case KWI_KERNEL:
        case KWI_UNTIL:
        case KWI_WRITE:
        case KWI_READ:
        case KWI_CALL:
        case KWI_OVERLAP:
            *KWG_PUSH(arena, *steps) = *step;
            break;
        default:
            kwg_refuse(arena->escape, KW_ERROR_SHAPE,
                       "a hand-written kernel cannot be split over ranks, since its accesses are "
                       "unknown; launch it from a host call, where it works on the rank's block");
        }
    }
}

void kwi_find_stages(kwi_split *split)
{
    kwi_split_plan *plan = split->plan;
    kwg_arena *arena = kwi_split_arena(split);
    step_list steps = {0};
    kwg_map seen = {.arena = arena};
    flatten(split, &split->sequence->executable, &steps);
    const kwg_footprint *footprints = survey(split, &plan->recorded, steps.at, steps.count);
    for (int n = 0; n < steps.count; n++) {
        note_inputs(split, &footprints[n], &seen);
        if (footprints[n].kernel)
            kwi_divide_kernel(split, steps.at[n].kernel, &footprints[n]);
        else
            KWG_PUSH(arena, plan->stages)->step = steps.at[n];
    }
    kwi_step *staged = KWG_NEW(arena, kwi_step, plan->stages.count + 1);
    for (int n = 0; n < plan->stages.count; n++)
        staged[n] = plan->stages.at[n].step;
    footprints = survey(split, &plan->staged, staged, plan->stages.count);
    for (int n = 0; n < plan->stages.count; n++)
        plan->stages.at[n].footprint = footprints[n].kernel ? &footprints[n] : NULL;
}
