#include "analysis/domain.h"

#include <string.h>

static const char axis_names[] = "ijk";

static bool is_at_point(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *in)
{
    if (!in->live || !kwg_is_access(in) || unit->objects.at[in->object].kind != KWG_ARRAY)
        return false;
    for (int axis = 0; axis < unit->objects.at[in->object].shape.rank; axis++)
        if (!kwg_affine_is_shift(&body->code.at[in->operand[axis]].affine, axis))
            return false;
    return true;
}

/* Stores come before reads, and among reads a higher rank before a lower. */
static int claim_of(const kwg_unit *unit, const kwg_instruction *in)
{
    return in->op == KWG_STORE ? 4 : unit->objects.at[in->object].shape.rank;
}

static bool agree(const kwg_kernel *kernel, const kw_shape *a, const kw_shape *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (!kernel->domain.ranged[axis] && a->extent[axis] != b->extent[axis])
            return false;
    return a->rank == b->rank;
}

static const kwg_object *defining_array(const kwg_unit *unit, const kwg_kernel *kernel,
                                        const kwg_body *body)
{
    const kwg_instruction *best = NULL;
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++)
        if (is_at_point(unit, body, in) && (!best || claim_of(unit, in) > claim_of(unit, best)))
            best = in;
    if (!best)
        return NULL;
    const kwg_object *chosen = &unit->objects.at[best->object];
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
        if (!is_at_point(unit, body, in) || claim_of(unit, in) != claim_of(unit, best))
            continue;
        const kwg_object *other = &unit->objects.at[in->object];
        if (!agree(kernel, &chosen->shape, &other->shape))
            kwg_refuse_kernel(
                body->arena->escape, KW_ERROR_SHAPE, kernel, in->statement,
                "the arrays that it %s set its domain, and must agree: %s is %s, but %s is %s; "
                "give it a range or a domain, or use two kernels",
                in->op == KWG_STORE ? "assigns" : "reads",
                kwg_describe_name(chosen->name, "array").text,
                kwg_describe_shape(&chosen->shape).text,
                kwg_describe_name(other->name, "array").text,
                kwg_describe_shape(&other->shape).text);
    }
    return chosen;
}

/* Refuses a use of a coordinate along which the domain has no extent. */
static void refuse_missing_axis(const kwg_unit *unit, const kwg_kernel *kernel,
                                const kwg_body *body, int axis, const kwg_object *defining)
{
    kwg_escape *escape = body->arena->escape;
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
        if (in->live && !kernel->rank && (in->op == KWG_COORDINATE || in->op == KWG_ACCUMULATE))
            kwg_refuse_kernel(
                escape, KW_ERROR_SHAPE, kernel, in->statement,
                "no array is assigned or read at the point, so nothing says where it runs; "
                "call kw_kernel_domain or kw_kernel_range");
        for (int n = 0; in->live && kwg_is_access(in) && n < 4; n++) {
            const kwg_object *object = &unit->objects.at[in->object];
            if (body->code.at[in->operand[n]].affine.coefficient[axis])
                kwg_refuse_kernel(
                    escape, KW_ERROR_SHAPE, kernel, in->statement,
                    "%s (%s) is subscripted with %c, but the domain%s%s has no such axis",
                    kwg_describe_name(object->name, "array").text,
                    kwg_describe_shape(&object->shape).text, axis_names[axis],
                    defining ? " of " : "",
                    defining ? kwg_describe_shape(&defining->shape).text : "");
        }
    }
}

void kwg_domain_find(const kwg_unit *unit, kwg_kernel *kernel, const kwg_body *body)
{
    const kwg_domain *domain = &kernel->domain;
    const kwg_object *defining =
        domain->kind == KWG_DEDUCED ? defining_array(unit, kernel, body) : NULL;
    const int given = defining ? defining->shape.rank : domain->rank;
    kernel->rank = given;
    for (int axis = 0; axis < 3; axis++) {
        kernel->deduced[axis] = defining ? defining->shape.extent[axis] : 1;
        if (domain->ranged[axis] && axis >= kernel->rank)
            kernel->rank = axis + 1;
        if ((domain->ranged[axis] || domain->step[axis] != 1) &&
            (domain->kind == KWG_LISTED || domain->kind == KWG_GROUPED))
            kwg_refuse_kernel(body->arena->escape, KW_ERROR_ARGUMENT, kernel, NULL,
                              "an index list or work-groups take no range or stride");
    }
    for (int axis = given; axis < 3; axis++)
        if (!domain->ranged[axis])
            refuse_missing_axis(unit, kernel, body, axis, defining);
    kwg_domain_place(kernel);
    kernel->has_box = true;
}

void kwg_domain_place(kwg_kernel *kernel)
{
    const kwg_domain *domain = &kernel->domain;
    for (int axis = 0; axis < 3; axis++) {
        const bool stated = domain->ranged[axis] || domain->kind != KWG_DEDUCED;
        const int64_t begin = stated ? domain->begin[axis] : 0;
        const int64_t end = stated ? domain->end[axis] : kernel->deduced[axis];
        kernel->box.begin[axis] = begin;
        kernel->box.step[axis] = domain->step[axis];
        kernel->box.count[axis] = kwg_divide_up(end - begin, domain->step[axis]);
    }
}

const kwg_box *kwg_phase_box(const kwg_kernel *kernel, kwg_phase phase)
{
    static const kwg_box one_point = {{0, 0, 0}, {1, 1, 1}, {1, 1, 1}};
    return phase == KWG_ONCE ? &one_point : &kernel->box;
}

bool kwg_same_domain(const kwg_kernel *a, const kwg_kernel *b)
{
    const bool listed = a->domain.kind == KWG_LISTED;
    if (a->domain.kind == KWG_GROUPED || b->domain.kind == KWG_GROUPED ||
        listed != (b->domain.kind == KWG_LISTED))
        return false;
    return a->rank == b->rank &&
           (listed ? a->domain.list == b->domain.list : !memcmp(&a->box, &b->box, sizeof a->box));
}

void kwg_domain_counts(const kwg_unit *unit, const kwg_kernel *kernel, int64_t count[3])
{
    for (int axis = 0; axis < 3; axis++)
        count[axis] = kernel->domain.kind != KWG_LISTED
                          ? kernel->box.count[axis]
                          : unit->objects.at[kernel->domain.list].shape.extent[axis];
}
