/* The calls that say where a kernel runs. */
#include "kernel/edit.h"

#include "base/shape.h"
#include "data/index_list.h"

#include <inttypes.h>

#define MAX_COORDINATE (2 * KWG_MAX_EXTENT)

/* Ranges override the box, so they stay. */
static void set_box(kw_kernel *kernel, kwg_domain_kind kind, int rank, const int64_t begin[3],
                    const int64_t end[3])
{
    kwg_domain *domain = &kernel->ir.domain;
    domain->kind = kind;
    domain->rank = rank;
    kernel->draft.spanned = (kw_shape){0};
    for (int axis = 0; axis < 3; axis++) {
        domain->group_size[axis] = 0;
        if (!domain->ranged[axis]) {
            domain->begin[axis] = begin ? begin[axis] : 0;
            domain->end[axis] = end[axis];
        }
    }
    kernel->revision++;
}

static kw_status check_shape(kw_kernel *kernel, const kw_shape *shape, const char *owner)
{
    const kw_status status = kwi_shape_check(shape, owner);
    return status ? kwi_kernel_fail(kernel, status) : KW_OK;
}

kw_status kw_kernel_domain(kw_kernel *kernel, kw_shape shape)
{
    if (kwi_kernel_enter(kernel) || check_shape(kernel, &shape, "the domain"))
        return kwi_last_status();
    set_box(kernel, KWG_SHAPED, shape.rank, NULL, shape.extent);
    kernel->draft.spanned = shape;
    return KW_OK;
}

static kw_status enter_axis(kw_kernel *kernel, int axis)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status || (axis >= 0 && axis < 3))
        return status;
    return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT, "there is no axis %d; they are 0, 1 and 2", axis);
}

kw_status kw_kernel_range(kw_kernel *kernel, int axis, int64_t begin, int64_t end)
{
    const kw_status status = enter_axis(kernel, axis);
    if (status)
        return status;
    if (begin > end)
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "the range from %" PRId64 " to %" PRId64 " ends before it begins", begin,
                           end);
    if (begin < -MAX_COORDINATE || end > MAX_COORDINATE)
        return KWI_MISTAKE(kernel, KW_ERROR_LIMIT,
                           "the range from %" PRId64 " to %" PRId64
                           " passes the limit of 2^41 either side of 0",
                           begin, end);
    kwg_domain *domain = &kernel->ir.domain;
    if (domain->ranged[axis])
        kernel->range_revision += domain->begin[axis] != begin || domain->end[axis] != end;
    else
        kernel->revision++;
    domain->ranged[axis] = true;
    domain->begin[axis] = begin;
    domain->end[axis] = end;
    return KW_OK;
}

kw_status kw_kernel_stride(kw_kernel *kernel, int axis, int64_t step)
{
    const kw_status status = enter_axis(kernel, axis);
    if (status)
        return status;
    if (step < 1 || step > KWG_MAX_STEP)
        return KWI_MISTAKE(kernel, step < 1 ? KW_ERROR_ARGUMENT : KW_ERROR_LIMIT,
                           "a stride is from 1 to %" PRId64 ", not %" PRId64, KWG_MAX_STEP, step);
    kernel->revision += kernel->ir.domain.step[axis] != step;
    kernel->ir.domain.step[axis] = step;
    return KW_OK;
}

kw_status kw_kernel_sweep(kw_kernel *kernel, int axis, int direction)
{
    const kw_status status = enter_axis(kernel, axis);
    if (status)
        return status;
    if (direction < -1 || direction > 1)
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "a sweep's direction is 1 for up, -1 for down or 0 for none, not %d",
                           direction);
    kernel->revision += kernel->ir.domain.sweep[axis] != direction;
    kernel->ir.domain.sweep[axis] = (int8_t)direction;
    return KW_OK;
}

/* Each list takes the place of the one before, so a kernel that gets many stays small. */
static kw_status keep_list(kw_kernel *kernel, kwi_symbol *list)
{
    kwi_draft *draft = &kernel->draft;
    if (!draft->list_index && !KWG_RESERVE(&draft->arena, kernel->symbols))
        return kwi_kernel_fail(kernel, kwi_out_of_memory());
    kwi_symbol_keep(list);
    if (draft->list_index)
        kwi_symbol_release(kernel->symbols.at[draft->list_index - 1]);
    else
        draft->list_index = ++kernel->symbols.count;
    kernel->ir.domain.list = draft->list_index - 1;
    kernel->symbols.at[draft->list_index - 1] = list;
    return KW_OK;
}

kw_status kw_kernel_index_list(kw_kernel *kernel, kw_index_list *list)
{
    kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    if (!list)
        return kwi_kernel_blame(kernel, kwi_fail_null("index list"));
    if (list->array.symbol.context != kernel->context)
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT, "the index list belongs to another context");
    status = keep_list(kernel, &list->array.symbol);
    if (!status)
        set_box(kernel, KWG_LISTED, list->rank, list->begin, list->end);
    return status;
}

kw_status kw_kernel_groups(kw_kernel *kernel, kw_shape count, kw_shape size)
{
    if (kwi_kernel_enter(kernel) || check_shape(kernel, &count, "the count of groups") ||
        check_shape(kernel, &size, "the size of a group"))
        return kwi_last_status();
    if (count.rank != size.rank)
        return KWI_MISTAKE(kernel, KW_ERROR_SHAPE,
                           "the count of groups has rank %d, but their size has rank %d",
                           count.rank, size.rank);
    int64_t end[3];
    for (int axis = 0; axis < 3; axis++) {
        if (!size.extent[axis])
            return KWI_MISTAKE(kernel, KW_ERROR_SHAPE, "a group of %s has no points",
                               kwg_describe_shape(&size).text);
        if (count.extent[axis] > KWG_MAX_EXTENT / size.extent[axis])
            return KWI_MISTAKE(kernel, KW_ERROR_LIMIT,
                               "%s groups of %s pass the limit of 2^40 points along an axis",
                               kwg_describe_shape(&count).text, kwg_describe_shape(&size).text);
        end[axis] = count.extent[axis] * size.extent[axis];
    }
    set_box(kernel, KWG_GROUPED, count.rank, NULL, end);
    for (int axis = 0; axis < 3; axis++)
        kernel->ir.domain.group_size[axis] = size.extent[axis];
    return KW_OK;
}
