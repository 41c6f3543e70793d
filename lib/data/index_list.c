#include "data/index_list.h"

#include "base/error.h"
#include "base/shape.h"
#include "context/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct point {
    int64_t at[3];
} point;

/* In the order of memory. */
static int compare_points(const void *left, const void *right)
{
    const int64_t *a = ((const point *)left)->at;
    const int64_t *b = ((const point *)right)->at;
    for (int axis = 2; axis >= 0; axis--)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return 0;
}

static kwg_phrase describe_point(const point *p, int rank)
{
    kwg_phrase phrase = {""};
    for (int axis = 0; axis < rank; axis++) {
        const size_t used = strlen(phrase.text);
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s%" PRId64, axis ? ", " : "",
                 p->at[axis]);
    }
    return phrase;
}

static bool is_within(const point *p, const kw_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (p->at[axis] < kwg_shape_begin(shape, axis) || p->at[axis] >= kwg_shape_end(shape, axis))
            return false;
    return true;
}

static kw_status sort_points(point *sorted, const kw_shape *shape, const int64_t *points,
                             int64_t count)
{
    for (int64_t n = 0; n < count; n++) {
        memcpy(sorted[n].at, points + n * shape->rank, (size_t)shape->rank * sizeof *points);
        if (!is_within(&sorted[n], shape))
            return kwi_fail(KW_ERROR_BOUNDS,
                            "point %" PRId64 " of the index list, (%s), is outside the shape %s", n,
                            describe_point(&sorted[n], shape->rank).text,
                            kwg_describe_shape(shape).text);
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_points);
    for (int64_t n = 1; n < count; n++)
        if (!compare_points(&sorted[n - 1], &sorted[n]))
            return kwi_fail(KW_ERROR_ARGUMENT, "the index list has a duplicate of the point (%s)",
                            describe_point(&sorted[n], shape->rank).text);
    return KW_OK;
}

static void find_box(kw_index_list *list, const point *points, int64_t count)
{
    for (int axis = 0; axis < 3; axis++) {
        list->begin[axis] = count ? points[0].at[axis] : 0;
        list->end[axis] = axis < list->rank ? list->begin[axis] : 1;
        for (int64_t n = 0; n < count; n++) {
            list->begin[axis] = kwg_min(list->begin[axis], points[n].at[axis]);
            list->end[axis] = kwg_max(list->end[axis], points[n].at[axis] + 1);
        }
    }
}

static kw_status upload(kw_index_list *list, const point *points, int64_t count)
{
    if (!count || !list->array.symbol.context->device.queue)
        return KW_OK;
    int64_t *by_axis = malloc((size_t)(count * list->rank) * sizeof *by_axis);
    if (!by_axis)
        return kwi_out_of_memory();
    for (int axis = 0; axis < list->rank; axis++)
        for (int64_t n = 0; n < count; n++)
            by_axis[axis * count + n] = points[n].at[axis];
    const kw_status status = kwi_array_store(&list->array, by_axis);
    free(by_axis);
    return status;
}

static kw_index_list *list_of(kw_context *context, int rank, const point *points, int64_t count)
{
    kw_index_list *list = calloc(1, sizeof *list);
    if (!list) {
        kwi_out_of_memory();
        return NULL;
    }
    if (kwi_array_init_unlisted(&list->array, context, KW_I64, kw_components(kw_1d(count), rank)))
        return NULL;
    list->rank = rank;
    find_box(list, points, count);
    if (!upload(list, points, count))
        return list;
    kw_index_list_free(list);
    return NULL;
}

static kw_status check_count(const kw_shape *shape, const int64_t *points, int64_t count)
{
    const kw_shape cells = kw_components(*shape, 1);
    if (count < 0 || count > KWG_MAX_EXTENT)
        return kwi_fail(KW_ERROR_ARGUMENT, "an index list cannot have %" PRId64 " points", count);
    if (count && !points)
        return kwi_fail(KW_ERROR_ARGUMENT, "the points of the index list are NULL");
    if (count > kwg_shape_cells(&cells))
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "an index list of %" PRId64
                        " points must have a duplicate, or leave the shape %s",
                        count, kwg_describe_shape(shape).text);
    return KW_OK;
}

kw_index_list *kw_index_list_new(kw_context *context, kw_shape shape, const int64_t *points,
                                 int64_t count)
{
    if (kwi_context_enter(context) || kwi_shape_check(&shape, "cannot make an index list") ||
        check_count(&shape, points, count))
        return kwi_unmade("index list");
    point *sorted = calloc((size_t)count + 1, sizeof *sorted);
    if (!sorted)
        return kwi_out_of_memory(), kwi_unmade("index list");
    kw_index_list *list = sort_points(sorted, &shape, points, count)
                              ? NULL
                              : list_of(context, shape.rank, sorted, count);
    free(sorted);
    return list ? list : kwi_unmade("index list");
}

void kw_index_list_free(kw_index_list *list)
{
    if (!list)
        return;
    kwi_context_settle(list->array.symbol.context);
    kwi_symbol_give_up(&list->array.symbol);
}
