/* The points at which a kernel runs, which are its domain.
 *
 * The first of these rules that applies gives the default. A kernel that assigns arrays at the
 * point, or at a shift of it, runs over their interior. One that only reads arrays there runs over
 * the interior of those with the most axes, if its other accesses fit. Otherwise each coordinate
 * runs over the axis of the target that it subscripts, so u[-1,j] = u[0,j] runs over j alone. A
 * kernel with no coordinate runs once.
 *
 * An array that is named only without subscripts must have the rank and extents of the default
 * domain. A coordinate that the domain lacks is refused. */
#ifndef KERNWEAVE_DOMAIN_H
#define KERNWEAVE_DOMAIN_H

#include "base.h"
#include "shape.h"

KW_BEGIN

/* Runs over the extents of `shape` instead. It replaces an index list or work-groups. */
KW_API kw_status kw_kernel_domain(kw_kernel *kernel, kw_shape shape);

/* Sets the points along one axis, from `begin` up to but not including `end`. They may enter the
 * halo. A new range makes the kernel plan again. It needs a new build only if the plan changes, as
 * it may when the data no longer fits the cache. */
KW_API kw_status kw_kernel_range(kw_kernel *kernel, int axis, int64_t begin, int64_t end);

/* Takes every `step`-th point of an axis, from its first. */
KW_API kw_status kw_kernel_stride(kw_kernel *kernel, int axis, int64_t step);

/* Runs an axis in order, up for 1 and down for -1, so that a point sees new values behind it and
 * old ones ahead; 0 undoes that. Of several swept axes, i is the innermost. */
KW_API kw_status kw_kernel_sweep(kw_kernel *kernel, int axis, int direction);

/* An immutable set of `count` points, each given as one coordinate per axis of `shape`. Points
 * outside the shape and its halo, and duplicates, are refused. NULL on failure. */
KW_API kw_index_list *kw_index_list_new(kw_context *context, kw_shape shape, const int64_t *points,
                                        int64_t count);
KW_API void kw_index_list_free(kw_index_list *list);

/* Runs at the points of a list, which the kernel keeps. It takes no range or stride. */
KW_API kw_status kw_kernel_index_list(kw_kernel *kernel, kw_index_list *list);

KW_END

#endif
