#include "ir/affine.h"

#include <string.h>

#define MAX_OFFSET (2 * KWG_MAX_EXTENT)

static const kwg_affine opaque = {.unknown = KWG_OPAQUE};

static bool within(int64_t value, int64_t limit)
{
    return -limit <= value && value <= limit;
}

kwg_affine kwg_affine_constant(int64_t value)
{
    return within(value, MAX_OFFSET) ? (kwg_affine){.offset = value}
                                     : (kwg_affine){.unknown = KWG_SHIFTED};
}

kwg_affine kwg_affine_add(kwg_affine a, kwg_affine b)
{
    a.unknown = a.unknown > b.unknown ? a.unknown : b.unknown;
    a.sized |= b.sized;
    a.offset += b.offset;
    for (int axis = 0; axis < 3; axis++) {
        a.coefficient[axis] += b.coefficient[axis];
        if (!within(a.coefficient[axis], KWG_MAX_STEP))
            return opaque;
    }
    return within(a.offset, MAX_OFFSET) && a.unknown != KWG_OPAQUE ? a : opaque;
}

kwg_affine kwg_affine_scale(kwg_affine a, int64_t factor)
{
    if (!within(factor, MAX_OFFSET) || __builtin_mul_overflow(a.offset, factor, &a.offset))
        return opaque;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t scaled = a.coefficient[axis] * factor;
        if (!within(scaled, KWG_MAX_STEP))
            return opaque;
        a.coefficient[axis] = (int32_t)scaled;
    }
    return within(a.offset, MAX_OFFSET) ? a : opaque;
}

bool kwg_affine_moves(const kwg_affine *a)
{
    return a->coefficient[0] || a->coefficient[1] || a->coefficient[2];
}

bool kwg_affine_is_constant(const kwg_affine *a)
{
    return a->unknown == KWG_EXACT && !kwg_affine_moves(a);
}

bool kwg_affine_equal(const kwg_affine *a, const kwg_affine *b)
{
    return a->unknown == KWG_EXACT && b->unknown == KWG_EXACT && a->offset == b->offset &&
           !memcmp(a->coefficient, b->coefficient, sizeof a->coefficient);
}

bool kwg_affine_is_shift(const kwg_affine *a, int axis)
{
    for (int other = 0; other < 3; other++)
        if (a->coefficient[other] != (other == axis))
            return false;
    return a->unknown != KWG_OPAQUE;
}

kwg_interval kwg_affine_range(const kwg_affine *a, const kwg_box *box)
{
    kwg_interval range = {a->offset, a->offset};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t last = box->begin[axis] + (box->count[axis] - 1) * box->step[axis];
        const int64_t at_first = a->coefficient[axis] * box->begin[axis];
        const int64_t at_last = a->coefficient[axis] * last;
        range.low += kwg_min(at_first, at_last);
        range.high += kwg_max(at_first, at_last);
    }
    return range;
}

bool kwg_affine_inside(const kwg_affine *a, const kwg_box *box, const kw_shape *shape, int axis)
{
    return !kwg_box_points(box) || kwg_interval_inside(kwg_affine_range(a, box), shape, axis);
}

bool kwg_interval_inside(kwg_interval range, const kw_shape *shape, int axis)
{
    return range.low >= kwg_shape_begin(shape, axis) && range.high < kwg_shape_end(shape, axis);
}
