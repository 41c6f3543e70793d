/* Halo kernels. Each is one assignment whose subscripts are affine in the coordinates and extents,
 * so its source holds no size, and setup can prove that it reads nothing that it writes. Only a
 * halo that is wider than its axis needs more. */
#include "recipes/halo.h"

#include "data/array.h"
#include "expr/subscript.h"
#include "kernel/build.h"
#include "kernel/kernel.h"
#include "run/merger.h"

#include <stdio.h>
#include <string.h>

enum { FACES = KW_K_HIGH + 1 };

static const char *const face_names[FACES] = {"i_low",  "i_high", "j_low",
                                              "j_high", "k_low",  "k_high"};

static const char *const rule_names[] = {"constant", "periodic", "copied", "cell-mirrored",
                                         "node-mirrored"};

static int axis_of(kw_face face)
{
    return (int)face / 2;
}

static bool is_high(kw_face face)
{
    return (int)face % 2;
}

static kw_status check_arguments(const kw_array *array, kw_boundary rule, kw_expr value)
{
    if (!array)
        return kwi_fail_null("array");
    if ((size_t)rule >= KWG_COUNT(rule_names))
        return kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_boundary", (int)rule);
    return kw_expr_status(value);
}

static kw_status check_face(const kw_array *array, kw_face face, kw_boundary rule)
{
    if ((unsigned)face >= FACES)
        return kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_face", (int)face);
    const kw_shape shape = kw_array_shape(array);
    const int axis = axis_of(face), width = shape.halo[axis];
    if (!width)
        return kwi_fail(KW_ERROR_SHAPE, "%s has no halo along %c; give its shape one with kw_halo",
                        kwi_array_label(array), "ijk"[axis]);
    if (rule != KW_CONSTANT && !shape.extent[axis])
        return kwi_fail(KW_ERROR_SHAPE,
                        "a %s halo needs cells to take its values from, but %s has none along %c",
                        rule_names[rule], kwi_array_label(array), "ijk"[axis]);
    return KW_OK;
}

/* The interior cell that the halo cell `at` takes its value from. */
static kw_expr source_index(kw_face face, kw_boundary rule, kw_expr at, kw_expr extent)
{
    if (rule == KW_PERIODIC)
        return is_high(face) ? kw_sub(at, extent) : kw_add(at, extent);
    const kw_expr edge = is_high(face) ? kw_sub(extent, 1) : kw_int(0);
    if (rule == KW_COPY)
        return edge;
    const int gap = rule == KW_MIRROR_NODE ? 0 : is_high(face) ? 1 : -1;
    return kw_sub(kw_add(kw_mul(2, edge), gap), at);
}

/* How many halo cells lie between one wall, or its image, and the next. */
static int64_t period_of(const kw_shape *shape, kw_face face, kw_boundary rule)
{
    return shape->extent[axis_of(face)] - (rule == KW_MIRROR_NODE);
}

static bool passes_far_wall(const kw_shape *shape, kw_face face, kw_boundary rule)
{
    return rule != KW_CONSTANT && rule != KW_COPY &&
           shape->halo[axis_of(face)] > period_of(shape, face, rule);
}

/* The same for a halo that passes the far wall. It also counts the walls beyond the first. */
static kw_expr far_source_index(const kw_shape *shape, kw_face face, kw_boundary rule, kw_expr at,
                                kw_expr *more_walls)
{
    const int64_t last = shape->extent[axis_of(face)] - 1, period = period_of(shape, face, rule);
    const kw_expr beyond = is_high(face) ? kw_sub(at, last + 1) : kw_sub(-1, at);
    *more_walls = kw_div(beyond, period);
    const kw_expr mirrored = kw_add(kw_mod(beyond, period), rule == KW_MIRROR_NODE ? 1 : 0);
    const kw_expr wrapped = kw_sub(last, mirrored);
    const kw_expr inward =
        rule == KW_PERIODIC ? wrapped : kw_select(kw_bit_and(*more_walls, 1), wrapped, mirrored);
    return is_high(face) ? kw_sub(last, inward) : inward;
}

static kw_expr halo_value(kw_array *array, kw_shape shape, kw_face face, kw_boundary rule,
                          kw_expr value)
{
    if (rule == KW_CONSTANT)
        return value;
    const int axis = axis_of(face);
    const bool far = passes_far_wall(&shape, face, rule);
    kw_expr at[3] = {{0}}, more_walls = kw_int(0);
    for (int n = 0; n < shape.rank; n++)
        at[n] = kw_coordinate(kw_array_context(array), n);
    at[axis] = far ? far_source_index(&shape, face, rule, at[axis], &more_walls)
                   : source_index(face, rule, at[axis], kw_extent(array, axis));
    const kw_expr source = kwi_at_rank(kw_of_array(array), at, shape.rank);
    double factor;
    if (kwi_literal_value(value, &factor) && factor == 1)
        return source;

    /* Each wall multiplies once more. */
    kw_expr result = kw_mul(value, source), power = value;
    const int64_t most = far ? (shape.halo[axis] - 1) / period_of(&shape, face, rule) : 0;
    for (int64_t bit = 1; bit <= most; bit *= 2) {
        power = bit > 1 ? kw_mul(power, power) : value;
        result = kw_select(kw_bit_and(more_walls, bit), kw_mul(power, result), result);
    }
    return result;
}

/* Mistakes stick to the kernel, so the caller's next call reports them. An i face is a few cells
 * in each row, too short for a vector. */
static void run_on_face(kw_kernel *kernel, kw_shape shape, kw_face face)
{
    kw_kernel_domain(kernel, kw_components(shape, 1));
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t extent = shape.extent[axis], width = shape.halo[axis];
        const bool across = axis == axis_of(face);
        kw_kernel_range(kernel, axis, across && is_high(face) ? extent : -width,
                        across && !is_high(face) ? 0 : extent + width);
    }
    if (axis_of(face) == 0)
        kw_kernel_width(kernel, 1);
}

static kw_kernel *named_kernel(kw_array *array, kw_face face)
{
    char name[128];
    const char *label = kwi_array_label(array);
    if (*label == '\'')
        snprintf(name, sizeof name, "%.*s_halo_%s", (int)strnlen(label, 100) - 2, label + 1,
                 face_names[face]);
    else
        snprintf(name, sizeof name, "halo_%s", face_names[face]);
    return kw_kernel_new(kw_array_context(array), name);
}

kw_kernel *kwi_halo_kernel(kw_array *array, kw_shape shape, kw_face face, kw_boundary rule,
                           kw_expr value)
{
    kw_context *context = array ? array->symbol.context : NULL;
    if (check_arguments(array, rule, value) || check_face(array, face, rule) ||
        kw_scope_begin(context))
        return kwi_unmade("kernel");
    if (rule == KW_MIRROR_NODE && !period_of(&shape, face, rule))
        rule = KW_COPY; /* both walls lie on the one cell */
    kw_kernel *kernel = named_kernel(array, face);
    run_on_face(kernel, shape, face);
    if (passes_far_wall(&shape, face, rule))
        kw_kernel_independent(kernel, true); /* it reads the interior, and writes the halo */
    const kw_status status =
        kw_kernel_add(kernel, kw_assign(array, halo_value(array, shape, face, rule, value)));
    kw_scope_end(context);
    if (status) {
        kw_kernel_free(kernel);
        return kwi_unmade("kernel");
    }
    double factor;
    kernel->draft.halo_of = shape;
    kernel->draft.periodic_halo =
        rule == KW_PERIODIC && kwi_literal_value(value, &factor) && factor == 1;
    return kernel;
}

kw_kernel *(kw_halo_kernel)(kw_array *array, kw_face face, kw_boundary rule, kw_expr value)
{
    return kwi_halo_kernel(array, array ? array->symbol.shape : kw_1d(0), face, rule, value);
}

kw_status(kw_merger_halo)(kw_merger *merger, kw_array *array, kw_boundary rule, kw_expr value)
{
    kw_status status = merger ? check_arguments(array, rule, value) : kwi_fail_null("merger");
    const kw_shape shape = kw_array_shape(array);
    for (kw_face face = KW_I_LOW; face <= KW_K_HIGH && !status; face++)
        if (shape.halo[axis_of(face)]) {
            kw_kernel *kernel = kw_halo_kernel(array, face, rule, value);
            status = kernel ? kw_merger_add(merger, kernel) : kwi_last_status();
            kw_kernel_free(kernel);
        }
    return kwi_merger_fail(merger, status);
}
