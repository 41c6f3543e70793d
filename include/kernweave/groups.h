/* Work-group kernels: points that share local memory and meet at barriers. They have width 1 and
 * are never fused. Setup refuses a race on a local array. */
#ifndef KERNWEAVE_GROUPS_H
#define KERNWEAVE_GROUPS_H

#include "base.h"
#include "shape.h"

KW_BEGIN

/* Runs `count` groups of `size` points; both have the same rank. Along each axis the coordinate is
 * group id * size + local id. It takes no range or stride. */
KW_API kw_status kw_kernel_groups(kw_kernel *kernel, kw_shape count, kw_shape size);

/* KW_I64 values. */
KW_API kw_expr kw_group_id(kw_context *context, int axis);
KW_API kw_expr kw_group_count(kw_context *context, int axis);
KW_API kw_expr kw_group_size(kw_context *context, int axis);
KW_API kw_expr kw_local_id(kw_context *context, int axis);

/* Declares a zero-filled array that a group shares, to be subscripted with kw_at1 to kw_at3. Its
 * shape may have a halo, but no components. */
KW_API kw_expr kw_local_array(kw_kernel *kernel, const char *name, kw_type type, kw_shape shape);

/* Waits for the whole group. Setup refuses it under a condition that differs within a group. */
KW_API kw_status kw_kernel_barrier(kw_kernel *kernel);

/* The group copies its block of `array`, the one that starts at group id * the local array's
 * extent, between two barriers. A load takes the rim too, as far as the local array has a halo,
 * and gives zero for cells outside the array and its halo. A store writes interior cells only. */
KW_API kw_status kw_kernel_load_block(kw_kernel *kernel, kw_expr local, kw_array *array);
KW_API kw_status kw_kernel_store_block(kw_kernel *kernel, kw_array *array, kw_expr local);

KW_END

#endif
