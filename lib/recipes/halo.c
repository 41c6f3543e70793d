/* Halo kernels. Each is one assignment whose subscripts are affine in the coordinates and extents,
 * so its source holds no size, and setup can prove that it reads nothing that it writes. */
#include "data/array.h"
#include "expr/subscript.h"
#include "kernel/build.h"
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
    const int64_t needed = rule == KW_CONSTANT ? 0
                           : rule == KW_COPY   ? 1
                                               : (int64_t)width + (rule == KW_MIRROR_NODE);
    if (shape.extent[axis] < needed)
        return kwi_fail(KW_ERROR_SHAPE,
                        "a %s halo of width %d needs an extent of at least %lld, but %s has %lld "
                        "along %c",
                        rule_names[rule], width, (long long)needed, kwi_array_label(array),
                        (long long)shape.extent[axis], "ijk"[axis]);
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

static kw_expr halo_value(kw_array *array, kw_face face, kw_boundary rule, kw_expr value)
{
    if (rule == KW_CONSTANT)
        return value;
    const int rank = kw_array_shape(array).rank, axis = axis_of(face);
    kw_expr at[3] = {{0}};
    for (int n = 0; n < rank; n++)
        at[n] = kw_coordinate(kw_array_context(array), n);
    at[axis] = source_index(face, rule, at[axis], kw_extent(array, axis));
    const kw_expr source = kwi_at_rank(kw_of_array(array), at, rank);
    double factor;
    return kwi_literal_value(value, &factor) && factor == 1 ? source : kw_mul(value, source);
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

kw_kernel *(kw_halo_kernel)(kw_array *array, kw_face face, kw_boundary rule, kw_expr value)
{
    kw_context *context = kw_array_context(array);
    if (check_arguments(array, rule, value) || check_face(array, face, rule) ||
        kw_scope_begin(context))
        return NULL;
    kw_kernel *kernel = named_kernel(array, face);
    run_on_face(kernel, kw_array_shape(array), face);
    const kw_status status =
        kw_kernel_add(kernel, kw_assign(array, halo_value(array, face, rule, value)));
    kw_scope_end(context);
    if (!status)
        return kernel;
    kw_kernel_free(kernel);
    return NULL;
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
