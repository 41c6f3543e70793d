#include "base/shape.h"

#include "base/error.h"
#include "base/limits.h"
#include "ir/unit.h"

#include <inttypes.h>

/* A shape made with a bad axis, or from NULL, says so in its spare room, for the call that uses it.
 */
enum { BAD_AXIS_MARK = 0, BAD_AXIS = 1, OF_NULL_MARK = 2 };

kw_shape kwi_shape_of_null(void)
{
    return (kw_shape){.reserved[OF_NULL_MARK] = 1};
}

kw_shape kwi_shared_shape(kw_shape shape)
{
    shape.reserved[KWI_GRID_MARK] = KWI_SHARED_MARK;
    shape.reserved[KWI_EXTENTS_MARK] = 0;
    return shape;
}

kw_shape kw_1d(int64_t nx)
{
    return (kw_shape){.rank = 1, .components = 1, .extent = {nx, 1, 1}};
}

kw_shape kw_2d(int64_t nx, int64_t ny)
{
    return (kw_shape){.rank = 2, .components = 1, .extent = {nx, ny, 1}};
}

kw_shape kw_3d(int64_t nx, int64_t ny, int64_t nz)
{
    return (kw_shape){.rank = 3, .components = 1, .extent = {nx, ny, nz}};
}

kw_shape kw_halo(kw_shape shape, int width)
{
    for (int axis = 0; axis < shape.rank && axis < 3; axis++)
        shape.halo[axis] = width;
    return shape;
}

kw_shape kw_axis_halo(kw_shape shape, int axis, int width)
{
    if (axis >= 0 && axis < shape.rank && axis < 3) {
        shape.halo[axis] = width;
    } else {
        shape.reserved[BAD_AXIS_MARK] = 1;
        shape.reserved[BAD_AXIS] = axis;
    }
    return shape;
}

kw_shape kw_components(kw_shape shape, int count)
{
    shape.components = count;
    return shape;
}

static bool is_well_formed(const kw_shape *shape)
{
    if (shape->rank < 1 || shape->rank > 3)
        return false;
    for (int axis = shape->rank; axis < 3; axis++)
        if (shape->extent[axis] != 1 || shape->halo[axis])
            return false;
    for (int n = 0; n < KWI_GRID_MARK; n++)
        if (shape->reserved[n])
            return false;
    return shape->reserved[KWI_GRID_MARK] > 0 || !shape->reserved[KWI_EXTENTS_MARK];
}

/* An empty axis counts as one cell, since the other axes still have strides. */
static bool is_too_large(const kw_shape *shape)
{
    int64_t cells = shape->components;
    for (int axis = 0; axis < 3; axis++) {
        if (shape->extent[axis] > KWG_MAX_EXTENT)
            return true;
        const int64_t length = kwg_max(1, shape->extent[axis] + 2 * (int64_t)shape->halo[axis]);
        if (length > KWI_MAX_CELLS / cells)
            return true;
        cells *= length;
    }
    return false;
}

kw_status kwi_shape_check(const kw_shape *shape, const char *owner)
{
    if (!shape->rank && shape->reserved[OF_NULL_MARK] == 1)
        return kwi_fail_null("array");
    if (shape->reserved[BAD_AXIS_MARK] == 1)
        return kwi_fail(KW_ERROR_SHAPE, "%s: kw_axis_halo was given axis %d of a %d-D shape", owner,
                        shape->reserved[BAD_AXIS], shape->rank);
    if (!is_well_formed(shape))
        return kwi_fail(KW_ERROR_SHAPE, "%s: the shape was not made by kw_1d, kw_2d or kw_3d",
                        owner);
    if (shape->components < 1 || shape->components > KWI_MAX_ENTRIES)
        return kwi_fail(KW_ERROR_SHAPE, "%s: a cell has 1 to %d components, not %d", owner,
                        KWI_MAX_ENTRIES, shape->components);
    for (int axis = 0; axis < 3; axis++)
        if (shape->extent[axis] < 0 || shape->halo[axis] < 0)
            return kwi_fail(KW_ERROR_SHAPE, "%s: the shape %s has a negative extent or halo", owner,
                            kwg_describe_shape(shape).text);
    if (is_too_large(shape))
        return kwi_fail(KW_ERROR_LIMIT,
                        "%s: the shape %s is too large: the limits are %" PRId64
                        " cells along an axis and %" PRId64 " in all",
                        owner, kwg_describe_shape(shape).text, KWG_MAX_EXTENT, KWI_MAX_CELLS);
    return KW_OK;
}
