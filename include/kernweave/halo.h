/* Kernels that fill halos. A face spans the halos of the other axes, so once every face is filled,
 * an axis at a time, the corners are right too. */
#ifndef KERNWEAVE_HALO_H
#define KERNWEAVE_HALO_H

#include "base.h"

KW_BEGIN

typedef enum kw_face {
    KW_I_LOW = 0,
    KW_I_HIGH = 1,
    KW_J_LOW = 2,
    KW_J_HIGH = 3,
    KW_K_LOW = 4,
    KW_K_HIGH = 5
} kw_face;

/* What cell -n of a low face gets; high faces are alike. In a halo that is wider than its axis,
 * that may be a halo cell again, and the same rule and value apply to it. KW_MIRROR_NODE on an axis
 * of one cell is KW_COPY. */
typedef enum kw_boundary {
    KW_CONSTANT = 0,    /* value */
    KW_PERIODIC = 1,    /* value * u[extent - n] */
    KW_COPY = 2,        /* value * u[0] */
    KW_MIRROR_CELL = 3, /* value * u[n - 1]: the wall lies between cells */
    KW_MIRROR_NODE = 4  /* value * u[n]: the wall lies on cell 0 */
} kw_boundary;

/* An ordinary kernel that fills one face. `value` is any expression: 1 for a plain copy, -1 for an
 * odd mirror, a vector for a sign per component. NULL on failure. */
KW_API kw_kernel *kw_halo_kernel(kw_array *array, kw_face face, kw_boundary rule, kw_expr value);

/* Adds such a kernel for every face that has a halo. */
KW_API kw_status kw_merger_halo(kw_merger *merger, kw_array *array, kw_boundary rule,
                                kw_expr value);

KW_END

#endif
