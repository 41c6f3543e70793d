#include "analysis/overlap.h"

#include "analysis/domain.h"

#include <stdlib.h>
#include <string.h>

/* Whether cells of `size_a` and `size_b` units, starting in the two reaches, never meet. */
static bool reaches_apart(const kwg_reach *a, int64_t size_a, const kwg_reach *b, int64_t size_b)
{
    if (a->low > a->high || b->low > b->high || a->high + size_a <= b->low ||
        b->high + size_b <= a->low)
        return true;
    if (a->modulus == 1 || b->modulus == 1)
        return false;
    const int64_t modulus = kwg_gcd(a->modulus, b->modulus);
    const int64_t gap = modulus ? ((b->residue - a->residue) % modulus + modulus) % modulus : 0;
    return gap >= size_a && gap + size_b <= modulus;
}

static kwg_reach byte_reach(const kwg_unit *unit, const kwg_access *access)
{
    const kwg_object *root = &unit->objects.at[unit->objects.at[access->object].root];
    kwg_reach bytes = {root->layout.origin, root->layout.origin, 0, root->layout.origin};
    for (int axis = 0; axis < 4; axis++) {
        const kwg_reach *reach = &access->reach[axis];
        const int64_t stride = root->layout.stride[axis] * kwg_type_size(root->type);
        if (reach->low > reach->high)
            return *reach;
        bytes.low += reach->low * stride;
        bytes.high += reach->high * stride;
        if (reach->high - reach->low < kwg_max(1, reach->modulus)) {
            bytes.modulus =
                reach->low < reach->high ? kwg_gcd(bytes.modulus, stride) : bytes.modulus;
            bytes.residue += reach->low * stride;
        } else {
            bytes.modulus = kwg_gcd(bytes.modulus, reach->modulus * stride);
            bytes.residue += reach->residue % reach->modulus * stride;
        }
    }
    return bytes;
}

static bool same_cells(const kwg_object *a, const kwg_object *b)
{
    return a == b || (a->type == b->type && a->layout.origin == b->layout.origin &&
                      !memcmp(a->layout.stride, b->layout.stride, sizeof a->layout.stride) &&
                      !memcmp(&a->shape, &b->shape, offsetof(kw_shape, reserved)));
}

static kwg_affine in_root(const kwg_unit *unit, const kwg_access *access, int axis)
{
    const kwg_object *object = &unit->objects.at[access->object];
    return kwg_affine_add(kwg_affine_scale(access->index[axis], object->step[axis]),
                          kwg_affine_constant(object->first[axis]));
}

/* The axes of the box along which equal values of the index mean equal points: all that it moves
 * with, if like the digits of a number each outweighs all lighter ones together. */
static unsigned pinned_axes(const kwg_affine *index, const kwg_box *box)
{
    int64_t weight[3];
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++)
        weight[axis] = box->count[axis] > 1 ? llabs(index->coefficient[axis]) * box->step[axis] : 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t lighter = 0;
        for (int other = 0; other < 3; other++)
            if (other != axis && weight[other] <= weight[axis])
                lighter += weight[other] * (box->count[other] - 1);
        if (weight[axis] && lighter >= weight[axis])
            return 0;
        axes |= weight[axis] ? 1U << axis : 0;
    }
    return axes;
}

static bool meet_pointwise(const kwg_unit *unit, const kwg_access *a, const kwg_access *b,
                           const kwg_box *box, bool one_body)
{
    unsigned unpinned = 0;
    for (int axis = 0; axis < 3; axis++)
        unpinned |= box->count[axis] > 1 ? 1U << axis : 0;
    for (int axis = 0; axis < 4 && unpinned; axis++) {
        const kwg_affine left = in_root(unit, a, axis), right = in_root(unit, b, axis);
        const bool one_value =
            one_body && a->object == b->object && a->value[axis] == b->value[axis];
        if (kwg_affine_equal(&left, &right) || (one_value && left.unknown != KWG_OPAQUE))
            unpinned &= ~pinned_axes(&left, box);
    }
    return !unpinned;
}

kwg_meeting kwg_meet(const kwg_unit *unit, const kwg_access *a, const kwg_kernel *of_a,
                     const kwg_access *b, const kwg_kernel *of_b, bool carried)
{
    const kwg_object *first = &unit->objects.at[a->object], *second = &unit->objects.at[b->object];
    if (first->kind != KWG_ARRAY || second->kind != KWG_ARRAY ||
        (first->memory != second->memory && !carried))
        return KWG_APART;
    if (first->memory == second->memory &&
        !same_cells(&unit->objects.at[first->root], &unit->objects.at[second->root])) {
        const kwg_reach left = byte_reach(unit, a), right = byte_reach(unit, b);
        return reaches_apart(&left, kwg_type_size(first->type), &right, kwg_type_size(second->type))
                   ? KWG_APART
                   : KWG_CROSSING;
    }
    for (int axis = 0; axis < 4; axis++)
        if (reaches_apart(&a->reach[axis], 1, &b->reach[axis], 1))
            return KWG_APART;
    const bool comparable = a->phase == KWG_POINTS && b->phase == KWG_POINTS &&
                            (of_a == of_b || kwg_same_domain(of_a, of_b));
    return comparable && meet_pointwise(unit, a, b, &of_a->box, of_a == of_b && !carried)
               ? KWG_POINTWISE
               : KWG_CROSSING;
}
