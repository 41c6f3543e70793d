#include "analysis/judge.h"

#include "analysis/domain.h"
#include "analysis/hazard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int64_t bytes_of(const kwg_object *object)
{
    return kwg_shape_cells(&object->shape) * kwg_type_size(object->type);
}

int64_t kwg_private_bytes(const kwg_unit *unit, const kwg_body *body)
{
    int64_t bytes = 0;
    KWG_EACH (const kwg_instruction, in, body->code)
        if (in->op == KWG_ZERO && unit->objects.at[in->object].kind == KWG_PRIVATE_ARRAY)
            bytes += bytes_of(&unit->objects.at[in->object]);
    return bytes;
}

int64_t kwg_local_bytes(const kwg_unit *unit, const kwg_kernel *kernel)
{
    const kwg_node *nodes = unit->graph.nodes.at;
    int64_t bytes = 0;
    for (int n = 0; n < kernel->statement_count; n++) {
        const kwg_statement *statement = &kernel->statements[n];
        if (statement->verb != KWG_DO_DECLARE)
            continue;
        const kwg_object *object =
            &unit->objects.at[nodes[nodes[statement->target].operand[0]].bits];
        bytes += object->kind == KWG_LOCAL_ARRAY ? bytes_of(object) : 0;
    }
    return bytes;
}

static void judge_limit(const kwg_kernel *kernel, kwg_escape *escape, const char *what,
                        int64_t amount, int64_t limit)
{
    if (amount > limit)
        kwg_refuse_kernel(escape, KW_ERROR_LIMIT, kernel, NULL,
                          "it needs %" PRId64 " %s, and the limit is %" PRId64, amount, what,
                          limit);
}

static void judge_groups(const kwg_unit *unit, const kwg_kernel *kernel, const kwg_body *body)
{
    const kwg_target *target = unit->target;
    const int64_t *size = kernel->domain.group_size;
    kwg_escape *escape = body->arena->escape;
    for (int axis = 0; axis < 3; axis++)
        judge_limit(kernel, escape, "points along one axis of a work-group", size[axis],
                    target->max_group_extent[axis]);
    const int64_t points = size[0] * size[1] * size[2];
    judge_limit(kernel, escape, "points in a work-group", points,
                target->property[KW_PROPERTY_MAX_GROUP_SIZE]);
    judge_limit(kernel, escape, "bytes of local memory", kwg_local_bytes(unit, kernel),
                target->property[KW_PROPERTY_LOCAL_MEMORY]);
    judge_limit(kernel, escape, "bytes of private memory in a work-group",
                points * kwg_private_bytes(unit, body), KWG_MAX_GROUP_PRIVATE_BYTES);
    if (kernel->options.lanes > 1)
        kwg_refuse_kernel(escape, KW_ERROR_ARGUMENT, kernel, NULL,
                          "a work-group kernel has width 1, not %d", kernel->options.lanes);
}

static void judge_doubles(const kwg_unit *unit, const kwg_kernel *kernel, const kwg_body *body)
{
    for (int named = 1; named >= 0; named--) {
        KWG_EACH (const kwg_instruction, in, body->code) {
            const bool stored = kwg_is_access(in) || in->op == KWG_SYMBOL || in->op == KWG_PUBLISH;
            if (!in->live || in->type != KW_F64 || stored != named)
                continue;
            kwg_refuse_kernel(
                body->arena->escape, KW_ERROR_LIMIT, kernel, in->statement,
                "%s is f64, and this device has no doubles (fp64)%s",
                stored ? kwg_describe_name(unit->objects.at[in->object].name, "operand").text
                       : "a value in it",
                stored ? "" : "; a real literal that meets an integer is f64, so write 0.5f*i");
        }
    }
}

static void judge_extensions(const kwg_target *target, const kwg_kernel *kernel, kwg_escape *escape)
{
    for (const char *name = kernel->extensions; target->extensions && name && *name;
         name += strcspn(name, " ") + 1) {
        const size_t length = strcspn(name, " ");
        const char *offered = target->extensions;
        while (*offered && (strcspn(offered, " ") != length || memcmp(offered, name, length) != 0))
            offered += kwg_max(1, (int64_t)strcspn(offered, " "));
        if (!*offered)
            kwg_refuse_kernel(escape, KW_ERROR_LIMIT, kernel, NULL,
                              "this device lacks the extension %.*s; it has: %s", (int)length, name,
                              target->extensions);
    }
}

void kwg_judge_resources(const kwg_unit *unit, const kwg_kernel *kernel, const kwg_body *body)
{
    kwg_escape *escape = body->arena->escape;
    judge_limit(kernel, escape, "bytes of private memory at each point",
                kwg_private_bytes(unit, body), KWG_MAX_PRIVATE_BYTES);
    if (kernel->domain.kind == KWG_GROUPED)
        judge_groups(unit, kernel, body);
    if (!unit->target->property[KW_PROPERTY_FP64])
        judge_doubles(unit, kernel, body);
    judge_extensions(unit->target, kernel, escape);
}

/* Fewer points than this could be the start of any staircase. */
enum { FEWEST_POINTS = 4, QUOTIENT_DEPTH = 6 };

/* Whether a quotient never passes 1, or divides by the number of points or of gaps between them. */
static bool is_fraction(const kwg_kernel *kernel, const kwg_quotient *quotient)
{
    int64_t points = 1;
    for (int axis = 0; axis < 3; axis++)
        if (quotient->numerator.coefficient[axis])
            points *= kernel->domain.ranged[axis] ? 0 : kernel->box.count[axis];
    const kwg_interval range = kwg_affine_range(&quotient->numerator, &kernel->box);
    return points >= FEWEST_POINTS && (kwg_max(-range.low, range.high) <= quotient->divisor ||
                                       llabs(quotient->divisor - points) <= 1);
}

/* A divisor, if the value is made of constants and of such quotients alone; else 0. */
static int64_t fraction_divisor(const kwg_kernel *kernel, const kwg_body *body, kwg_value value,
                                int depth)
{
    const kwg_instruction *in = &body->code.at[value];
    const kwg_quotient quotient = kwg_quotient_of(body, value);
    if (quotient.divisor)
        return is_fraction(kernel, &quotient) ? quotient.divisor : 0;
    int64_t divisor = 0;
    for (int n = in->op == KWG_SELECT; n < 3 && depth && in->operand[n]; n++) {
        if (body->code.at[in->operand[n]].op == KWG_CONSTANT)
            continue;
        divisor = fraction_divisor(kernel, body, in->operand[n], depth - 1);
        if (!divisor)
            break;
    }
    return divisor;
}

void kwg_judge_quotients(const kwg_kernel *kernel, const kwg_body *body)
{
    const int64_t points = kwg_box_points(&kernel->box);
    if (kernel->domain.kind == KWG_LISTED || !points || points > INT64_MAX / 64)
        return;
    KWG_EACH (const kwg_instruction, in, body->code) {
        const int64_t divisor = in->live && in->op == KWG_CONVERT && in->statement
                                    ? fraction_divisor(kernel, body, in->operand[0], QUOTIENT_DEPTH)
                                    : 0;
        if (divisor)
            kwg_refuse_kernel(
                body->arena->escape, KW_ERROR_EXPRESSION, kernel, in->statement,
                "a coordinate is an integer, so dividing it by %" PRId64
                " drops the fraction, which in this domain is most of the value; for the real "
                "value write double(a)/b, and for the truncated one long(a/b)",
                divisor);
    }
}

static void judge_bounds(const kwg_unit *unit, const kwg_kernel *kernel, const kwg_access *access,
                         kwg_escape *escape)
{
    static const char *const axes[] = {"along i", "along j", "along k", "as its component"};
    const kwg_object *object = &unit->objects.at[access->object];
    const kwg_box *box = kwg_phase_box(kernel, access->phase);
    for (int axis = 0; axis < 4; axis++) {
        const kwg_affine *index = &access->index[axis];
        const kwg_quotient *quotient = &access->quotient[axis];
        if (access->guarded >> axis & 1 || !kwg_box_points(box) ||
            (index->unknown != KWG_EXACT && !quotient->divisor))
            continue;
        const kwg_interval range =
            quotient->divisor ? kwg_quotient_range(quotient, box) : kwg_affine_range(index, box);
        if (kwg_interval_inside(range, &object->shape, axis))
            continue;
        const kw_shape domain = {(int32_t)kwg_max(1, kernel->rank),
                                 1,
                                 {box->count[0], box->count[1], box->count[2]},
                                 {0},
                                 {0}};
        const char *remedy = object->kind == KWG_ARRAY && axis != KWG_COMPONENT_AXIS
                                 ? "widen its halo, or narrow the range"
                                 : "check the subscript";
        const bool too_small = kernel->domain.kind == KWG_DEDUCED &&
                               kwg_affine_is_shift(index, axis) && !index->offset &&
                               !kernel->domain.ranged[axis];
        kwg_refuse_kernel(
            escape, too_small ? KW_ERROR_SHAPE : KW_ERROR_BOUNDS, kernel, access->statement,
            "over a domain of %s it %s %s (%s) at %" PRId64 " to %" PRId64
            " %s, where that has only %" PRId64 " to %" PRId64 "; %s",
            kwg_describe_shape(&domain).text, access->writes ? "writes" : "reads",
            kwg_describe_name(object->name, "array").text, kwg_describe_shape(&object->shape).text,
            range.low, range.high, axes[axis], kwg_shape_begin(&object->shape, axis),
            kwg_shape_end(&object->shape, axis) - 1,
            too_small ? "the shapes do not match" : remedy);
    }
}

void kwg_judge(const kwg_unit *unit, const kwg_footprint *footprint, bool rehearses,
               kwg_escape *escape)
{
    const kwg_kernel *kernel = footprint->kernel;
    const kwg_access *accesses = footprint->accesses.at;
    if (kwg_box_points(&kernel->box) > INT64_MAX / 64 && kernel->domain.kind != KWG_LISTED)
        kwg_refuse_kernel(escape, KW_ERROR_LIMIT, kernel, NULL,
                          "its domain has more than 2^57 points");
    for (int n = 0; n < footprint->accesses.count; n++)
        judge_bounds(unit, kernel, &accesses[n], escape);
    kwg_judge_hazards(unit, footprint, rehearses, escape);
}
